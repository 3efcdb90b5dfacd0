"""Our own annotator for chromatin. It starts from what expression and a bridge suggest about each peak, then learns
each type's own peaks from the query. A cell is always judged by peaks that were learnt from other cells."""

import warnings

import numpy as np

from camus.compute import softmax
from camus.data import Prediction, Task
from camus.errors import MethodWarning
from camus_plugins.catalogue.options import PeakMatchOptions
from camus_plugins.chromatin.counts import Counts, fitted_rows, likelihood_of_all, shares_of, tempered
from camus_plugins.chromatin.evidence import first_evidence

FOLDS = 8


def transfer(task: Task, options: PeakMatchOptions) -> Prediction:
    first, peaks = first_evidence(task), task.query.measured
    if task.bridge and not first.tallies:
        warnings.warn(
            "the bridge was not used: it does not help to explain the query's peaks", MethodWarning, stacklevel=2
        )
    rows, scores, shares = fitted_rows(peaks), first.scores.astype(np.float32), first.shares
    sample, folds = Counts.of(peaks.take(rows)), np.array_split(rows, FOLDS)
    parts, belief = [Counts.of(peaks.take(fold)) for fold in folds], softmax(scores)
    tally = sample.x.T @ belief[rows]

    def judged(likelihood: np.ndarray, cells: np.ndarray | slice) -> np.ndarray:
        # Left to the query alone, a rare type would drift towards any other structure in it.
        blend = (1 - options.anchoring) * likelihood + options.anchoring * first.likelihood[cells]
        return np.asarray(blend + np.log(shares))

    for _ in range(options.rounds):
        for fold, part in zip(folds, parts, strict=True):
            others = np.maximum(tally - part.x.T @ belief[fold], 0)
            effects = first.prior.effects([others, *first.tallies])
            scores[fold] = judged(part.likelihood(effects, sample.openness(effects, belief[rows])), fold)
            belief[fold] = softmax(scores[fold])
            tally, shares = others + part.x.T @ belief[fold], shares_of(belief[rows])
    if len(rows) < len(peaks):
        effects, fitted = first.prior.effects([tally, *first.tallies]), scores[rows]
        scores = judged(likelihood_of_all(peaks, effects, sample.openness(effects, belief[rows])), slice(None))
        scores[rows] = fitted
    return Prediction.from_probabilities(tempered(scores, peaks))
