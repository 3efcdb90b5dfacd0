"""Marker genes by one-versus-rest t-tests."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtr

from camus.compute import group_means, top_columns, with_values


def t_test_markers(x: csr_array, groups: np.ndarray, per_group: int, *, significant: bool = True) -> np.ndarray:
    """The union of each group's top genes in log values `x`. Groups of one cell are skipped.

    `significant` also asks for an adjusted p-value of at most 0.05 and a log2 fold change of at least 0.25.
    """
    inside = np.bincount(groups)[:, None].astype(np.float64)
    outside = np.maximum(len(groups) - inside, 1)
    mean, square = (group_means(values, groups, len(inside)) for values in (x, with_values(x, x.data**2)))
    rest_mean, rest_square = (((inside * m).sum(axis=0) - inside * m) / outside for m in (mean, square))
    error = np.maximum(square - mean**2, 0) / np.maximum(inside - 1, 1)
    rest_error = np.maximum(rest_square - rest_mean**2, 0) / np.maximum(outside - 1, 1)
    t = (mean - rest_mean) / np.sqrt(error + rest_error + 1e-12)
    passed = (t > 0) & (inside > 1)
    if significant:
        spread = error**2 / np.maximum(inside - 1, 1) + rest_error**2 / np.maximum(outside - 1, 1)
        freedom = np.maximum((error + rest_error) ** 2 / (spread + 1e-30), 1)
        passed &= _benjamini_hochberg(2 * stdtr(freedom, -np.abs(t)), 0.05)
        passed &= np.expm1(mean) + 1e-9 >= 2**0.25 * (np.expm1(rest_mean) + 1e-9)
    top = top_columns(np.where(passed, t, -np.inf), per_group)
    return np.unique(top[np.take_along_axis(passed, top, axis=1)])


def _benjamini_hochberg(p_values: np.ndarray, level: float) -> np.ndarray:
    ordered = np.sort(p_values, axis=1)
    below = ordered <= level * np.arange(1, p_values.shape[1] + 1) / p_values.shape[1]
    return np.asarray(p_values <= np.where(below, ordered, -1).max(axis=1, keepdims=True))
