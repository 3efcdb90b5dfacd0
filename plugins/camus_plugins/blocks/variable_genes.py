"""Variable genes."""

import numpy as np
from scipy.sparse import csr_array

from camus.compute import column_moments, log_values, top_columns, totals, with_values
from camus.data import Cells, step

MEAN_BINS = 20


@step
def dispersed_genes(cells: Cells, n_genes: int, total: float = 1e4) -> np.ndarray:
    """The genes most dispersed for their mean (scanpy's "seurat" flavour), in column order; all when few."""
    if cells.n_genes <= n_genes:
        return np.arange(cells.n_genes)
    mean, variance = column_moments(cells.x, total / np.maximum(totals(cells), 1e-12))
    varies = (mean > 0) & (variance > 0)
    if varies.sum() <= n_genes:
        return np.flatnonzero(varies) if varies.any() else np.arange(n_genes)
    level = np.log1p(mean)
    bins = np.digitize(level, np.linspace(level.min(), level.max(), MEAN_BINS + 1)[1:-1], right=True)[varies]
    dispersion = np.log(variance[varies] / mean[varies])
    sizes = np.bincount(bins)
    centre = np.bincount(bins, dispersion) / np.maximum(sizes, 1)
    spread = np.sqrt(np.bincount(bins, (dispersion - centre[bins]) ** 2) / np.maximum(sizes - 1, 1))
    # A gene alone in its bin scores 1, as in scanpy.
    score = np.where(sizes[bins] > 1, (dispersion - centre[bins]) / np.maximum(spread[bins], 1e-12), 1)
    return np.sort(np.flatnonzero(varies)[top_columns(score, n_genes)])


def dispersed_log_values(cells: Cells, n_genes: int, total: float = 1e4) -> csr_array:
    """Log-normalised values of the most dispersed genes, without normalising all the others."""
    return log_values(cells, dispersed_genes(cells, n_genes, total), total)


@step
def stabilised_genes(cells: Cells, n_genes: int) -> np.ndarray:
    """The genes of highest variance after standardising by a mean-variance trend (Seurat's "vst"); all when few."""
    mean, variance = column_moments(cells.x)
    varies = np.flatnonzero(variance > 0)
    if len(varies) <= max(n_genes, 100):
        return varies
    sd = np.ones(cells.n_genes)
    sd[varies] = np.sqrt(10 ** _trend(np.log10(mean[varies]), np.log10(variance[varies])))
    ceiling = (mean + sd * np.sqrt(len(cells))).astype(np.float32)
    capped = ceiling[cells.x.indices]
    capped_mean, capped_variance = column_moments(with_values(cells.x, np.minimum(cells.x.data, capped, out=capped)))
    spread = (capped_variance + (capped_mean - mean) ** 2 * len(cells) / (len(cells) - 1)) / sd**2
    return np.sort(top_columns(spread, n_genes))


def _trend(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    from skmisc.loess import loess

    # In sparse data thousands of genes share a mean. R's loess only warns of that; this one needs the ties broken.
    fit = loess(x + np.random.default_rng(0).normal(0, 1e-4, len(x)), y, span=0.3, degree=2, trace_hat="approximate")
    fit.fit()
    return np.asarray(fit.outputs.fitted_values)
