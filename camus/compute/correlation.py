"""Correlate cells, or types, with the types of another data set that may hold different ones in other proportions."""

import numpy as np
from scipy.sparse import csr_array

from camus.compute.expression import softmax, unit_rows, with_values

TEMPERATURE = 0.05
ROUNDS = 4


def adapted_correlation(x: csr_array, means: np.ndarray, weights: np.ndarray, removed: float = 0.7) -> np.ndarray:
    """Rows of log values `x` by types: the correlation over genes, once each side's baseline is taken off.

    A data set's mean is a poor baseline, because it moves with composition. So both baselines are estimated again
    from the rows that match well and from the types that they match, with rare types counting for more than their
    share. Only part of the baseline is `removed`: in a query of one type, the rest is what tells which type it is.
    """
    x = with_values(x, x.data * weights[x.indices].astype(np.float32))
    means = (means * weights).astype(np.float32)
    ones = np.ones(x.shape[1], dtype=np.float32)
    sums, squares = x @ ones, with_values(x, x.data**2) @ ones
    baseline, type_baseline = 0.2 * (np.ones(x.shape[0], np.float32) @ x) / x.shape[0], 0.2 * means.mean(axis=0)
    for _ in range(ROUNDS + 1):
        directions = unit_rows(means - type_baseline, centre=True)
        spread = squares - 2 * (x @ baseline) + baseline @ baseline - (sums - baseline.sum()) ** 2 / len(ones)
        correlation = (x @ directions.T - directions @ baseline) / np.sqrt(np.maximum(spread, 1e-6))[:, None]
        trust = softmax(correlation / TEMPERATURE) * match_quality(correlation, 3)[:, None]
        sizes = trust.sum(axis=0) + 1e-30
        shares = sizes**0.6 / np.sum(sizes**0.6)
        baseline, type_baseline = removed * ((trust @ (shares / sizes)) @ x), removed * (shares @ means)
    return np.asarray(np.clip(correlation, -1, 1))


def match_quality(correlation: np.ndarray, power: float) -> np.ndarray:
    """A weight per row, with mean 1, that is low where no type matches: such rows must not steer a correction."""
    quality = np.maximum(correlation.max(axis=1), 0.01) ** power
    return np.asarray(quality / quality.mean())
