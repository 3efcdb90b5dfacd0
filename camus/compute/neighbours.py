"""Nearest neighbours: exact for small searches, through an inverted index for large ones."""

from contextlib import AbstractContextManager

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from camus.compute.expression import one_hot

EXACT_PAIRS = 400_000_000
PROBED_LISTS = 12


def nearest(points: np.ndarray, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the indices of its (at most) k nearest points and their Euclidean distances, nearest first."""
    import faiss

    # Zeros up to a multiple of eight dimensions change no distance, and let faiss use whole vector registers.
    padding = (0, 0), (0, -points.shape[1] % 8)
    points, queries = (np.pad(np.ascontiguousarray(x, dtype=np.float32), padding) for x in (points, queries))
    k = min(k, len(points))
    if len(points) * len(queries) <= EXACT_PAIRS or len(points) < 5000:
        squares, indices = faiss.knn(queries, points, k)
    else:
        index = faiss.index_factory(points.shape[1], f"IVF{int(len(points) ** 0.5)},Flat")
        index.cp.max_points_per_centroid = 40
        index.train(points)
        index.add(points)
        index.nprobe = PROBED_LISTS
        squares, indices = index.search(queries, k)
        short = indices[:, -1] < 0  # the probed lists held fewer than k points
        if short.any():
            squares[short], indices[short] = faiss.knn(queries[short], points, k)
    return indices, np.sqrt(np.maximum(squares, 0))


def threads_limited(threads: int) -> AbstractContextManager[object]:
    """Only loaded libraries can be limited, and faiss and scipy each bring their own."""
    import faiss  # noqa: F401
    import scipy.linalg  # noqa: F401

    return threadpool_limits(threads)


def neighbour_average(indices: np.ndarray, n_points: int) -> csr_array:
    """The queries by points matrix that averages over each query's neighbours."""
    n_queries, k = indices.shape
    weights = np.full(indices.size, 1 / k, dtype=np.float32)
    return csr_array((weights, indices.flatten(), np.arange(n_queries + 1) * k), shape=(n_queries, n_points))


def neighbour_votes(points: np.ndarray, labels: np.ndarray, queries: np.ndarray, k: int) -> np.ndarray:
    """Queries by labels: each label's share of the k nearest points."""
    voters = neighbour_average(nearest(points, queries, k)[0], len(points))
    return np.asarray((voters @ one_hot(labels, int(labels.max()) + 1)).toarray())
