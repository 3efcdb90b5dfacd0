"""scmap-cluster: the nearest median centroid, accepted when two of three similarities agree."""

from collections.abc import Callable

import numpy as np
from scipy.stats import rankdata

from camus.compute import column_moments, log_normalised, top_columns, unit_rows
from camus.data import ABSTAIN, Cells, Prediction, Task
from camus.errors import MethodError
from camus_plugins.catalogue.options import ScmapOptions

MIN_GENES = 10


def fit(task: Task, options: ScmapOptions) -> Callable[[Cells], Prediction]:
    # Natural logs serve for the original's log2: residuals and similarities ignore the factor.
    x = log_normalised(task.reference, 1e6)
    dropout = 1 - np.bincount(x.indices, minlength=x.shape[1]) / x.shape[0]
    usable = np.flatnonzero((dropout > 0) & (dropout < 1))
    if len(usable) < MIN_GENES:
        raise MethodError(f"scmap needs {MIN_GENES} genes that some reference cells lack; there are {len(usable)}")
    level, rate = column_moments(x)[0][usable], np.log2(100 * dropout[usable])
    genes = usable[top_columns(rate - np.polyval(np.polyfit(level, rate, 1), level), options.genes)]
    x = x[:, genes]
    centroids = np.array([np.median(x[task.labels == code].toarray(), axis=0) for code in range(task.n_types)])
    types = np.flatnonzero(centroids.any(axis=1))
    if not len(types):
        raise MethodError("every type's median is zero on the genes that scmap chose")
    centroid_views = _views(centroids[types])

    def predict(cells: Cells) -> Prediction:
        views = _views(log_normalised(cells, 1e6)[:, genes].toarray())
        similarity = np.stack([view @ centroid.T for view, centroid in zip(views, centroid_views, strict=True)])
        calls = similarity.argmax(axis=2)
        majority = np.where(calls[1] == calls[2], calls[1], calls[0])
        agreeing = calls == majority
        strength = np.where(agreeing, similarity.max(axis=2), -1).max(axis=0)
        accepted = (agreeing.sum(axis=0) >= 2) & (strength >= options.threshold) & views[1].any(axis=1)
        return Prediction(np.where(accepted, types[majority], ABSTAIN))

    return predict


def _views(x: np.ndarray) -> list[np.ndarray]:
    """Rows whose products give the cosine, Pearson and Spearman similarities."""
    return [unit_rows(x), unit_rows(x, centre=True), unit_rows(rankdata(x, axis=1).astype(np.float32), centre=True)]
