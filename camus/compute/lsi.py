"""Latent semantic indexing of cells by peaks counts, which are never binarised."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from camus.compute.expression import blocks, row_sums, scale_rows, unit_rows, with_values
from camus.data import Cells, step

# Power iterations are rationed to about this many values read. Deep data has a clear spectrum and needs few.
ITERATED_VALUES = 200_000_000


def inverse_frequencies(x: csr_array) -> np.ndarray:
    totals = x.T @ np.ones(x.shape[0], dtype=np.float32)
    return np.asarray(np.where(totals > 0, x.shape[0] / np.maximum(totals, 1e-12), 0), dtype=np.float32)


def log_tfidf(x: csr_array, idf: np.ndarray, *, rescale: bool = False) -> csr_array:
    """Signac's log(1 + 10,000 TF-IDF). With `rescale`, GLUE's: each cell's TF-IDF first sums to 1."""
    scaled = scale_rows(x, 1e4, x @ idf if rescale else row_sums(x))
    values = scaled.data
    for part in blocks(x.nnz, 2**22):  # in pieces, since the gathered weights are as large as the matrix
        values[part] *= idf[x.indices[part]]
    return with_values(x, np.log1p(values, out=values))


def leading_singular(x: csr_array, k: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows by k vectors, singular values, and columns by k vectors of an uncentred matrix."""
    from sklearn.utils.extmath import randomized_svd

    k, iterations = max(1, min(k, min(x.shape) - 1)), int(np.clip(ITERATED_VALUES // max(x.nnz, 1), 2, 15))
    left, values, right = randomized_svd(x, k, n_iter=iterations, power_iteration_normalizer="LU", random_state=seed)
    return left, values, np.ascontiguousarray(right.T)


@step
def lsi(peaks: Cells, n_components: int = 50, flavour: Literal["signac", "glue"] = "signac") -> np.ndarray:
    """Cells by components, the first following depth. Signac z-scores each component; GLUE, each cell."""
    x = log_tfidf(peaks.x, inverse_frequencies(peaks.x), rescale=flavour == "glue")
    left = leading_singular(x, n_components)[0]
    if flavour == "glue":
        return np.asarray(unit_rows(left, centre=True) * np.sqrt(max(left.shape[1] - 1, 1)), dtype=np.float32)
    return np.asarray((left - left.mean(axis=0)) / np.maximum(left.std(axis=0), 1e-12), dtype=np.float32)
