"""SingleR, through the authors' `singler` package."""

from collections.abc import Callable

import numpy as np
import singler
from scipy.sparse import csc_matrix

from camus.compute import log_normalised
from camus.data import Cells, Prediction, Task
from camus.plugin import Options


def fit(task: Task, options: Options) -> Callable[[Cells], Prediction]:
    genes = [str(gene) for gene in range(task.reference.n_genes)]
    model = singler.train_single(_genes_by_cells(task.reference), task.labels.astype(str).tolist(), genes)

    def predict(cells: Cells) -> Prediction:
        return Prediction(np.array(singler.classify_single(_genes_by_cells(cells), model).column("best"), dtype=int))

    return predict


def _genes_by_cells(cells: Cells) -> csc_matrix:
    """A fresh copy: the package knows number types by identity, and rejects those of a memory-mapped array."""
    x = log_normalised(cells)
    arrays = x.data.astype(np.float64), x.indices.astype(np.int64), x.indptr.astype(np.int64)
    return csc_matrix(arrays, shape=x.shape[::-1])
