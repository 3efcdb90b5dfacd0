"""The one place that brings a stored matrix into memory."""

from typing import Any

import numpy as np
from anndata.abc import CSCDataset, CSRDataset
from scipy.sparse import csr_array, issparse, vstack

from camus.compute import blocks


def load(matrix: Any, columns: np.ndarray | None = None) -> csr_array:
    """Float32, sorted, without stored zeros, on a mask of columns.

    The result may share memory with `matrix`, which is never written to.
    """
    if isinstance(matrix, CSRDataset | CSCDataset):
        matrix = matrix.to_memory()
    if not issparse(matrix):
        parts = (matrix[rows] for rows in blocks(matrix.shape[0]))
        matrix = vstack([part if issparse(part) else csr_array(np.asarray(part, np.float32)) for part in parts], "csr")
    if matrix.format in ("csr", "csc") and matrix.nnz:
        _check_structure(matrix)
    matrix = matrix.tocsr()
    index = np.int32 if matrix.nnz < 2**31 else np.int64
    arrays = (matrix.data, np.float32), (matrix.indices, index), (matrix.indptr, index)
    x = csr_array(tuple(np.asarray(array, dtype=dtype) for array, dtype in arrays), shape=matrix.shape)
    if not (x.has_canonical_format and x.data.all()):
        x = x.copy()
        x.sum_duplicates()
        x.eliminate_zeros()
    return x if columns is None or columns.all() else x[:, np.flatnonzero(columns)]


def _check_structure(x: Any) -> None:
    """scipy trusts these, and would crash on a damaged file."""
    if x.indices.min() < 0 or x.indices.max() >= x.shape[x.format == "csr"] or (x.indptr[1:] < x.indptr[:-1]).any():
        raise ValueError("its indices point outside it")
