"""scMC's view of one data set: consensus clusters, and the cells at the heart of each."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array, hstack
from scipy.spatial.distance import pdist

from camus.compute import (
    fit_components,
    group_means,
    log_values,
    nearest,
    neighbour_average,
    one_hot,
    with_values,
)
from camus.data import Cells
from camus.errors import MethodError
from camus_plugins.blocks.graphs import leiden
from camus_plugins.blocks.variable_genes import stabilised_genes

GENES, COMPONENTS, NEIGHBOURS, MIN_JACCARD = 2000, 40, 20, 1 / 15
RESOLUTIONS = (0.02, 0.06, 0.1, 0.3, 0.5, 0.7, 0.9, 1.1, 1.3, 1.5)
LINKED_CELLS = 4000
CONFIDENT_QUANTILE = 0.75
MIN_CONFIDENT = 20


def confident_clusters(cells: Cells, seed: int) -> np.ndarray:
    """A cluster for the cells best tied to theirs, and -1 for all others."""
    x = log_values(cells, stabilised_genes(cells, GENES))
    graph = _shared_neighbours(fit_components(x, COMPONENTS, seed=seed).project(x))
    clusters = consensus(np.column_stack(list(map(leiden(graph, seed), RESOLUTIONS))), seed)
    ties = (graph @ one_hot(clusters, clusters.max() + 1)).toarray()[np.arange(len(cells)), clusters]
    codes = np.full(len(cells), -1)
    for cluster in np.unique(clusters):
        inside = clusters == cluster
        heart = inside & (ties > np.quantile(ties[inside], CONFIDENT_QUANTILE))
        # The original's fixed minimum leaves no cluster at all in a few hundred cells.
        if heart.sum() > min(MIN_CONFIDENT, len(cells) // 50):
            codes[heart] = codes.max() + 1
    if codes.max() < 0:
        raise MethodError("no cluster has enough confident cells")
    return codes


def consensus(partitions: np.ndarray, seed: int) -> np.ndarray:
    """Average linkage on how often cells share a cluster. That matrix is M M', of indicators M, and is never formed."""
    members = csr_array(hstack([one_hot(codes, codes.max() + 1) for codes in partitions.T], format="csr"))
    spectrum = np.linalg.eigvalsh((members.T @ members).toarray())[::-1][:30]
    n_clusters = np.sum(spectrum >= 0.01 * spectrum.sum())
    if n_clusters == 1:
        return np.zeros(len(partitions), dtype=np.int64)
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(partitions))[:LINKED_CELLS]
    distances = pdist(partitions[rows], "hamming")
    distances += rng.uniform(0, 1e-6, len(distances))  # among so many ties, scipy can return a tree that is not one
    linked = fcluster(linkage(distances, "average"), n_clusters, "maxclust") - 1
    clusters = (members @ group_means(members[rows], linked, linked.max() + 1).T).argmax(axis=1)
    clusters[rows] = linked
    return np.asarray(clusters)


def _shared_neighbours(points: np.ndarray) -> csr_array:
    indices = nearest(points, points, NEIGHBOURS)[0]
    near = neighbour_average(indices, len(points)).sign()
    shared = csr_array(near @ near.T)
    jaccard = shared.data / (2 * indices.shape[1] - shared.data)
    graph = with_values(shared, np.where(jaccard >= MIN_JACCARD, jaccard, 0))
    graph.eliminate_zeros()
    return graph
