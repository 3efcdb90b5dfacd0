"""SciBet: a multinomial model per type, on the genes whose entropy differs most between types."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from camus.compute import group_means, log_values, normalised, softmax, top_columns
from camus.data import Cells, Prediction, Task
from camus_plugins.catalogue.options import SciBetOptions


def fit(task: Task, options: SciBetOptions) -> Callable[[Cells], Prediction]:
    means = group_means(normalised(task.reference, 1e6), task.labels, task.n_types).astype(np.float64)
    genes = top_columns(task.n_types * np.log1p(means.mean(axis=0)) - np.log1p(means).sum(axis=0), options.genes)

    def log2_values(cells: Cells) -> csr_array:
        return log_values(cells, genes, 1e6) / np.float32(np.log(2))

    sums = group_means(log2_values(task.reference), task.labels, task.n_types) * np.bincount(task.labels)[:, None] + 1
    log_theta = np.log(sums / sums.sum(axis=1, keepdims=True))

    def predict(cells: Cells) -> Prediction:
        return Prediction.from_probabilities(softmax(log2_values(cells) @ log_theta.T))

    return predict
