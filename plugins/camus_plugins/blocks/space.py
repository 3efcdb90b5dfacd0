"""Neighbours in space."""

import numpy as np
from scipy.sparse import csr_array

from camus.compute import scale_rows
from camus.data import Cells, step


@step
def spatial_neighbours(cells: Cells, k: int) -> csr_array:
    """The matrix that averages over each cell's k nearest others in its own section."""
    from scipy.spatial import KDTree

    assert cells.coordinates is not None
    sections = np.zeros(len(cells), int) if cells.batch is None else cells.batch
    pairs = []
    for section in np.unique(sections):
        rows = np.flatnonzero(sections == section)
        points = cells.coordinates[rows]
        found = KDTree(points).query(points, range(1, min(k + 1, len(rows)) + 1))[1]
        pairs.append(np.column_stack([np.repeat(rows, found.shape[1]), rows[found].ravel()]))
    cell, other = np.vstack(pairs).T
    others = cell != other
    edges = csr_array((np.ones(others.sum(), np.float32), (cell[others], other[others])), shape=(len(cells),) * 2)
    return scale_rows(edges)
