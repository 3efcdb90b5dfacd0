"""Evidence from expression, which sees type names."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from camus.compute import log_values, scale_rows
from camus.contest import Contest, Reference, recode
from camus.data import step
from camus_plugins.blocks.matching import smoothed, type_correlation
from camus_plugins.chromatin.evidence import chromatin_match

MARKERS = "(markers)"
CLEAR_MATCH = 0.5


@dataclass(frozen=True, eq=False)
class Witness:
    """`match` is cells by `types`, about 0.7 where a cell is clearly of a type and 0 where nothing suggests it."""

    name: str
    types: np.ndarray
    match: np.ndarray

    def match_of(self, labels: np.ndarray, depth: np.ndarray) -> np.ndarray:
        """Each cell's match with its label, each type counting as its entry in `depth`. NaN for unknown types."""
        found, labels = np.full(len(labels), np.nan, dtype=np.float32), recode(labels, depth)
        for code in np.unique(depth[self.types]):
            rows = np.flatnonzero(labels == code)
            found[rows] = self.match[np.ix_(rows, depth[self.types] == code)].max(axis=1)
        return found


@step
def witnesses(contest: Contest) -> dict[str, Witness]:
    found = [_from_reference(reference) for reference in contest.references]
    if contest.markers:
        found.append(_from_markers(contest))
    return {witness.name: witness for witness in found}


def contradictions(contest: Contest) -> Iterator[str]:
    """Name the witnesses that clearly give many cells different types, although both know both types."""
    tops, names = contest.vocabulary.tops, contest.vocabulary.names
    calls = {
        witness: np.where(
            witness.match.max(axis=1) > CLEAR_MATCH, tops[witness.types][witness.match.argmax(axis=1)], -1
        )
        for witness in witnesses(contest).values()
    }
    for first, second in combinations(calls, 2):
        shared = np.intersect1d(tops[first.types], tops[second.types])
        differ = np.isin(calls[first], shared) & np.isin(calls[second], shared) & (calls[first] != calls[second])
        if differ.mean() > 0.1:
            ours, theirs = divmod(
                np.bincount(calls[first][differ] * len(names) + calls[second][differ]).argmax(), len(names)
            )
            yield (
                f"{first.name} and {second.name} contradict each other on {differ.mean():.0%} of the cells: what the "
                f"first calls {names[ours]}, the second calls {names[theirs]}. Check their labels."
            )


def _from_reference(reference: Reference) -> Witness:
    task = reference.task()
    if task.query.chromatin:
        return Witness(reference.name, reference.types, chromatin_match(task))
    return Witness(reference.name, reference.types, smoothed(type_correlation(task), task, 0.7))


def _from_markers(contest: Contest) -> Witness:
    """The mean of a type's markers, each scaled from its low to its high level in this query."""
    genes = np.unique(np.concatenate(list(contest.markers.values())))
    x = contest.query.x[:, genes] if contest.query.kind == "scaled" else log_values(contest.query, genes)
    neighbours = scale_rows(contest.graph)
    columns = []
    for own in contest.markers.values():
        values = x[:, np.searchsorted(genes, own)].toarray()
        values = (values + neighbours @ values) / 2
        low, high = np.quantile(values, [0.1, 0.995], axis=0)
        # The floor keeps the noise of a gene that no cell here really expresses from being stretched.
        level = np.clip((values - low) / np.maximum(high - low, 1), 0, 1).mean(axis=1)
        columns.append(level)
    return Witness(MARKERS, np.array(list(contest.markers)), np.column_stack(columns).astype(np.float32))
