"""scmap-cluster: the nearest median centroid, accepted when two of three similarities agree."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from camus.compute import (
    column_moments,
    detections,
    log_values,
    normalised,
    row_sums,
    top_columns,
    unit_rows,
    with_values,
)
from camus.data import ABSTAIN, Cells, Prediction, Task
from camus.errors import MethodError
from camus_plugins.catalogue.options import ScmapOptions

MIN_GENES = 10


def fit(task: Task, options: ScmapOptions) -> Callable[[Cells], Prediction]:
    # Natural logs serve for the original's log2: residuals and similarities ignore the factor.
    x = normalised(task.reference, 1e6).log1p()
    dropout = 1 - detections(x) / x.shape[0]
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
    centroids = csr_array(centroids[types])

    def predict(cells: Cells) -> Prediction:
        similarity = _similarities(log_values(cells, genes, 1e6), centroids)
        calls = similarity.argmax(axis=2)
        majority = np.where(calls[1] == calls[2], calls[1], calls[0])
        agreeing = calls == majority
        strength = np.where(agreeing, similarity.max(axis=2), -1).max(axis=0)
        accepted = (agreeing.sum(axis=0) >= 2) & (strength >= options.threshold) & similarity[1].any(axis=1)
        return Prediction(np.where(accepted, types[majority], ABSTAIN))

    return predict


def _similarities(x: csr_array, centroids: csr_array) -> np.ndarray:
    """Cosine, Pearson and Spearman, each cells by centroids. The cells stay sparse."""
    found = []
    for rows, others, centre in ((x, centroids, False), (x, centroids, True), (_ranks(x), _ranks(centroids), True)):
        rows = with_values(rows, rows.data.astype(np.float64))
        squares = row_sums(with_values(rows, rows.data**2)) - centre * row_sums(rows) ** 2 / x.shape[1]
        lengths = np.sqrt(np.where(squares > 1e-9, squares, np.inf))
        found.append(rows @ unit_rows(others.toarray(), centre=centre).T / lengths[:, None])
    return np.stack(found)


def _ranks(x: csr_array) -> csr_array:
    """Ranks within rows, ties averaged, less the rank that the row's zeros share."""
    sizes = np.diff(x.indptr)
    rows = np.repeat(np.arange(len(sizes)), sizes)
    # The bits of positive floats sort as the floats do, so one sort orders the rows and the values within them.
    _, places, ties = np.unique(rows << 32 | x.data.view(np.int32), return_inverse=True, return_counts=True)
    among_values = (np.cumsum(ties) - (ties - 1) / 2)[places] - x.indptr[rows]
    return with_values(x, among_values + (x.shape[1] - sizes[rows] - 1) / 2)
