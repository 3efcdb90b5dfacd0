"""Get counts back from values that were only scaled cell by cell, so that methods which need counts can run."""

import numpy as np
from scipy.sparse import csr_array

from camus.compute import blocks, with_values
from camus.data.cells import row_block

LARGEST_LOWEST_COUNT = 30
# Above this count, 32-bit floats are too coarse to show whether a value is whole.
LARGEST_CHECKED = 2_000
TOLERANCE = 0.02
MIN_SHARE = 0.95


def recovered_counts(x: csr_array) -> csr_array | None:
    """None unless, in nearly every cell, all values are whole multiples of one step."""
    data, n_cells, n_whole = np.empty_like(x.data), 0, 0
    for rows in blocks(x.shape[0], 1024):
        block = row_block(x, rows)
        if not block.nnz:
            continue
        with np.errstate(over="ignore", invalid="ignore"):  # estimates such as FPKM span more than floats do
            counts, whole = _in_steps(block)
        n_cells, n_whole = n_cells + len(whole), n_whole + int(whole.sum())
        if n_whole < n_cells / 2:
            return None
        data[x.indptr[rows.start] :][: block.nnz] = counts
    return with_values(x, data) if n_whole >= MIN_SHARE * n_cells and data.max() < 1e9 else None


def _in_steps(block: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The values in units of each cell's step, and which of the cells that have values have such a step."""
    sizes = np.diff(block.indptr)
    starts, sizes = block.indptr[:-1][sizes > 0], sizes[sizes > 0]
    ratios = block.data / np.repeat(np.minimum.reduceat(block.data, starts), sizes)
    lowest = np.zeros(len(sizes), np.float32)
    for count in range(1, LARGEST_LOWEST_COUNT + 1):
        left = lowest == 0
        tried = (ratios if left.all() else ratios[np.repeat(left, sizes)]) * count
        misfits = (np.abs(tried - tried.round()) > TOLERANCE) & (tried < LARGEST_CHECKED)
        firsts = np.cumsum(sizes[left]) - sizes[left]
        checked = np.add.reduceat(tried < LARGEST_CHECKED, firsts, dtype=np.int64) > sizes[left] / 2
        lowest[left] = np.where(checked & ~np.logical_or.reduceat(misfits, firsts), count, 0)
        # Real counts have a single molecule of something in a good share of the cells.
        if lowest.all() or np.mean(lowest > 0) < 0.05:
            break
    return (ratios * np.repeat(np.maximum(lowest, 1), sizes)).round(), lowest > 0
