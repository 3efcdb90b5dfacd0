"""Get counts back from values that were only scaled cell by cell, so that methods which need counts can run."""

import numpy as np
from scipy.sparse import csr_array

from camus.compute import blocks, with_values
from camus.data.cells import row_block

LARGEST_COUNT, LARGEST_LOWEST_COUNT = 1e9, 30
# Above this count, 32-bit floats are too coarse to show whether a value is whole.
LARGEST_CHECKED = 2_000
TOLERANCE = 0.02
MIN_SHARE = 0.95


def are_scaled_counts(sample: csr_array) -> bool:
    """Whether, in nearly every cell, all values are whole multiples of one step."""
    counts, whole = _in_steps(sample)
    return bool(whole.mean() >= MIN_SHARE and counts.max() < LARGEST_COUNT)


def as_counts(x: csr_array) -> csr_array:
    pieces = (row_block(x, rows) for rows in blocks(x.shape[0], 1024))
    data = np.concatenate([x.data[:0], *(_in_steps(block)[0] for block in pieces if block.nnz)])
    return with_values(x, np.minimum(data, LARGEST_COUNT, out=data))


@np.errstate(over="ignore", invalid="ignore")  # estimates such as FPKM span more than floats do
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
