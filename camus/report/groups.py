"""The groups of query cells whose markers are shown, and the reference that each is held against."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from camus.contest import Contest, Reference
from camus.estimate.status import NOVEL

MAX_TYPES, MAX_NOVEL_GROUPS = 250, 6
MIN_NOVEL_CELLS, MIN_NOVEL_SHARE = 10, 0.003
NOVEL_GROUP = "novel in precluster {}"


@dataclass(frozen=True, eq=False)
class Group:
    """The cells of a type, whose `code` it has; or the novel cells of a precluster, which their types go without."""

    name: str
    rows: np.ndarray
    code: int | None = None
    reference: Reference | None = None


def query_groups(contest: Contest, labels: pd.DataFrame) -> list[Group]:
    novel, clusters = (labels["status"] == NOVEL).to_numpy(), labels["precluster"].to_numpy()
    apart = novel_preclusters(labels).index
    is_apart = novel & np.isin(clusters, apart)
    codes = {name: code for code, name in enumerate(contest.vocabulary.names)}
    members = labels.groupby("best_guess", observed=True).indices
    known = {name: rows[~is_apart[rows]] for name, rows in members.items() if name in codes}
    largest = sorted((name for name in known if len(known[name])), key=lambda name: -len(known[name]))[:MAX_TYPES]
    guess = np.full(len(labels), -1)
    for name in largest:
        guess[known[name]] = codes[name]
    references, lineage = _by_agreement(contest, guess), contest.vocabulary.lineage

    def best_reference(code: int) -> Reference | None:
        return next((reference for reference in references if lineage[reference.types, code].any()), None)

    types = [Group(name, known[name], codes[name], best_reference(codes[name])) for name in largest]
    return types + [Group(NOVEL_GROUP.format(one), np.flatnonzero(novel & (clusters == one))) for one in apart]


def novel_preclusters(labels: pd.DataFrame) -> pd.Series:
    """The number of novel cells in the preclusters that have most."""
    sizes = labels["precluster"][labels["status"] == NOVEL].value_counts().head(MAX_NOVEL_GROUPS)
    return sizes[sizes >= max(MIN_NOVEL_CELLS, MIN_NOVEL_SHARE * len(labels))]


def _by_agreement(contest: Contest, guess: np.ndarray) -> list[Reference]:
    """First the reference whose own candidate comes closest to the final labels."""
    at_top = contest.vocabulary.at_top
    final = at_top(guess)

    def agreement(reference: Reference) -> float:
        own = (candidate for candidate in contest.candidates if candidate.references == (reference.name,))
        return max((float(np.mean(at_top(candidate.codes) == final)) for candidate in own), default=0)

    return sorted(contest.references, key=agreement, reverse=True)
