"""Integrative non-negative matrix factorisation, by alternating least squares."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

DESCENTS = 25
TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Factors:
    """Set i is about `cells[i] @ (shared + own[i])`, with `shared` taken as zero on the features of one set only."""

    cells: list[np.ndarray]
    shared: np.ndarray
    own: list[np.ndarray]


def factorise(sets: Sequence[csr_array], n_shared: int, k: int, penalty: float, sweeps: int, seed: int) -> Factors:
    """Minimise the squared error plus `penalty` times the squares of `cells[i] @ own[i]`.

    The first `n_shared` columns of all sets are the same features. Any further ones are UINMF's unshared features.
    """
    rng = np.random.default_rng(seed)
    shared = 2 * rng.random((k, n_shared), dtype=np.float32)
    own = [2 * rng.random((k, x.shape[1]), dtype=np.float32) for x in sets]
    cells = [np.zeros((k, x.shape[0]), dtype=np.float32) for x in sets]
    for _ in range(sweeps):
        grams, unexplained = [], []
        for x, h, v in zip(sets, cells, own, strict=True):
            w = np.pad(shared, ((0, 0), (0, x.shape[1] - n_shared)))
            descend(h, (w + v) @ (w + v).T + penalty * v @ v.T, (x @ (w + v).T).T)
            gram, product = h @ h.T, (x.T @ h.T).T
            descend(v, (1 + penalty) * gram, product - gram @ w)
            grams.append(gram)
            unexplained.append((product - gram @ v)[:, :n_shared])
        descend(shared, np.sum(grams, axis=0), np.sum(unexplained, axis=0))
    return Factors([h.T for h in cells], shared, own)


def descend(solution: np.ndarray, gram: np.ndarray, product: np.ndarray) -> None:
    """Non-negative least squares in place, from A'A and A'B: coordinate descent on all columns at once."""
    scale = np.maximum(np.diag(gram), 1e-12)[:, None]
    gram, product = gram / scale, np.ascontiguousarray(product / scale)
    for _ in range(DESCENTS):
        before = solution.copy()
        for row, weights, target in zip(solution, gram, product, strict=True):
            np.maximum(row + target - weights @ solution, 0, out=row)
        if np.linalg.norm(solution - before) <= TOLERANCE * np.linalg.norm(solution):
            break
