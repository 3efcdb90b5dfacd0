"""LIGER and UINMF: non-negative factors that two data sets share, beside a part that is each one's own."""

import warnings

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import ndtri

from camus.compute import column_moments, row_sums, scale_rows, top_columns, with_values
from camus.data import Cells, Embedding, Task
from camus.errors import MethodWarning
from camus_plugins.annotators.liger.factors import factorise
from camus_plugins.annotators.liger.quantiles import align_quantiles
from camus_plugins.blocks.variable_genes import stabilised_genes
from camus_plugins.catalogue.integration import LigerOptions, UinmfOptions

MIN_GENES = 200


def embed(task: Task, options: LigerOptions) -> Embedding:
    genes = np.union1d(*(_variable_genes(side, options.excess) for side in (task.reference, task.query)))
    return _aligned([_scaled(side, genes) for side in (task.reference, task.query)], len(genes), options, task.seed)


def embed_with_unshared(task: Task, options: UinmfOptions) -> Embedding:
    genes = _variable_genes(task.reference, options.excess)
    sides = zip((task.reference, task.query), _unshared(task, options.unshared), strict=True)
    sets = [csr_array(hstack([_scaled(side, genes), own], format="csr")) for side, own in sides]
    if all(x.shape[1] == len(genes) for x in sets):
        warnings.warn("every variable feature is shared, so this is LIGER's model", MethodWarning, stacklevel=2)
    return _aligned(sets, len(genes), options, task.seed)


def _aligned(sets: list[csr_array], n_shared: int, options: LigerOptions, seed: int) -> Embedding:
    loadings = factorise(sets, n_shared, options.factors, options.penalty, options.sweeps, seed).cells
    return Embedding(*align_quantiles(*loadings))


def _unshared(task: Task, n_features: int) -> list[csr_array]:
    """Of each side: the query's variable peaks or, without peaks, the variable genes that the other side lacks."""
    if (peaks := task.query.peaks) is not None:
        return [_scaled(task.reference, np.arange(0)), _scaled(peaks, stabilised_genes(peaks, n_features))]
    whole = task.unmerged()
    sides = zip((whole.reference, whole.query), whole.links.nonzero(), strict=True)
    return [_scaled(side, np.setdiff1d(stabilised_genes(side, n_features), shared)) for side, shared in sides]


def _variable_genes(cells: Cells, excess: float) -> np.ndarray:
    """Genes that vary more than counting alone explains; the best few hundred if fewer do."""
    totals = row_sums(cells.x)
    inverse = np.divide(1, totals, out=np.zeros(len(cells)), where=totals > 0)
    mean, variance = column_moments(cells.x, inverse)
    noise = max(inverse.mean(), 1e-12)
    ratio = variance / np.maximum(noise * mean, 1e-30)
    bound = mean + ndtri(1 - 0.99 / (2 * cells.n_genes)) * np.sqrt(noise * mean / len(cells))
    passed = np.flatnonzero((ratio > 10**excess) & (variance / noise > bound))
    return passed if len(passed) >= MIN_GENES else np.sort(top_columns(ratio, MIN_GENES))


def _scaled(cells: Cells, columns: np.ndarray) -> csr_array:
    """Shares of each cell's total, over each column's root mean square. Not centred, so nothing is negative."""
    x = scale_rows(cells.x[:, columns], 1, row_sums(cells.x))
    squares = np.bincount(x.indices, x.data**2, minlength=len(columns)) / max(len(cells) - 1, 1)
    return with_values(x, x.data / np.sqrt(np.maximum(squares, 1e-30)).astype(np.float32)[x.indices])
