"""Adjusted mutual information: the CAMUS score."""

import numpy as np
from scipy.special import gammaln


def contingency(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Cells counted by two codes from -1 up. Codes that never occur get no row or column."""
    width = int(second.max()) + 2
    table = np.bincount((first.astype(np.int64) + 1) * width + second + 1, minlength=(int(first.max()) + 2) * width)
    table = table.reshape(-1, width)
    return table[table.any(axis=1)][:, table.any(axis=0)]


def adjusted_mutual_information(first: np.ndarray, second: np.ndarray) -> float:
    """Equal to scikit-learn's, with the arithmetic mean. The code -1 is a group like any other."""
    table = contingency(first, second)
    n = len(first)
    if table.shape[0] == table.shape[1] == np.count_nonzero(table):
        return 1.0
    if 1 in table.shape:
        return 0.0
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    entropies = _entropy(rows) + _entropy(columns)
    mutual = entropies - _entropy(table[table > 0])
    expected = _expected_mutual_information(rows, columns, n)
    return float((mutual - expected) / (entropies / 2 - expected))


def _entropy(counts: np.ndarray) -> float:
    shares = counts / counts.sum()
    return float(-shares @ np.log(shares))


def _expected_mutual_information(rows: np.ndarray, columns: np.ndarray, n: int) -> float:
    """Sums the hypergeometric overlaps of each pair of sizes, over the window outside which they vanish."""
    sizes, repeats = np.unique(columns, return_counts=True)
    total = 0.0
    for a, times in zip(*np.unique(rows, return_counts=True), strict=True):
        mean = a * sizes / n
        reach = 10 * np.sqrt(mean) + 30
        low = np.maximum(np.maximum(1, a + sizes - n), mean - reach).astype(np.int64)
        lengths = np.minimum(np.minimum(a, sizes), mean + reach).astype(np.int64) - low + 1
        column = np.repeat(np.arange(len(sizes)), lengths)
        overlap = np.arange(lengths.sum()) + (low - np.cumsum(lengths) + lengths)[column]
        b = sizes[column]
        chance = np.exp(_log_choose(a, overlap) + _log_choose(n - a, b - overlap) - _log_choose(n, sizes)[column])
        total += times * float(np.sum(repeats[column] * chance * overlap / n * np.log(n * overlap / (a * b))))
    return total


def _log_choose(n: int, k: np.ndarray) -> np.ndarray:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
