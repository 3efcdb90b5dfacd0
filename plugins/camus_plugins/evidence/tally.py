"""From votes to a belief about each cell's type."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from camus.contest import Contest
from camus.data import ABSTAIN, step
from camus_plugins.catalogue.options import VoteOptions
from camus_plugins.evidence.voters import Voter, voters

GRADED_CELLS = 100_000


@step
def belief(contest: Contest, options: VoteOptions) -> np.ndarray:
    """Cells by types: the belief that a cell is of a type or one of its subtypes. The top level sums to 1.

    Each level is decided among the voters that can tell its types apart, so a coarse reference has no say on subtypes.
    """
    vocabulary = contest.vocabulary
    within = tally(voters(contest, options), vocabulary.tops, len(vocabulary), options)[0]
    for parent in vocabulary.parents_top_down:
        children = np.flatnonzero(vocabulary.parents == parent)
        under = vocabulary.lineage[:, children]
        branch = np.where(under.any(axis=1), under.argmax(axis=1), ABSTAIN)
        knowing = [voter for voter in voters(contest, options, on_subtypes=True) if (branch[voter.types] >= 0).any()]
        if knowing:
            shares, turnout = tally(knowing, branch, len(children), options)
            within[:, children] = within[:, [parent]] * shares * turnout[:, None]
    return within


def tally(
    voting: Sequence[Voter], options_of_types: np.ndarray, n_options: int, options: VoteOptions
) -> tuple[np.ndarray, np.ndarray]:
    """Cells by options vote shares, and the share of the voters' weight that went to any option.

    `options_of_types` says which option each type counts for (-1: none). Votes are partly measured against the weight
    of those who could have cast them: a type that only one reference has must not lose to those that never saw it.
    """
    votes, possible = _count(voting, options_of_types, n_options)
    shares = votes * _handicaps(possible, options)
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-30)
    weight = sum(voter.trust * voter.relevance * (voter.labels >= 0) for voter in voting)
    return shares.astype(np.float32), votes.sum(axis=1) / np.maximum(weight, 1e-30)


def held_out_agreement(contest: Contest, options: VoteOptions) -> float:
    """The consensus's score: each voter grades the consensus of all the others, never one that it is in."""
    vocabulary, everyone = contest.vocabulary, voters(contest, options)
    cells = np.arange(0, len(contest.query), len(contest.query) // GRADED_CELLS + 1)
    everyone = [replace(voter, labels=voter.labels[cells], relevance=voter.relevance[cells]) for voter in everyone]
    votes, possible = _count(everyone, vocabulary.tops, len(vocabulary))
    worth = _handicaps(possible, options)
    worth /= np.maximum((votes * worth).sum(axis=1, keepdims=True), 1e-30)
    agreement = 0.0
    for voter in everyone:
        own, known = _count([voter], vocabulary.tops, len(vocabulary))
        others = (votes - own) * _handicaps(possible - known, options)
        grades = np.take_along_axis(own * worth, others.argmax(axis=1)[:, None], axis=1)[:, 0]
        agreement += float(np.mean(grades * others.any(axis=1)))
    return agreement


def _count(voting: Sequence[Voter], options_of_types: np.ndarray, n_options: int) -> tuple[np.ndarray, np.ndarray]:
    """Cells by options: the weight cast for each, and the weight of the voters who knew it."""
    n_cells, option_of = len(voting[0].labels), np.append(options_of_types, ABSTAIN)
    # The last row takes the abstentions.
    votes, possible = (np.zeros((n_options + 1, n_cells)) for _ in range(2))
    for voter in voting:
        weights = voter.trust * voter.relevance * (voter.labels >= 0)
        votes[option_of[voter.labels], np.arange(n_cells)] += weights
        for option in np.unique(option_of[voter.types]):
            possible[option] += weights
    return votes[:-1].T, possible[:-1].T


def _handicaps(possible: np.ndarray, options: VoteOptions) -> np.ndarray:
    relative = possible / np.maximum(possible.max(axis=1, keepdims=True), 1e-30)
    return np.asarray(np.maximum(relative, 1e-9) ** -options.rare_type_power)
