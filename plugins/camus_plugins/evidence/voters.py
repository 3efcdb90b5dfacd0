"""Who votes, and with what weight."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import triu

from camus.compute import adjusted_mutual_information
from camus.contest import Contest, recode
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
def voters(contest: Contest, options: VoteOptions, on_subtypes: bool = False) -> list[Voter]:
    """Trust is earned at the common depth or, for the vote on subtypes, on each voter's own finest labels."""
    known = witnesses(contest)
    depth = np.arange(len(contest.vocabulary)) if on_subtypes else contest.vocabulary.tops
    relevance = {name: np.exp(w.match.max(axis=1) / options.temperature) for name, w in known.items()}
    # A column or a pretrained model is taken to know each cell as well as the best witness does.
    anywhere = np.max(list(relevance.values()), axis=0) if known else np.ones(len(contest.query), np.float32)
    singles = [candidate for candidate in contest.candidates if candidate.votes]
    columns = [recode(candidate.codes, depth) for candidate in singles]
    structures = np.array([_structure(contest, labels, options) for labels in columns])
    tuned = np.array([candidate.uses_query_clusters for candidate in singles])
    if not tuned.all():  # tuning on this very statistic earns nothing
        structures = np.minimum(structures, structures[~tuned].max())
    found = []
    for candidate, weight in zip(singles, structures / _copies(columns) ** 0.8, strict=True):
        labels, source = candidate.codes, next(iter(candidate.references), None)
        trust = weight * _credibility(contest, labels, source, depth, options)
        types = np.unique(labels[labels >= 0]) if source is None else known[source].types
        found.append(Voter(labels, types, anywhere if source is None else relevance[source], trust))
    for name, witness in known.items():
        labels = witness.types[witness.match.argmax(axis=1)]
        if name == MARKERS:
            labels, trust = np.where(witness.match.max(axis=1) > MARKERS_SPEAK_FROM, labels, ABSTAIN), 1.0
        else:
            trust = _structure(contest, recode(labels, depth), options)
            trust *= _credibility(contest, labels, name, depth, options)
        found.append(Voter(labels, witness.types, relevance[name], trust * options.witness_weight))
    most = max(voter.trust for voter in found)
    return [replace(voter, trust=max(voter.trust / most, 1e-12)) for voter in found]


def expression_match(contest: Contest, labels: np.ndarray, source: str | None) -> np.ndarray:
    """Each cell's match with its label, by the reference `source` or else the best one. NaN where none knows it."""
    return _best_match(_judging(contest, source), labels, contest.vocabulary.tops)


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


def _best_match(judges: list[Witness], labels: np.ndarray, depth: np.ndarray) -> np.ndarray:
    return np.asarray(np.fmax.reduce([witness.match_of(labels, depth) for witness in judges]))


def _credibility(
    contest: Contest, labels: np.ndarray, source: str | None, depth: np.ndarray, options: VoteOptions
) -> float:
    """Falls steeply with how much better other types would have matched the labelled cells' expression."""
    labelled, shortfall = labels >= 0, 0.0
    if not labelled.any():
        return 1.0
    markers = [witness for name, witness in witnesses(contest).items() if name == MARKERS]
    for judges in filter(None, (_judging(contest, source), markers)):
        own, best = _best_match(judges, labels, depth), np.max([judge.match.max(axis=1) for judge in judges], axis=0)
        # A type that the witness lacks is believable just where none of its own types fits well.
        own = np.where(np.isnan(own), np.minimum(np.quantile(best, 0.9) - best, best), own)
        shortfall += float(np.mean((best - own)[labelled]))
    return float(np.exp(-options.strictness * max(shortfall - TOLERATED_SHORTFALL, 0)))


def _structure(contest: Contest, labels: np.ndarray, options: VoteOptions) -> float:
    """Agreement with the query's own graph and clusters. The floors keep a uniform query from deciding by noise."""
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
