"""How much more a feature varies than others of its mean."""

import numpy as np
from scipy.sparse import csr_array

from camus.compute import column_moments

FEATURES_PER_BIN = 100
MAX_BINS = 50


def variance_over_trend(x: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean, and its variance over the running median of columns with a like mean; 0 if constant."""
    mean, variance = column_moments(x)
    varies, ratio = np.flatnonzero(variance > 1e-12), np.zeros(len(mean))
    if len(varies):
        level, spread = np.log(mean[varies]), np.log(variance[varies] / mean[varies])
        bins = np.array_split(np.argsort(level), np.clip(len(varies) // FEATURES_PER_BIN, 1, MAX_BINS))
        knots, trend = ([np.median(values[members]) for members in bins] for values in (level, spread))
        ratio[varies] = np.exp(spread - np.interp(level, knots, trend))
    return mean, ratio
