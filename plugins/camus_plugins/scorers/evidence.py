"""The default score: the share of the weighted vote that a candidate's labels get. It sees type names."""

from functools import partial

import numpy as np

from camus.contest import SINGLE, Candidate, Contest, Scores
from camus_plugins.catalogue.options import VoteOptions
from camus_plugins.evidence.likeness import likeness
from camus_plugins.evidence.tally import belief, held_out_agreement
from camus_plugins.evidence.voters import expression_match, smoothness
from camus_plugins.evidence.witnesses import MARKERS, contradictions, witnesses
from camus_plugins.strategies.consensus import NAME as CONSENSUS

SUBTYPE_WEIGHT = 0.1
COARSE_WEIGHT = 0.01  # among equals, the finer annotation comes first
BLIND = (
    "Without a reference or markers, the score sees only the query's clusters and agreement between the candidates. "
    "It cannot see wrong names that most of them share, or labels smoothed over the clusters. Add --ref or --markers."
)


def score(contest: Contest, options: VoteOptions) -> Scores:
    within, candidates, vocabulary = belief(contest, options), contest.candidates, contest.vocabulary
    # The consensus is the top of this very vote, so it is graded on votes that were held out of it.
    values = [
        held_out_agreement(contest, options)
        if candidate.strategy == CONSENSUS
        else _agreement(contest, candidate, within)
        for candidate in candidates
    ]
    signals = {"smoothness": np.array([smoothness(contest, vocabulary.at_top(c.codes)) for c in candidates])}
    notes = list(contradictions(contest)) if witnesses(contest) else [BLIND]
    if markers := witnesses(contest).get(MARKERS):
        matches = (markers.match_of(candidate.codes, vocabulary.tops) for candidate in candidates)
        signals["marker_match"] = np.array([np.nan_to_num(match).mean() for match in matches])
    if contest.references:
        signals["expression_match"] = np.array([np.nan_to_num(_own_match(contest, c)).mean() for c in candidates])
    tie_margin = max(0.005, 0.25 / np.sqrt(len(contest.query)))
    # Peaks without genes or a bridge cannot be held against a reference.
    comparable = contest.query.n_genes or any(reference.task().bridge for reference in contest.references)
    return Scores(
        np.array(values), signals, tie_margin, within, notes, partial(likeness, contest) if comparable else None
    )


def _agreement(contest: Contest, candidate: Candidate, within: np.ndarray) -> float:
    """The mean belief in its labels at the common depth, less a little where another subtype is more believed."""
    vocabulary, cells = contest.vocabulary, np.flatnonzero(candidate.codes >= 0)
    labels = candidate.codes[cells]
    total = within[cells, vocabulary.at_top(labels)].sum(dtype=np.float64)
    for parent in vocabulary.parents_top_down:
        below = vocabulary.parents[labels] == parent
        rivals = within[np.ix_(cells[below], vocabulary.parents == parent)].max(axis=1)
        total -= SUBTYPE_WEIGHT * np.sum(rivals - within[cells[below], labels[below]])
        total -= COARSE_WEIGHT * within[np.ix_(cells[labels == parent], vocabulary.parents == parent)].sum()
    return float(total / len(within))


def _own_match(contest: Contest, candidate: Candidate) -> np.ndarray:
    source = candidate.references[0] if candidate.strategy == SINGLE and candidate.references else None
    return expression_match(contest, candidate.codes, source)
