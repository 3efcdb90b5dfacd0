"""scMC: components that keep the variance of confident cells, less the differences between matched clusters."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array, vstack
from scipy.stats import mannwhitneyu

from camus.compute import group_means, log_normalised, log_values, unit_rows, with_values
from camus.data import Cells, Embedding, Task
from camus.errors import MethodError
from camus_plugins.annotators.scmc.clusters import confident_clusters
from camus_plugins.blocks.variable_genes import stabilised_genes
from camus_plugins.catalogue.integration import ScmcOptions

MIN_DETECTED = 0.25
MIN_LOG_FOLD = 0.25
MAX_P_VALUE = 0.01


def embed(task: Task, options: ScmcOptions) -> Embedding:
    sides = task.reference, task.query
    genes = stabilised_genes(Cells(csr_array(vstack([side.x for side in sides], format="csr"))), options.genes)
    clusters = [confident_clusters(side, task.seed) for side in sides]
    markers = [_markers(log_normalised(side), codes) for side, codes in zip(sides, clusters, strict=True)]
    first, second = (log_values(side, genes) for side in sides)
    means = [unit_rows(group_means(x, c, c.max() + 1)) for x, c in zip((first, second), clusters, strict=True)]
    overlap = markers[0] @ markers[1].T / np.maximum(np.minimum.outer(*(m.sum(axis=1) for m in markers)), 1)
    pairs = matched_cells((overlap + means[0] @ means[1].T) / 2, clusters[0], clusters[1], options.similarity)
    confident = np.vstack([first[clusters[0] >= 0].toarray(), second[clusters[1] >= 0].toarray()])
    technical = (first[pairs[0]] - second[pairs[1]]).toarray()
    directions = corrected_directions(confident, technical, options.penalty, options.dimensions)
    return Embedding(first @ directions, second @ directions)


def matched_cells(similarity: np.ndarray, first: np.ndarray, second: np.ndarray, cutoff: float) -> np.ndarray:
    """Two rows of cells: each cluster of the first set beside the most similar of the second, as far as both go."""
    pairs = [
        pair
        for cluster in np.flatnonzero(similarity.max(axis=1) > cutoff)
        for pair in zip(
            np.flatnonzero(first == cluster), np.flatnonzero(second == similarity[cluster].argmax()), strict=False
        )
    ]
    if not pairs:
        raise MethodError(f"no two clusters have a similarity above {cutoff}: the data sets look unrelated")
    return np.transpose(pairs)


def corrected_directions(cells: np.ndarray, differences: np.ndarray, penalty: float, k: int) -> np.ndarray:
    """The leading eigenvectors of X'(I - penalty Y Y')X, where the rows of Y'X are the paired cells' differences."""
    centred, n_genes = cells - cells.mean(axis=0), cells.shape[1]
    scatter = centred.T @ centred - penalty * differences.T @ differences
    return np.asarray(eigh(scatter, subset_by_index=(max(n_genes - k, 0), n_genes - 1))[1][:, ::-1])


def _markers(x: csr_array, clusters: np.ndarray) -> np.ndarray:
    """Clusters by genes: 1 where a rank-sum test finds the gene raised over the other confident cells."""
    x, clusters = x[clusters >= 0], clusters[clusters >= 0]
    sizes = np.bincount(clusters)[:, None]
    detected, mean = (group_means(with_values(x, f(x.data)), clusters, len(sizes)) for f in (np.sign, np.expm1))
    rest = ((sizes * mean).sum(axis=0) - sizes * mean) / np.maximum(len(clusters) - sizes, 1)
    found = (detected >= MIN_DETECTED) & (np.log2((mean + 1) / (rest + 1)) >= MIN_LOG_FOLD) & (len(sizes) > 1)
    for cluster in np.flatnonzero(found.any(axis=1)):
        values, inside = x[:, np.flatnonzero(found[cluster])].toarray(), clusters == cluster
        test = mannwhitneyu(values[inside], values[~inside], method="asymptotic")
        found[cluster, found[cluster].copy()] = test.pvalue < MAX_P_VALUE
    return np.asarray(found, dtype=np.float32)
