"""Fit on the reference, and return the function that labels a block of query cells."""

from collections.abc import Callable

from camus.compute import Profiles, log_normalised, softmax, unit_rows
from camus.data import Cells, Prediction, Task
from camus_example import CentroidOptions


def fit(task: Task, options: CentroidOptions) -> Callable[[Cells], Prediction]:
    profiles = Profiles.of(task.reference, task.labels)
    genes = profiles.pairwise_markers(options.markers_per_pair)
    centroids = unit_rows(profiles.means[:, genes], centre=True)
    return lambda cells: Prediction.from_probabilities(softmax(log_normalised(cells)[:, genes] @ centroids.T))
