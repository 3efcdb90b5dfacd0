"""Neighbour graphs and their Leiden clusters."""

import random
from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, triu

from camus.compute import nearest, neighbour_average, with_values

LEIDEN_ITERATIONS = 3


def fuzzy_graph(points: np.ndarray, k: int) -> csr_array:
    """UMAP's symmetric weights over each point's k nearest, itself counted, as `scanpy.pp.neighbors` gives."""
    indices, distances = nearest(points, points, k)
    k = indices.shape[1]
    others = indices != np.arange(len(points))[:, None]
    others[others.all(axis=1), -1] = False  # among duplicates, a point need not find itself
    indices, distances = (found[others].reshape(len(points), k - 1) for found in (indices, distances))
    closest = np.where(distances > 0, distances, distances.max(axis=1, keepdims=True)).min(axis=1, keepdims=True)
    beyond = np.maximum(distances - closest, 0)
    width = np.maximum(bandwidths(beyond, np.log2(k)), 1e-3 * distances.mean(axis=1, keepdims=True) + 1e-12)
    directed = with_values(neighbour_average(indices, len(points)), np.exp(-beyond / width).ravel())
    directed.sort_indices()
    return csr_array(directed + directed.T - directed * directed.T)


def bandwidths(distances: np.ndarray, target: float) -> np.ndarray:
    """Bisect, on a log scale, for the widths at which each row's weights sum to `target`."""
    width = distances.max(axis=1, keepdims=True) + np.float32(1e-12)
    for halving in range(20):
        too_wide = np.exp(-distances / width).sum(axis=1, keepdims=True) > target
        width *= np.exp(np.where(too_wide, -6, 6).astype(np.float32) / 2**halving)
    return width


def leiden(graph: csr_array, seed: int) -> Callable[[float], np.ndarray]:
    """A function from a resolution to the graph's clusters, numbered from the largest."""
    import igraph

    edges = triu(graph, k=1, format="coo")
    network = igraph.Graph(n=graph.shape[0], edges=list(zip(edges.row.tolist(), edges.col.tolist(), strict=True)))
    weights = edges.data.tolist()

    def cluster(resolution: float) -> np.ndarray:
        igraph.set_random_number_generator(random.Random(seed))
        try:
            found = network.community_leiden("modularity", weights, resolution, n_iterations=LEIDEN_ITERATIONS)
        finally:
            igraph.set_random_number_generator(random)
        codes = np.array(found.membership)
        return np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]

    return cluster
