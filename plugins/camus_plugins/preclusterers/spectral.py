"""SnapATAC2's recipe for chromatin, on sparse blocks, faiss and igraph."""

import numpy as np
from scipy.sparse import csr_array

from camus.compute import (
    detections,
    leading_singular,
    nearest,
    neighbour_average,
    scale_columns_in_place,
    scale_rows,
    with_values,
)
from camus.data import Cells, Neighbourhood
from camus_plugins.blocks.batches import without_batches
from camus_plugins.blocks.graphs import leiden_neighbourhood

FEATURES = 250_000
TRIMMED = 0.005
COMPONENTS = 30
NEIGHBOURS = 50


def neighbourhood(cells: Cells, seed: int) -> Neighbourhood:
    points = without_batches(embedding(cells.measured.x, seed), cells.batch, seed)
    directed = neighbour_average(nearest(points, points, NEIGHBOURS + 1)[0][:, 1:], len(points))
    graph = csr_array((directed + directed.T > 0).astype(np.float32))
    return leiden_neighbourhood(graph, seed)


def embedding(x: csr_array, seed: int) -> np.ndarray:
    """The leading eigenvectors of the cells' normalised cosine graph, which is never formed."""
    weights = _feature_weights(x)
    lengths = np.sqrt(with_values(x, x.data**2) @ weights**2) + np.float32(1e-12)
    degrees = (x @ (weights**2 * (x.T @ (1 / lengths)))) / lengths - 1
    # A cell that shares nothing with any other would get an eigenvector of its own.
    degrees = np.maximum(degrees, max(np.quantile(degrees, 0.01), 1e-3))
    scaled = scale_columns_in_place(scale_rows(x, sums=lengths * np.sqrt(degrees)), weights)
    vectors, singular, _ = leading_singular(scaled, COMPONENTS, seed)
    # Those are the vectors of the graph with its self-loops; without them, each eigenvalue is lower by this much.
    values = singular**2 - (vectors**2).T @ (1 / degrees)
    return np.asarray(vectors * np.sqrt(np.maximum(values, 0)))


def _feature_weights(x: csr_array) -> np.ndarray:
    """Inverse document frequency, and 0 for the features that are not selected."""
    n_cells = x.shape[0]
    totals, found = x.T @ np.ones(n_cells, np.float32), detections(x)
    ranked = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    trimmed = int(TRIMMED * len(ranked))
    selected = ranked[trimmed : len(ranked) - trimmed][:FEATURES]
    weights = np.zeros(x.shape[1], np.float32)
    weights[selected] = np.log(n_cells / np.clip(found[selected], 1, n_cells - 1))
    return weights
