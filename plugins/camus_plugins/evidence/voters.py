"""Who votes, and with what weight."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import triu

from camus.compute import adjusted_mutual_information
from camus.contest import SINGLE, Contest
from camus.data import ABSTAIN, step
from camus_plugins.catalogue.options import VoteOptions
from camus_plugins.evidence.witnesses import MARKERS, Witness, witnesses

SAMPLED_CELLS = 5000
SAMPLED_EDGES = 100_000
# The evidence is itself imperfect, so this much disagreement with it costs nothing.
TOLERATED_SHORTFALL = 0.02
MARKERS_SPEAK_FROM = 0.25


@dataclass(frozen=True, eq=False)
class Voter:
    """Its vote on a cell weighs `trust` times that cell's `relevance`. `types` are those that it could have said."""

    labels: np.ndarray
    types: np.ndarray
    relevance: np.ndarray
    trust: float


@step
def voters(contest: Contest, options: VoteOptions) -> list[Voter]:
    known, tops = witnesses(contest), contest.vocabulary.at_top
    relevance = {name: np.exp(w.match.max(axis=1) / options.temperature) for name, w in known.items()}
    # A column or a pretrained model is taken to know each cell as well as the best witness does.
    anywhere = np.max(list(relevance.values()), axis=0) if known else np.ones(len(contest.query), np.float32)
    singles = [candidate for candidate in contest.candidates if candidate.strategy == SINGLE]
    ceiling = [_structure(contest, c.codes, options) for c in singles if not c.uses_query_clusters]
    found = []
    for candidate, copies in zip(singles, _copies([tops(candidate.codes) for candidate in singles]), strict=True):
        labels, source = candidate.codes, next(iter(candidate.references), None)
        structure = _structure(contest, labels, options)
        if candidate.uses_query_clusters and ceiling:  # it was tuned on this very statistic
            structure = min(structure, max(ceiling))
        trust = structure * _credibility(contest, labels, source, options) / copies**0.8
        types = np.unique(labels[labels >= 0]) if source is None else known[source].types
        found.append(Voter(labels, types, anywhere if source is None else relevance[source], trust))
    for name, witness in known.items():
        labels = witness.types[witness.match.argmax(axis=1)]
        if name == MARKERS:
            labels, trust = np.where(witness.match.max(axis=1) > MARKERS_SPEAK_FROM, labels, ABSTAIN), 1.0
        else:
            trust = _structure(contest, labels, options) * _credibility(contest, labels, name, options)
        found.append(Voter(labels, witness.types, relevance[name], trust * options.witness_weight))
    most = max(voter.trust for voter in found)
    return [replace(voter, trust=max(voter.trust / most, 1e-12)) for voter in found]


def expression_match(contest: Contest, labels: np.ndarray, source: str | None) -> np.ndarray:
    """Each cell's match with its label, by the reference `source` or else the best one. NaN where none knows it."""
    tops = contest.vocabulary.at_top(labels)
    matches = [witness.match_of(tops, contest.vocabulary.tops) for witness in _judging(contest, source)]
    return np.asarray(np.fmax.reduce([np.full(len(labels), np.nan, np.float32), *matches]))


def smoothness(contest: Contest, labels: np.ndarray) -> float:
    """How much more often than by chance two labelled neighbours share their label, up to 1."""
    first, second, weights = _edges(contest)
    first, second = labels[first], labels[second]
    both = (first >= 0) & (second >= 0)
    if not both.any():
        return 0.0
    chance = np.sum((np.bincount(first[both]) / both.sum()) ** 2)
    return float((np.average(first[both] == second[both], weights=weights[both]) - chance) / (1.001 - chance))


def _judging(contest: Contest, source: str | None) -> list[Witness]:
    return [witness for name, witness in witnesses(contest).items() if name != MARKERS and source in (None, name)]


def _credibility(contest: Contest, labels: np.ndarray, source: str | None, options: VoteOptions) -> float:
    """Falls steeply with how much better other types would have matched the labelled cells' expression."""
    labelled, shortfall = labels >= 0, 0.0
    if not labelled.any():
        return 1.0
    judged = []
    if references := _judging(contest, source):
        best = np.max([witness.match.max(axis=1) for witness in references], axis=0)
        judged.append((expression_match(contest, labels, source), best))
    if markers := witnesses(contest).get(MARKERS):
        tops = contest.vocabulary.at_top(labels)
        judged.append((markers.match_of(tops, contest.vocabulary.tops), markers.match.max(axis=1)))
    for own, best in judged:
        # A type that the witness lacks is believable just where none of its own types fits well.
        own = np.where(np.isnan(own), np.minimum(np.quantile(best, 0.9) - best, best), own)
        shortfall += float(np.mean((best - own)[labelled]))
    return float(np.exp(-options.strictness * max(shortfall - TOLERATED_SHORTFALL, 0)))


def _structure(contest: Contest, labels: np.ndarray, options: VoteOptions) -> float:
    """Agreement with the query's own graph and clusters. The floors keep a uniform query from deciding by noise."""
    labels = contest.vocabulary.at_top(labels)
    labelled = labels >= 0
    agreement = adjusted_mutual_information(labels[labelled], contest.clusters[labelled]) if labelled.any() else 0
    return float(
        max(smoothness(contest, labels), 0.2) ** options.smoothness_power
        * max(agreement, 0.05) ** options.cluster_power
    )


@step
def _edges(contest: Contest) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    edges = triu(contest.graph, k=1, format="coo")
    chosen = np.random.default_rng(contest.seed).permutation(edges.nnz)[:SAMPLED_EDGES]
    return edges.row[chosen], edges.col[chosen], edges.data[chosen] + 1e-9


def _copies(columns: list[np.ndarray]) -> np.ndarray:
    """How many candidates say nearly the same as each, itself included."""
    sample = np.array([labels[:: len(labels) // SAMPLED_CELLS + 1] for labels in columns])
    agreement = np.array([(sample == labels).mean(axis=1) for labels in sample])
    return np.asarray(np.clip((agreement - 0.9) / 0.1, 0, 1).sum(axis=1))
