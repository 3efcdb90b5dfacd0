"""Latent semantic indexing of cells by peaks counts, which are never binarised."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array, eye_array

from camus.compute.expression import row_sums, scale_columns_in_place, scale_rows, unit_rows
from camus.data import Cells, step

# Power iterations are rationed to about this many values read. Deep data has a clear spectrum and needs few.
ITERATED_VALUES = 200_000_000


def inverse_frequencies(x: csr_array) -> np.ndarray:
    """The number of cells over each feature's total; 0 for a feature without counts."""
    totals = x.T @ np.ones(x.shape[0], dtype=np.float32)
    return np.asarray(np.where(totals > 0, x.shape[0] / np.maximum(totals, 1e-12), 0), dtype=np.float32)


def log_tfidf(x: csr_array, idf: np.ndarray, *, rescale: bool = False) -> csr_array:
    """Signac's log(1 + 10,000 TF-IDF). With `rescale`, GLUE's: each cell's TF-IDF first sums to 1."""
    scaled = scale_columns_in_place(scale_rows(x, 1e4, x @ idf if rescale else row_sums(x)), idf)
    np.log1p(scaled.data, out=scaled.data)
    return scaled


def leading_singular(
    x: csr_array, k: int, seed: int = 0, mixing: csr_array | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows by k vectors, singular values, and columns by k vectors of `x`, or of `mixing @ x`, which is not formed.

    This is a randomised SVD, uncentred. Only the side of the rows is orthogonalised, since peaks are many.
    """
    k = max(1, min(k, min(x.shape) - 1))
    mixing = eye_array(x.shape[0], dtype=np.float32, format="csr") if mixing is None else mixing
    basis = np.random.default_rng(seed).standard_normal((mixing.shape[0], min(k + 14, *x.shape)), dtype=np.float32)
    for _ in range(int(np.clip(ITERATED_VALUES // max(x.nnz, 1), 2, 15))):
        basis = np.linalg.qr(mixing @ (x @ (x.T @ (mixing.T @ basis))))[0].astype(np.float32)
    right = x.T @ (mixing.T @ basis)
    squares, rotation = np.linalg.eigh(right.T.astype(np.float64) @ right)
    values, rotation = np.sqrt(np.maximum(squares[::-1][:k], 1e-12)), rotation[:, ::-1][:, :k].astype(np.float32)
    return basis @ rotation, values.astype(np.float32), right @ rotation / values.astype(np.float32)


@step
def lsi(peaks: Cells, n_components: int = 50, flavour: Literal["signac", "glue"] = "signac") -> np.ndarray:
    """Cells by components, the first following depth. Signac z-scores each component; GLUE, each cell."""
    x = log_tfidf(peaks.x, inverse_frequencies(peaks.x), rescale=flavour == "glue")
    left = leading_singular(x, n_components)[0]
    if flavour == "glue":
        return np.asarray(unit_rows(left, centre=True) * np.sqrt(max(left.shape[1] - 1, 1)), dtype=np.float32)
    return np.asarray((left - left.mean(axis=0)) / np.maximum(left.std(axis=0), 1e-12), dtype=np.float32)
