"""The one place that brings a stored matrix, or some of its rows, into memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from anndata.abc import CSCDataset
from scipy.sparse import csr_array, hstack, issparse, vstack

from camus.compute import blocks
from camus.read.stored import SparseRows

# Rows this close together are read in one piece, which is quicker than asking the file twice.
NEAR_ROWS = 32
PIECE_VALUES = 30_000_000


def load(matrix: Any, columns: np.ndarray | None = None, rows: np.ndarray | None = None) -> csr_array:
    """Float32, sorted, without stored zeros, on a mask of columns and the given rows.

    The result may share memory with `matrix`, which is never written to.
    """
    every_row = np.arange(matrix.shape[0])
    rows = every_row if rows is None else rows
    if issparse(matrix):
        matrix = _checked(matrix) if np.array_equal(rows, every_row) else _checked(matrix[rows])
    elif not len(rows):
        matrix = csr_array((0, matrix.shape[1]))
    elif isinstance(matrix, CSCDataset):
        pieces = blocks(matrix.shape[1], max(1, 10 * PIECE_VALUES // matrix.shape[0]))
        matrix = hstack([_checked(matrix[:, piece])[rows] for piece in pieces], "csc")
    else:
        distinct, places = np.unique(rows, return_inverse=True)
        pieces = _pieces(matrix, distinct)
        matrix = _filled(matrix, distinct, pieces) if isinstance(matrix, SparseRows) else vstack(list(pieces), "csr")
        matrix = matrix if np.array_equal(distinct, rows) else matrix[places]
    matrix = matrix.tocsr()
    index = np.int32 if matrix.nnz < 2**31 else np.int64
    arrays = (matrix.data, np.float32), (matrix.indices, index), (matrix.indptr, index)
    x = csr_array(tuple(np.asarray(array, dtype=dtype) for array, dtype in arrays), shape=matrix.shape)
    if not (x.has_canonical_format and x.data.all()):
        x = x.copy()
        x.sum_duplicates()
        x.eliminate_zeros()
    return x if columns is None or columns.all() else x[:, np.flatnonzero(columns)]


def _pieces(matrix: Any, rows: np.ndarray) -> Iterator[csr_array]:
    """The rows, which ascend, of a matrix that is dense or on disk."""
    most = int(np.clip(PIECE_VALUES // max(matrix.shape[1], 1), 64, 4096))
    for near in np.split(rows, np.flatnonzero((np.diff(rows) > NEAR_ROWS) | (np.diff(rows // most) > 0)) + 1):
        piece = matrix[int(near[0]) : int(near[-1]) + 1]
        piece = _checked(piece) if issparse(piece) else csr_array(np.asarray(piece, np.float32))
        yield piece if piece.shape[0] == len(near) else piece[near - near[0]]


def _filled(matrix: SparseRows, rows: np.ndarray, pieces: Iterator[csr_array]) -> csr_array:
    """The size is known beforehand, so the pieces need not all be held beside their stack."""
    pointers = np.append(0, np.cumsum(np.diff(matrix.indptr)[rows], dtype=np.int64))
    data, indices, start = np.empty(pointers[-1], np.float32), np.empty(pointers[-1], np.int32), 0
    for piece in pieces:
        data[start : start + piece.nnz], indices[start : start + piece.nnz] = piece.data, piece.indices
        start += piece.nnz
    return csr_array(
        (data, indices, pointers.astype(np.int32) if start < 2**31 else pointers), (len(rows), matrix.shape[1])
    )


def _checked(x: Any) -> Any:
    """scipy trusts a matrix's structure, and would crash on a damaged file."""
    if x.format in ("csr", "csc") and x.nnz:
        indices, pointers = x.indices, x.indptr
        if indices.min() < 0 or indices.max() >= x.shape[x.format == "csr"] or (pointers[1:] < pointers[:-1]).any():
            raise ValueError("its indices point outside it")
    return x
