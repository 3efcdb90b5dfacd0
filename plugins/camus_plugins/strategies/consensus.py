"""The consensus: each cell's most believed type, as fine as the votes support."""

import time

from camus.contest import Candidate, Contest
from camus_plugins.catalogue.options import VoteOptions
from camus_plugins.evidence.tally import belief

NAME = "consensus"


def combine(contest: Contest, options: VoteOptions) -> list[Candidate]:
    if sum(candidate.votes for candidate in contest.candidates) < 2:
        return []
    started = time.perf_counter()
    labels = contest.vocabulary.likeliest(belief(contest, options))
    references = tuple(reference.name for reference in contest.references)
    seconds = time.perf_counter() - started
    return [Candidate(name=NAME, method=NAME, strategy=NAME, references=references, labels=labels, seconds=seconds)]
