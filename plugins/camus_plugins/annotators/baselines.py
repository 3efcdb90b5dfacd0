"""The benchmark's two baselines."""

from collections.abc import Callable

import numpy as np

from camus.compute import blocks, one_hot, row_sums, top_columns, with_values
from camus.data import Cells, Prediction, Task
from camus.plugin import EmbeddingOptions, Options


def fit_knn(task: Task, options: EmbeddingOptions) -> Callable[[Cells], Prediction]:
    """Euclidean neighbours on raw counts. Nothing is normalised, so it is weak by design."""
    reference, votes = task.reference.x, one_hot(task.labels, task.n_types).toarray()
    squares = row_sums(with_values(reference, reference.data**2))

    def predict(cells: Cells) -> Prediction:
        nearness = (2 * (reference @ cells.x[rows].toarray().T).T - squares for rows in blocks(len(cells), 256))
        return Prediction.from_probabilities(
            np.vstack([votes[top_columns(n, options.k)].mean(axis=1) for n in nearness])
        )

    return predict


def fit_random(task: Task, options: Options) -> Callable[[Cells], Prediction]:
    """Labels drawn in the reference's proportions, which are also every cell's probabilities."""
    shares, rng = np.bincount(task.labels) / len(task.labels), np.random.default_rng(task.seed)
    return lambda cells: Prediction(rng.choice(task.n_types, len(cells), p=shares), np.tile(shares, (len(cells), 1)))
