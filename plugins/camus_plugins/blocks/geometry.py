"""What the methods that match shapes start from: each side in a space of its own, and distances along its graph."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from camus.compute import fit_components, lsi, nearest, neighbour_average, row_sums, with_values
from camus.data import Cells, Task, step
from camus_plugins.blocks.variable_genes import dispersed_log_values

DIMENSIONS = 50
VARIABLE_GENES = 2000


def geometry_inputs(task: Task) -> tuple[np.ndarray, np.ndarray]:
    """The reference's principal components on all of its own genes, and the query's LSI. No feature is shared."""
    sides = task.unmerged()
    return own_space(sides.reference), own_space(task.query if task.query.peaks is not None else sides.query)


def own_space(cells: Cells) -> np.ndarray:
    """GLUE's LSI of the peaks if there are any, else the principal components of variable genes."""
    return expression_components(cells) if cells.peaks is None else lsi(cells.peaks, DIMENSIONS, "glue")


@step
def expression_components(cells: Cells, n_components: int = DIMENSIONS) -> np.ndarray:
    """Of the log values of variable genes, z-scored, after each cell is scaled to the median total."""
    x = dispersed_log_values(cells, VARIABLE_GENES, typical_total(cells))
    return fit_components(x, n_components).project(x)


def typical_total(cells: Cells) -> float:
    return max(float(np.median(row_sums(cells.x))), 1)


def nearest_others(points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's (at most) k nearest other points, and their distances."""
    indices, distances = nearest(points, points, k + 1)
    others = indices != np.arange(len(points))[:, None]
    others[others.all(axis=1), -1] = False  # among duplicates, a point need not find itself
    return indices[others].reshape(len(points), -1), distances[others].reshape(len(points), -1)


def distance_graph(points: np.ndarray, k: int) -> csr_array:
    """Symmetric Euclidean distances between each point and its k nearest others."""
    indices, distances = nearest_others(points, k)
    # A stored zero would be lost, and with it the edge between two duplicates.
    directed = with_values(neighbour_average(indices, len(points)), np.maximum(distances, 1e-6).ravel())
    directed.sort_indices()
    return csr_array(directed.maximum(directed.T))


def geodesics(graph: csr_array, *, unreachable: float = 1.0) -> np.ndarray:
    """Shortest paths between all points of a symmetric graph. Without a path: `unreachable` times the longest."""
    lengths = shortest_path(graph, method="D").astype(np.float32)
    reached = np.isfinite(lengths)
    return np.where(reached, lengths, unreachable * lengths.max(initial=0, where=reached))
