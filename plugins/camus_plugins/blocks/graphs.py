"""Neighbour graphs and their Leiden clusters."""

import random
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.sparse import csr_array, triu

from camus.compute import nearest, neighbour_average, one_hot, with_values
from camus.data import Neighbourhood

LEIDEN_ITERATIONS = 3
EXACT_CELLS, PIECE_RESOLUTION = 20_000, 10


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
    return partial(_leiden(graph, seed), iterations=LEIDEN_ITERATIONS)


def leiden_neighbourhood(graph: csr_array, seed: int) -> Neighbourhood:
    """A large graph is cut into small pieces once, and rough clusters are made of whole pieces."""
    cluster = _leiden(graph, seed)

    @cache
    def pieces() -> tuple[np.ndarray, Callable[..., np.ndarray]]:
        codes = cluster(PIECE_RESOLUTION, iterations=1)
        members = one_hot(codes, codes.max() + 1)
        return codes, _leiden(csr_array(members.T @ graph @ members), seed, of_pieces=True)

    def rough(resolution: float) -> np.ndarray:
        codes, merged = pieces()
        return np.asarray(merged(resolution, iterations=LEIDEN_ITERATIONS)[codes])

    exact = partial(cluster, iterations=LEIDEN_ITERATIONS)
    return Neighbourhood(graph, exact, rough if graph.shape[0] > EXACT_CELLS else None)


def _leiden(graph: csr_array, seed: int, *, of_pieces: bool = False) -> Callable[..., np.ndarray]:
    import igraph

    edges = triu(graph, k=1, format="coo")
    network = igraph.Graph(n=graph.shape[0], edges=list(zip(edges.row.tolist(), edges.col.tolist(), strict=True)))
    weights, strengths = edges.data.tolist(), graph.sum(axis=1)

    def cluster(resolution: float, iterations: int) -> np.ndarray:
        # Modularity is this objective with each node's strength as its size, which for a piece includes its inside.
        sized = {"objective_function": "CPM", "node_weights": strengths.tolist()} if of_pieces else {}
        settings = {"objective_function": "modularity", "resolution": resolution / (strengths.sum() if sized else 1)}
        igraph.set_random_number_generator(random.Random(seed))
        try:
            found = network.community_leiden(weights=weights, n_iterations=iterations, **settings | sized)
        finally:
            igraph.set_random_number_generator(random)
        codes = np.array(found.membership)
        return np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]

    return cluster
