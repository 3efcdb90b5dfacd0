"""SingleR, through the authors' `singler` package."""

from collections.abc import Callable

import numpy as np
import singler

from camus.compute import log_normalised, sample_per_group
from camus.data import Cells, Prediction, Task
from camus.plugin import Options

MAX_CELLS_PER_TYPE = 1000


def fit(task: Task, options: Options) -> Callable[[Cells], Prediction]:
    genes = [str(gene) for gene in range(task.reference.n_genes)]
    rows = sample_per_group(task.labels, MAX_CELLS_PER_TYPE, np.random.default_rng(task.seed))
    labels = task.labels[rows].astype(str).tolist()
    model = singler.train_single(_genes_by_cells(task.reference.take(rows)), labels, genes)

    def predict(cells: Cells) -> Prediction:
        return Prediction(np.array(singler.classify_single(_genes_by_cells(cells), model).column("best"), dtype=int))

    return predict


def _genes_by_cells(cells: Cells) -> np.ndarray:
    """Dense, since the package reads a sparse matrix many times slower."""
    return np.asarray(log_normalised(cells).toarray().T)
