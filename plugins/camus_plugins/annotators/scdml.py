"""scDML: fine clusters, merged where they share neighbours, then a triplet loss on the merged clusters."""

import numpy as np
import torch
from scipy.sparse import block_array, csr_array
from scipy.sparse.csgraph import laplacian
from sklearn.decomposition import PCA
from torch import Tensor, nn

from camus.compute import log_values, nearest, neighbour_average, one_hot, unit_rows
from camus.data import Embedding, Task
from camus_plugins.blocks.geometry import nearest_others
from camus_plugins.blocks.graphs import fuzzy_graph, leiden
from camus_plugins.blocks.neural.inputs import variable_on_either_side, z_scores
from camus_plugins.blocks.neural.layers import TypeHead
from camus_plugins.blocks.neural.training import Batches, Rows, encoded, start, tensor, train
from camus_plugins.blocks.variable_genes import dispersed_genes
from camus_plugins.catalogue.network_options import ScDmlOptions

COMPONENTS = 100
K_CLUSTER, K_WITHIN, K_BETWEEN = 15, 5, 10
MARGIN = 0.2


def embed(task: Task, options: ScDmlOptions) -> Embedding:
    device, n_reference = start(task.seed, options.device), len(task.reference)
    genes = variable_on_either_side(task, options.genes, dispersed_genes)
    x = np.vstack([z_scores(log_values(cells, genes)) for cells in (task.reference, task.query)])
    points = PCA(min(COMPONENTS, *x.shape), random_state=task.seed).fit_transform(x)
    fine = leiden(fuzzy_graph(points, K_CLUSTER), task.seed)(options.resolution)
    members = one_hot(fine, fine.max() + 1)
    shared = (members.T @ _neighbour_pairs(*np.split(unit_rows(points), [n_reference])) @ members).toarray()
    clusters = torch.tensor(merged(shared, np.bincount(fine), options.clusters)[fine], device=device)

    encoder = nn.Sequential(nn.Linear(len(genes), 256), nn.ReLU(), nn.Linear(256, options.dimensions))
    head = TypeHead(options.dimensions, task, options.supervised)
    labels = np.append(task.labels, np.full(len(task.query), -1))
    network = nn.ModuleList([encoder, head]).to(device)

    def loss(rows: Rows, epoch: int) -> Tensor:
        codes = encoder(tensor(x[rows[0]], device))
        return hard_triplet_loss(codes, clusters[rows[0]]) + head(codes, labels[rows[0]])

    optimiser = torch.optim.Adam(network.parameters(), options.learning_rate, fused=True)
    train(loss, optimiser, Batches([len(x)], options.batch_cells), options.epochs)
    return Embedding(*np.split(encoded(lambda rows: encoder(tensor(x[rows], device)), len(x)), [n_reference]))


def _neighbour_pairs(reference: np.ndarray, query: np.ndarray) -> csr_array:
    """Cells by cells: neighbours within a side, and mutual neighbours between the two."""
    within = [neighbour_average(nearest_others(side, K_WITHIN)[0], len(side)) for side in (reference, query)]
    forth = neighbour_average(nearest(query, reference, K_BETWEEN)[0], len(query))
    back = neighbour_average(nearest(reference, query, K_BETWEEN)[0], len(reference))
    pairs = block_array([[within[0], forth * back.T], [None, within[1]]], format="csr")
    return csr_array((pairs + pairs.T > 0).astype(np.float32))


def merged(shared: np.ndarray, sizes: np.ndarray, n_clusters: int | None) -> np.ndarray:
    """Each cluster's group, from the neighbour pairs between clusters. By default, the eigengap sets their number."""
    groups = np.arange(len(sizes))

    def similarity() -> np.ndarray:
        members = np.eye(len(sizes))[groups]
        pairs, cells = members.T @ shared @ members, np.maximum(sizes @ members, 1)
        return np.asarray((pairs - np.diag(np.diag(pairs))) / np.minimum.outer(cells, cells))

    if n_clusters is None:
        affinity = similarity() / max(similarity().max(), 1e-12)
        gaps = np.diff(np.linalg.eigvalsh(laplacian(affinity + affinity @ affinity, normed=True)))[1:]
        n_clusters = 2 + int(gaps.argmax()) if gaps.size else 2
    while len(np.unique(groups)) > n_clusters and (scores := similarity()).any():
        kept, absorbed = np.unravel_index(scores.argmax(), scores.shape)
        groups[groups == absorbed] = kept
    return groups


def hard_triplet_loss(codes: Tensor, clusters: Tensor) -> Tensor:
    """The mean over the triplets in which a cell of another cluster is nearer than one of the anchor's own."""
    distances, same = torch.cdist(codes, codes), clusters[:, None] == clusters
    with torch.no_grad():
        positive = distances.masked_fill(~same, -1).fill_diagonal_(-1)
        hard = positive[:, :, None] > distances.masked_fill(same, torch.inf)[:, None, :]
        as_positive, as_negative = hard.sum(dim=2), hard.sum(dim=1)
    n_hard = as_positive.sum()
    return ((distances * (as_positive - as_negative)).sum() + MARGIN * n_hard) / n_hard.clamp(min=1)
