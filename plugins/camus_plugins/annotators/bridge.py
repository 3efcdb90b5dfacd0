"""Seurat's bridge integration: both sides are written as combinations of cells that have both assays."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from camus.compute import (
    fit_components,
    in_blocks,
    inverse_frequencies,
    leading_singular,
    log_tfidf,
    log_values,
    nearest,
    neighbour_average,
    one_hot,
    unit_rows,
    with_values,
)
from camus.data import Prediction, Task
from camus_plugins.blocks.anchors import Anchors, carried, find_anchors, transfer_labels
from camus_plugins.blocks.variable_genes import stabilised_genes
from camus_plugins.catalogue.options import BridgeOptions

NEIGHBOURS = 20
K_WEIGHT = 50


def transfer(task: Task, options: BridgeOptions) -> Prediction:
    assert task.bridge
    paired, genes = task.bridge.query, stabilised_genes(task.bridge.reference, options.genes)
    x = log_values(task.bridge.reference, genes)
    components = fit_components(x, options.dimensions, seed=task.seed)
    reference, projected = components.project(x), components.project(log_values(paired, genes))
    to_bridge, bridge_rna = _corrected(reference, projected)

    graph = neighbour_average(nearest(bridge_rna, bridge_rna, NEIGHBOURS)[0], len(paired))
    atoms = _laplacian_vectors(graph, options.dimensions, task.seed)
    idf = inverse_frequencies(paired.measured.x)
    peaks = log_tfidf(paired.measured.x, idf)
    _, singular, loadings = leading_singular(peaks, options.dimensions, task.seed, mixing=graph.T.tocsr())
    loadings = (loadings / np.maximum(singular, 1e-12))[:, 1:]  # the first component is depth
    bridge_peaks = peaks @ loadings
    query = in_blocks(task.query.measured, lambda block: log_tfidf(block.x, idf) @ loadings)
    to_query, corrected = _corrected(bridge_peaks, query)

    codes = (
        unit_rows(points @ np.linalg.lstsq(dictionary, atoms, rcond=None)[0])
        for points, dictionary in ((reference, bridge_rna), (corrected, bridge_peaks))
    )
    reference_codes, query_codes = codes
    anchors = find_anchors(reference_codes, query_codes, options.k_anchor, options.k_score)
    direct = transfer_labels(anchors, task.labels, task.n_types, query_codes, K_WEIGHT)
    on_bridge = carried(
        to_bridge, one_hot(task.labels[to_bridge.reference], task.n_types).toarray(), projected, K_WEIGHT
    )
    return Prediction.from_probabilities(
        (direct + carried(to_query, on_bridge[to_query.reference], query, K_WEIGHT)) / 2
    )


def _corrected(target: np.ndarray, points: np.ndarray) -> tuple[Anchors, np.ndarray]:
    """The points' anchors to the target, and the points moved by the differences across those."""
    anchors = find_anchors(unit_rows(target), unit_rows(points), 5, 30)
    return anchors, points + carried(anchors, target[anchors.reference] - points[anchors.query], points, K_WEIGHT)


def _laplacian_vectors(graph: csr_array, n_vectors: int, seed: int) -> np.ndarray:
    """The smoothest eigenvectors of the normalised Laplacian of the shared-neighbour graph."""
    shared = csr_array(graph @ graph.T) * np.diff(graph.indptr)[0]
    jaccard = with_values(shared, shared.data / (2 - shared.data))
    scaling = diags_array(jaccard.sum(axis=1) ** -0.5)
    # Jaccard similarity is positive semi-definite, so its singular vectors are its leading eigenvectors.
    return leading_singular(csr_array(scaling @ jaccard @ scaling), n_vectors, seed)[0]
