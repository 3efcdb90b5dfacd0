"""Seurat's canonical correlation: singular vectors of the cells by cells product, which is never formed."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import cholesky, eigh
from scipy.sparse import csr_array

from camus.compute import blocks, column_moments, unit_rows

CAP = 10


def canonical_vectors(reference: csr_array, query: csr_array, n_components: int) -> tuple[np.ndarray, np.ndarray]:
    """Each side's cells by components, from log values on the same genes. Each side is scaled on its own."""
    first, second = _standardised(reference), _standardised(query)
    n_components = max(1, min(n_components, min(*reference.shape, query.shape[0]) - 1))
    grams = [np.asarray(sum(block.T @ block for block in side())) for side in (first, second)]
    towards = cross_directions(grams[0], grams[1], n_components)
    left, right = (np.vstack([block @ d for block in side()]) for side, d in zip((first, second), towards, strict=True))
    return left, right


def cross_directions(first: np.ndarray, second: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """From the Gram matrices of A and B: the maps a and b for which A a and B b are the singular vectors of A B'."""
    # Rounding can leave a Gram matrix of few cells slightly indefinite, by a share of its largest eigenvalue.
    jitter = 1e-6 * np.linalg.norm(second) + 1e-12
    root = cholesky(second.astype(np.float64) + jitter * np.eye(len(second)), lower=True).astype(first.dtype)
    values, vectors = eigh(root.T @ first @ root, subset_by_index=(max(len(root) - k, 0), len(root) - 1))
    singular = np.sqrt(np.maximum(values[::-1], 1e-12))
    for_first = root @ vectors[:, ::-1] / singular
    return for_first, first @ for_first / singular


def _standardised(x: csr_array) -> Callable[[], Iterator[np.ndarray]]:
    """Dense blocks in which each gene is z-scored and capped, and then each cell is."""
    mean, variance = (moment.astype(np.float32) for moment in column_moments(x))
    sd = np.sqrt(np.where(variance > 1e-12, variance, 1))

    def each_block() -> Iterator[np.ndarray]:
        for rows in blocks(x.shape[0], 2048):
            yield unit_rows(np.minimum((x[rows].toarray() - mean) / sd, CAP), centre=True)

    return each_block
