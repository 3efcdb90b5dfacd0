"""Recognise what a matrix holds from a sample of its rows."""

import math
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from camus.compute import row_sums, with_values

Scale = Literal["counts", "normalised", "log", "log2", "log10", "scaled"]

LOG_BASES: dict[Scale, float] = {"log": math.e, "log2": 2.0, "log10": 10.0}
# No library holds a billion molecules of one gene, so a larger value is no logarithm.
LARGEST_LOG = {scale: math.log(1e9, base) for scale, base in LOG_BASES.items()}


def recognise(sample: csr_array) -> Scale:
    """The scale of a matrix with no stored zeros. Stray negative or non-finite values are left for validation."""
    if (sample.data < 0).sum() > 0.05 * sample.nnz:
        return "scaled"
    sample = with_values(sample, np.nan_to_num(np.abs(sample.data), posinf=0).astype(np.float64))
    values = sample.data
    if np.array_equal(values, np.round(values)):
        return "counts"
    # The typical cell's largest value, so that a few rows on another scale do not decide.
    top = float(np.quantile(sample.max(axis=1).toarray(), 0.95))
    readings: dict[Scale, csr_array] = {"normalised": sample}
    readings |= {scale: undo_log(sample, scale) for scale in LOG_BASES if top <= LARGEST_LOG[scale]}
    for scale, linear in readings.items():
        if _totals_are_equal(linear) or (scale in LOG_BASES and _are_whole(linear.data[linear.data < 50])):
            return scale
    if np.mean(np.abs(values - np.maximum(np.round(values), 1)) < 1e-3) > 0.3:
        return "counts"
    for scale, linear in readings.items():
        if _second_level_doubles_first(linear):
            return scale
    if top > 22 or top > 15 * np.median(values):
        return "counts" if _lowest_level_is_one(sample) else "normalised"
    return "log2" if values.max() > 14 else "log"


def undo_log(x: csr_array, scale: Scale) -> csr_array:
    values = np.minimum(x.data, LARGEST_LOG[scale])
    values *= math.log(LOG_BASES[scale])
    return with_values(x, np.expm1(values, out=values))


def _rows(x: csr_array) -> list[np.ndarray]:
    return [row for row in np.split(x.data, x.indptr[1:-1]) if len(row)]


def _are_whole(values: np.ndarray) -> bool:
    """In log2 of counts, one molecule is 1 and three are 2, so that it would pass for corrected counts."""
    return len(values) > 0 and bool(np.abs(values - np.round(values)).max() < 0.01)


def _totals_are_equal(x: csr_array) -> bool:
    totals = row_sums(x)
    low, high = np.quantile(totals[totals > 0], [0.1, 0.9])
    return bool(high < 1.005 * low)


def _second_level_doubles_first(x: csr_array) -> bool:
    """Scaled molecule counts keep their steps, one molecule then two, even after genes were dropped."""
    levels = [level for level in map(np.unique, _rows(x)) if len(level) > 1]
    return sum(abs(level[1] / level[0] - 2) < 0.005 for level in levels) > 0.6 * max(len(levels), 1)


def _lowest_level_is_one(x: csr_array) -> bool:
    """Corrected counts still pile up near one molecule in every cell; RPKM and CPM do not."""
    near_one = [np.mean((row > 0.5) & (row < 1.5)) for row in _rows(x)]
    return bool(np.median(near_one) > 0.3)
