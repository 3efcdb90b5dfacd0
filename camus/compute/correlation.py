"""Correlate cells, or types, with the types of another data set that may hold different ones in other proportions."""

import numpy as np
from scipy.sparse import csr_array

from camus.compute.expression import softmax, unit_rows, with_values

TEMPERATURE = 0.05
ROUNDS = 4


def adapted_correlation(x: csr_array, means: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Rows of log values `x` by types: the correlation over genes, once each side's baseline is taken off.

    A data set's mean is a poor baseline, because it moves with composition. So both baselines are estimated again
    from the rows that match well and from the types that they match, with rare types counting for more than their
    share. The less varied the rows are, the less is taken off: with one type, the baseline is what tells which.
    """
    x = with_values(x, x.data * weights[x.indices].astype(np.float32))
    means = (means * weights).astype(np.float32)
    ones = np.ones(x.shape[1], dtype=np.float32)
    sums, squares = x @ ones, with_values(x, x.data**2) @ ones
    baseline = type_baseline = np.zeros_like(ones)
    for _ in range(ROUNDS + 1):
        directions = unit_rows(means - type_baseline, centre=True)
        spread = squares - 2 * (x @ baseline) + baseline @ baseline - (sums - baseline.sum()) ** 2 / len(ones)
        correlation = (x @ directions.T - directions @ baseline) / np.sqrt(np.maximum(spread, 1e-6))[:, None]
        trust = softmax(correlation / TEMPERATURE) * match_quality(correlation, 3)[:, None]
        sizes = trust.sum(axis=0) + 1e-30
        shares, matched = sizes**0.6 / np.sum(sizes**0.6), (trust / sizes).T @ x
        centre, type_centre = shares @ matched, shares @ means
        variety = shares @ np.sum((matched - centre) ** 2, axis=1) / (centre @ centre + 1e-9)
        possible = means.var(axis=0).sum() / (type_centre @ type_centre + 1e-9)
        removed = 0.9 * min(1.0, float(variety / (possible + 1e-9))) ** 0.25
        baseline, type_baseline = removed * centre, removed * type_centre
    return np.asarray(np.clip(correlation, -1, 1))


def match_quality(correlation: np.ndarray, power: float) -> np.ndarray:
    """A weight per row, with mean 1, that is low where no type matches: such rows must not steer a correction."""
    quality = np.maximum(correlation.max(axis=1), 0.01) ** power
    return np.asarray(quality / quality.mean())
