"""SciBet: a multinomial model per type, on the genes whose entropy differs most between types."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from camus.compute import group_means, normalised, softmax, top_columns, with_values
from camus.data import Cells, Prediction, Task
from camus_plugins.catalogue.options import SciBetOptions


def fit(task: Task, options: SciBetOptions) -> Callable[[Cells], Prediction]:
    per_million = normalised(task.reference, 1e6)
    means = group_means(per_million, task.labels, task.n_types).astype(np.float64)
    genes = top_columns(task.n_types * np.log1p(means.mean(axis=0)) - np.log1p(means).sum(axis=0), options.genes)

    def log2_values(x: csr_array) -> csr_array:
        x = x[:, genes]
        return with_values(x, np.log2(1 + x.data))

    sums = group_means(log2_values(per_million), task.labels, task.n_types) * np.bincount(task.labels)[:, None] + 1
    log_theta = np.log(sums / sums.sum(axis=1, keepdims=True))

    def predict(cells: Cells) -> Prediction:
        return Prediction.from_probabilities(softmax(log2_values(normalised(cells, 1e6)) @ log_theta.T))

    return predict
