"""Normalisation and summaries of cells by genes matrices."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array, issparse

from camus.data import Cells, step
from camus.data.cells import row_block

CACHED_VALUES = 500_000  # a block of this many stays in the processor's cache


def blocks(n_rows: int, size: int = 4096) -> Iterator[slice]:
    """Consecutive slices of at most `size` rows."""
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


def in_blocks(cells: Cells, compute: Callable[[Cells], np.ndarray]) -> np.ndarray:
    """A row per cell, computed without a copy of all cells' values."""
    return np.vstack([compute(cells.take(rows)) for rows in blocks(len(cells), 2048)])


def with_values(x: csr_array, values: np.ndarray) -> csr_array:
    """A matrix with the pattern of `x`, which is shared and not copied."""
    return csr_array((values, x.indices, x.indptr), shape=x.shape)


def row_sums(x: csr_array) -> np.ndarray:
    """Each row's total."""
    return np.asarray(x @ np.ones(x.shape[1], dtype=x.dtype))


def scale_rows(x: csr_array, total: float = 1.0, sums: np.ndarray | None = None) -> csr_array:
    """Scale each row from its sum, or from `sums` taken before genes were dropped, to `total`. Zeros stay zero."""
    sums = row_sums(x) if sums is None else sums
    factors = np.repeat((total / np.where(sums > 0, sums, 1)).astype(np.float32), np.diff(x.indptr))
    factors *= x.data
    return with_values(x, factors)


def scale_columns_in_place(x: csr_array, factors: np.ndarray) -> csr_array:
    """In pieces, since the gathered factors would be as large as the matrix."""
    for part in blocks(x.nnz, CACHED_VALUES):
        x.data[part] *= factors[x.indices[part]]
    return x


def normalised(cells: Cells, total: float = 1e4) -> csr_array:
    """The cells' values, scaled so that each cell's add up to `total`."""
    return scale_rows(cells.x, total)


@step
def log_normalised(cells: Cells, total: float = 1e4) -> csr_array:
    """The natural log of 1 + each cell scaled to `total`."""
    x = normalised(cells, total)
    np.log1p(x.data, out=x.data)
    return x


@step
def totals(cells: Cells) -> np.ndarray:
    """Each cell's sum."""
    return row_sums(cells.x)


def log_values(cells: Cells, genes: np.ndarray, total: float = 1e4) -> csr_array:
    """Some columns of `log_normalised`, without the time and room that all the others take."""
    x = scale_rows(cells.x[:, genes], total, totals(cells))
    np.log1p(x.data, out=x.data)
    return x


def column_moments(x: csr_array, row_factors: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and unbiased variance, optionally as if each row were first multiplied by a factor."""
    n_rows, n_columns = x.shape
    factors = np.ones(n_rows) if row_factors is None else row_factors.astype(np.float64)
    sums, squares = np.zeros(n_columns), np.zeros(n_columns)
    for rows in blocks(n_rows, max(1, CACHED_VALUES * n_rows // max(x.nnz, 1))):
        block = row_block(x, rows)
        columns = with_values(block, block.data.astype(np.float64)).T
        sums += columns @ factors[rows]
        np.square(columns.data, out=columns.data)
        squares += columns @ factors[rows] ** 2
    mean = sums / n_rows
    return mean, np.maximum(squares - n_rows * mean**2, 0) / max(n_rows - 1, 1)


def detections(x: csr_array) -> np.ndarray:
    """In how many rows each column has a value."""
    pieces = (np.bincount(x.indices[part], minlength=x.shape[1]) for part in blocks(x.nnz, 2**23))
    return sum(pieces, np.zeros(x.shape[1], dtype=np.int64))


def one_hot(codes: np.ndarray, n_groups: int) -> csr_array:
    """Rows by groups indicators. A negative code gives an empty row."""
    coded = codes >= 0
    pointers = np.concatenate([[0], np.cumsum(coded)]).astype(np.int32)
    values = np.ones(pointers[-1], dtype=np.float32)
    return csr_array((values, codes[coded].astype(np.int32), pointers), shape=(len(codes), n_groups))


def group_means(x: csr_array | np.ndarray, codes: np.ndarray, n_groups: int) -> np.ndarray:
    """Groups by columns means; zeros for an empty group."""
    means = scale_rows(one_hot(codes, n_groups).T.tocsr()) @ x
    return np.asarray(means.toarray() if issparse(means) else means)


def unit_rows(x: np.ndarray, *, centre: bool = False) -> np.ndarray:
    """Rows of length 1, whose products are cosines or, when centred, correlations. Zero rows stay zero."""
    if centre:
        x = x - x.mean(axis=1, keepdims=True)
    return np.asarray(x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-12))


def softmax(scores: np.ndarray) -> np.ndarray:
    """Each row of scores as probabilities."""
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def top_columns(scores: np.ndarray, k: int) -> np.ndarray:
    """The positions of the k highest scores along the last axis, highest first; ties keep their order."""
    return np.argsort(-scores, axis=-1, kind="stable")[..., :k]


def sample_per_group(codes: np.ndarray, limit: int | np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sorted rows, drawn at random, with at most `limit` (one number, or one per group) of each group."""
    order = np.lexsort((rng.random(len(codes)), codes))
    sizes = np.bincount(codes)
    place = np.arange(len(codes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.sort(order[place < np.broadcast_to(limit, sizes.shape)[codes[order]]])
