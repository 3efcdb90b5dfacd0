"""The features that networks read."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from camus.compute import column_moments, row_sums, with_values
from camus.data import Cells, Task
from camus.errors import MethodError

CAP = 10


def variable_on_either_side(task: Task, n_genes: int, choose: Callable[[Cells, int], np.ndarray]) -> np.ndarray:
    """At most `n_genes` shared genes, half of them chosen in the reference and half in the query."""
    genes = np.union1d(*(choose(cells, n_genes) for cells in (task.reference, task.query)))
    if len(genes) > n_genes:
        genes = np.union1d(*(choose(cells, n_genes // 2) for cells in (task.reference, task.query)))
    return genes


def linked_peaks(links: csr_array) -> np.ndarray:
    """The rows of a peaks by genes matrix that have a link."""
    if len(np.unique(links.indices)) < 2:
        raise MethodError("fewer than two variable genes have a peak")
    return np.flatnonzero(row_sums(links) > 0)


def binarised(x: csr_array) -> csr_array:
    return with_values(x, (x.data > 0).astype(np.float32))


def max_scaled(x: csr_array) -> csr_array:
    return with_values(x, x.data / np.maximum(x.max(axis=0).toarray().ravel(), 1e-12)[x.indices])


def z_scores(x: csr_array) -> np.ndarray:
    """Dense, and capped above."""
    mean, variance = column_moments(x)
    dense = x.toarray()
    dense -= mean
    dense /= np.sqrt(np.where(variance > 1e-12, variance, 1))
    return np.asarray(np.minimum(dense, CAP, out=dense))
