"""Fit on the reference, and return the function that labels a block of query cells."""

from collections.abc import Callable

import numpy as np

from camus.compute import Profiles, log_normalised, unit_rows
from camus.data import Cells, Prediction, Task
from camus_example import CentroidOptions


def fit(task: Task, options: CentroidOptions) -> Callable[[Cells], Prediction]:
    profiles = Profiles.of(task.reference, task.labels)
    genes = np.unique(profiles.top_markers(options.markers_per_type))
    centroids = unit_rows(profiles.means[:, genes], centre=True)

    def predict(cells: Cells) -> Prediction:
        return Prediction((log_normalised(cells)[:, genes] @ centroids.T).argmax(axis=1))

    return predict
