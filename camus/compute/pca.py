"""Principal components of z-scored, capped genes. The matrix stays sparse: centring is folded into the products."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import ssymv, ssyrk
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, eigsh

from camus.compute.expression import blocks, column_moments, with_values
from camus.data.cells import row_block

MAX_FITTED_CELLS = 20_000
# Below this density for each gene, products with the cells are quicker than forming genes by genes.
SPARSE_BELOW = 3e-5


@dataclass(frozen=True, eq=False)
class Components:
    """A fitted PCA. `loadings` is genes by components."""

    sd: np.ndarray
    ceiling: np.ndarray
    centre: np.ndarray
    loadings: np.ndarray

    def project(self, x: csr_array) -> np.ndarray:
        """Place cells, scaled with the means and deviations of the fitted ones, on the components."""
        return np.asarray(_capped(x, self.sd, self.ceiling) @ self.loadings - self.centre @ self.loadings)


def fit_components(x: csr_array, n_components: int, *, cap: float = 10.0, seed: int = 0) -> Components:
    """PCA of `x` with each gene z-scored and capped above. Large inputs are fitted on a random sample of cells."""
    rng = np.random.default_rng(seed)
    mean, variance = column_moments(x)
    sd = np.sqrt(np.where(variance > 1e-12, variance, 1)).astype(np.float32)
    ceiling = (cap + mean / sd).astype(np.float32)
    if x.shape[0] > MAX_FITTED_CELLS:
        x = x[np.sort(rng.choice(x.shape[0], MAX_FITTED_CELLS, replace=False))]
    scaled = _capped(x, sd, ceiling)
    centre = column_moments(scaled)[0].astype(np.float32)
    n_cells, n_genes = x.shape
    n_components = max(1, min(n_components, n_cells - 1, n_genes - 1))
    if n_cells < n_genes:
        dense = scaled.toarray() - centre
        loadings = dense.T @ _leading_vectors(dense @ dense.T, n_components, rng)
        loadings /= np.maximum(np.linalg.norm(loadings, axis=0), 1e-12)
    elif 0 < scaled.nnz < SPARSE_BELOW * n_cells * n_genes**2 and n_genes > 4 * n_components:

        def product(vector: np.ndarray) -> np.ndarray:
            return np.asarray(scaled.T @ (scaled @ vector - centre @ vector))

        loadings = _lanczos(product, n_genes, n_components, rng)
    else:
        scatter = np.zeros((n_genes, n_genes), dtype=np.float32, order="F")
        for rows in blocks(n_cells, 1024):
            dense = row_block(scaled, rows).toarray()
            dense -= centre
            scatter = ssyrk(1, dense.T, beta=1, c=scatter, lower=True, overwrite_c=True)
        loadings = _leading_vectors(scatter, n_components, rng)
    return Components(sd, ceiling, centre, np.ascontiguousarray(loadings, dtype=np.float32))


def _capped(x: csr_array, sd: np.ndarray, ceiling: np.ndarray) -> csr_array:
    return with_values(x, np.minimum(x.data / sd[x.indices], ceiling[x.indices]))


def _leading_vectors(symmetric: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Only the lower triangle is read."""
    if len(symmetric) <= max(400, 4 * k) or not symmetric.any():
        return np.asarray(np.linalg.eigh(symmetric, UPLO="L")[1][:, ::-1][:, :k])
    symmetric = np.asfortranarray(symmetric, dtype=np.float32)
    return _lanczos(lambda vector: ssymv(1, symmetric, vector, lower=True), len(symmetric), k, rng)


def _lanczos(product: Callable[[np.ndarray], np.ndarray], size: int, k: int, rng: np.random.Generator) -> np.ndarray:
    operator, start = LinearOperator((size, size), product, dtype=np.float32), rng.standard_normal(size)
    return np.asarray(eigsh(operator, k, which="LA", v0=start.astype(np.float32), tol=1e-4)[1][:, ::-1])
