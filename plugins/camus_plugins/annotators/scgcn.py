"""scGCN: a graph convolutional network on anchors between the sides and within the query."""

import numpy as np
import torch
from scipy.sparse import block_array, csr_array, diags_array, eye_array, vstack
from sklearn.feature_selection import f_classif
from torch import Tensor, nn
from torch.nn import functional

from camus.compute import (
    column_moments,
    log_values,
    nearest,
    row_sums,
    sample_per_group,
    scale_rows,
    top_columns,
    unit_rows,
)
from camus.data import Prediction, Task
from camus_plugins.blocks.anchors import find_anchors
from camus_plugins.blocks.cca import canonical_vectors
from camus_plugins.blocks.neural.sparse import Sparse
from camus_plugins.blocks.neural.training import start, train
from camus_plugins.catalogue.network_options import ScGcnOptions

DIMENSIONS = 30
K_ANCHOR, K_SCORE, K_FILTER = 5, 30, 200
FILTER_GENES = 200
HELD_OUT_SHARE = 0.1
PATIENCE = 10


def transfer(task: Task, options: ScGcnOptions) -> Prediction:
    device = start(task.seed, options.device)
    with np.errstate(divide="ignore", invalid="ignore"):
        genes = np.sort(top_columns(np.nan_to_num(f_classif(task.reference.x, task.labels)[0]), options.genes))
    graph = Sparse(cell_graph(*(log_values(cells, genes) for cells in (task.reference, task.query))), device)
    features = Sparse(scale_rows(vstack([task.reference.x[:, genes], task.query.x[:, genes]], format="csr")), device)
    shapes = (len(genes), options.width), (options.width, task.n_types)
    first, second = (nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape)).to(device)) for shape in shapes)

    quotas = (np.bincount(task.labels) * HELD_OUT_SHARE).astype(int)
    held_out = sample_per_group(task.labels, quotas, np.random.default_rng(task.seed))
    taught = np.setdiff1d(np.arange(len(task.reference)), held_out)
    labels, held_out_losses = torch.tensor(task.labels, dtype=torch.int64, device=device), []

    def logits() -> Tensor:
        return graph @ ((graph @ (features @ first)).relu() @ second)

    def loss(rows: np.ndarray, epoch: int) -> Tensor:
        scores = logits()
        held_out_losses.append(functional.cross_entropy(scores[held_out], labels[held_out]).item())
        return functional.cross_entropy(scores[rows], labels[rows])

    def overfits(losses: list[float]) -> bool:
        return len(losses) > PATIENCE and held_out_losses[-1] > sum(held_out_losses[-PATIENCE - 1 : -1]) / PATIENCE

    train(loss, torch.optim.Adam([first, second], options.learning_rate), [taught], options.epochs, overfits)
    return Prediction.from_probabilities(logits().detach()[len(task.reference) :].softmax(dim=1).cpu().numpy())


def cell_graph(reference: csr_array, query: csr_array) -> csr_array:
    """The normalised adjacency of the reference's cells, then the query's. No edge joins two reference cells."""
    between, within = _anchor_edges(reference, query), _anchor_edges(query, query)
    edges = block_array([[None, between], [between.T, within + within.T]], format="csr")
    edges = (edges + eye_array(edges.shape[0])).minimum(1)
    scale = diags_array(row_sums(edges) ** -0.5)
    return csr_array(scale @ edges @ scale)


def _anchor_edges(first: csr_array, second: csr_array) -> csr_array:
    """Seurat's integration anchors: an anchor stays if its cells are also near on the genes that drive the CCA."""
    vectors = canonical_vectors(first, second, DIMENSIONS)
    anchors = find_anchors(unit_rows(vectors[0]), unit_rows(vectors[1]), K_ANCHOR, K_SCORE)
    loadings = sum(_loadings(x, side) for x, side in zip((first, second), vectors, strict=True))
    genes = top_columns(np.abs(loadings).max(axis=1), FILTER_GENES)
    near = nearest(unit_rows(second[:, genes].toarray()), unit_rows(first[:, genes].toarray()), K_FILTER)[0]
    kept = (anchors.score > 0) & (near[anchors.reference] == anchors.query[:, None]).any(axis=1)
    pairs = anchors.reference[kept], anchors.query[kept]
    return csr_array((np.ones(kept.sum()), pairs), shape=(first.shape[0], second.shape[0]))


def _loadings(x: csr_array, vectors: np.ndarray) -> np.ndarray:
    """Genes by components, as if each gene were z-scored."""
    return np.asarray(x.T @ (vectors - vectors.mean(axis=0)) / np.sqrt(column_moments(x)[1] + 1e-12)[:, None])
