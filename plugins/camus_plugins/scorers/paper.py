"""The paper's score. It cannot see type names: swapping two leaves it unchanged."""

import numpy as np

from camus.contest import Contest, Scores
from camus.plugin import Options


def score(contest: Contest, options: Options) -> Scores:
    notes = ["The camus score does not use marker genes."] if contest.markers else []
    return Scores(np.array([contest.camus_score(candidate) for candidate in contest.candidates]), notes=notes)
