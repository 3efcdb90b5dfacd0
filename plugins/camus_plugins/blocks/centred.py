"""Principal components and least squares on sparse matrices whose centring is folded into the products."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lu, solve
from scipy.sparse import csr_array

from camus.compute import blocks, column_moments, with_values

POWER_ITERATIONS = 7
# Relative to a feature's sum of squares. It changes a well-posed fit little, and settles one with too few cells.
RIDGE = 1e-3


@dataclass(frozen=True, eq=False)
class Centred:
    """Stands for the dense matrix `x - centre`."""

    x: csr_array
    centre: np.ndarray

    @classmethod
    def scaled(cls, x: csr_array, variances: np.ndarray | float = 1.0) -> Self:
        """Each column with mean 0 and the given variance. Constant columns become zeros."""
        mean, variance = column_moments(x)
        factors = np.where(variance > 1e-12, np.sqrt(variances / np.maximum(variance, 1e-12)), 0).astype(np.float32)
        return cls(with_values(x, x.data * factors[x.indices]), (mean * factors).astype(np.float32))

    def __matmul__(self, other: np.ndarray) -> np.ndarray:
        return np.asarray(self.x @ other - self.centre @ other)

    def columns(self, chosen: np.ndarray) -> "Centred":
        return Centred(self.x[:, chosen], self.centre[chosen])

    def transposed_product(self, other: np.ndarray) -> np.ndarray:
        return np.asarray(self.x.T @ other - np.outer(self.centre, other.sum(axis=0)))

    def least_squares(self, targets: np.ndarray) -> np.ndarray:
        """Columns by targets coefficients."""
        pieces = (self.x[rows].toarray() - self.centre for rows in blocks(self.x.shape[0], 2048))
        gram = np.asarray(sum(piece.T @ piece for piece in pieces), dtype=np.float64)
        gram[np.diag_indices_from(gram)] += RIDGE * self.x.shape[0]
        return np.asarray(solve(gram, self.transposed_product(targets), assume_a="pos"), dtype=np.float32)


def principal_directions(sets: Sequence[Centred], k: int, seed: int) -> np.ndarray:
    """Columns by (at most) k loadings of the sets stacked, by subspace iteration."""
    n_columns, n_rows = len(sets[0].centre), sum(part.x.shape[0] for part in sets)
    basis = np.random.default_rng(seed).standard_normal((n_columns, min(k + 10, n_columns)), dtype=np.float32)
    for _ in range(POWER_ITERATIONS):
        basis = lu(sum(part.transposed_product(part @ basis) for part in sets), permute_l=True)[0]
    basis = np.linalg.qr(basis)[0]
    scatter = np.asarray(sum(scores.T @ scores for scores in (part @ basis for part in sets)))
    return np.asarray(basis @ np.linalg.eigh(scatter)[1][:, ::-1][:, : max(1, min(k, n_rows - 1))])
