"""How well each query cell matches each reference type: where profile-match starts, and evidence for the scorer."""

import numpy as np
from scipy.sparse import csr_array

from camus.compute import (
    Profiles,
    adapted_correlation,
    fit_components,
    log_values,
    nearest,
    neighbour_average,
    totals,
    unit_rows,
)
from camus.data import Cells, Task, step
from camus_plugins.blocks.variable_genes import dispersed_log_values

MARKERS_PER_PAIR = 20
SMALL_PANEL = 500
NEIGHBOURS = 7
SAMPLED_CELLS = 3000


@step
def type_profiles(task: Task) -> Profiles:
    return Profiles.of(task.reference, task.labels)


@step
def marker_genes(task: Task) -> np.ndarray:
    return type_profiles(task).pairwise_markers(SMALL_PANEL if task.query.n_genes <= SMALL_PANEL else MARKERS_PER_PAIR)


@step
def typical_depth(cells: Cells) -> float:
    """The total to normalise to. Scaling a hundred counts up to 10,000 would leave little but which genes are zero."""
    sums = totals(cells)
    return min(float(np.median(sums[sums > 0])), 1e4) if cells.kind == "counts" and sums.any() else 1e4


@step
def expression_neighbours(cells: Cells) -> csr_array:
    """The matrix that averages over each cell and its nearest, whatever the reference."""
    x = dispersed_log_values(cells, 2000, typical_depth(cells))
    points = unit_rows(fit_components(x, 30).project(x))
    k = min(NEIGHBOURS, len(cells) // 8 + 1)  # in a tiny query, the nearest seven are of other types
    return neighbour_average(nearest(points, points, k)[0], len(cells))


@step
def type_correlation(task: Task) -> np.ndarray:
    """Query cells by types. Genes count for more if they are steady within types and follow the query's structure."""
    genes, profiles = marker_genes(task), type_profiles(task)
    x = log_values(task.query, genes)
    rows = np.sort(np.random.default_rng(0).permutation(len(task.query))[:SAMPLED_CELLS])
    smoothed = expression_neighbours(task.unmerged().query)[rows] @ x
    structure = smoothed.toarray().std(axis=0) / (x[rows].toarray().std(axis=0) + 0.1)
    # The floor keeps the markers of a query's only type, which follow no structure.
    return adapted_correlation(x, profiles.means[:, genes], np.maximum(structure, 0.4) / np.sqrt(profiles.noise[genes]))


def smoothed(scores: np.ndarray, task: Task, share: float) -> np.ndarray:
    """Blend each query cell's scores with those of the cells most like it."""
    return np.asarray((1 - share) * scores + share * (expression_neighbours(task.unmerged().query) @ scores))
