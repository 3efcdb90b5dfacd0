"""Cobolt: a topic model of genes and peaks, whose posterior is a product of one expert for each."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from scipy.sparse import csr_array, vstack
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.multioutput import MultiOutputRegressor
from torch import Tensor, nn

from camus.compute import row_sums
from camus.data import Embedding, Task
from camus_plugins.blocks.neural.layers import Gaussian, TypeHead, hidden, sampled
from camus_plugins.blocks.neural.losses import prior_divergence
from camus_plugins.blocks.neural.training import Batches, encoded, start, tensor, train
from camus_plugins.catalogue.network_options import CoboltOptions

KEPT_QUANTILES = 0.7, 0.99
CONCENTRATION = 50
ANNEALED_EPOCHS = 30
SLOPE = 0.01

View = tuple["Assay", np.ndarray]


class Assay(nn.Module):
    """One modality's expert and decoder. Its cells are the unpaired ones, then the bridge."""

    def __init__(self, unpaired: csr_array, paired: csr_array, dimensions: int, device: str) -> None:
        super().__init__()
        x = vstack([unpaired, paired], format="csr")
        totals = row_sums(x.T)
        low, high = np.quantile(totals, KEPT_QUANTILES)
        self.x, self.n_unpaired, self.device = x[:, (low <= totals) & (totals <= high)], unpaired.shape[0], device
        n_features = self.x.shape[1]
        self.expert = nn.Sequential(hidden(n_features, 128, 64, slope=SLOPE, sparse=True), Gaussian(64, dimensions))
        self.topics = nn.Parameter(nn.init.xavier_uniform_(torch.empty(dimensions, n_features)))
        self.slope, self.intercept = (nn.Parameter(torch.zeros(2, n_features)) for _ in range(2))

    def surprise(self, codes: Tensor, rows: np.ndarray) -> Tensor:
        """The multinomial loss per cell, with a slope and an intercept for each data set."""
        data_set = tensor(np.eye(2)[(rows >= self.n_unpaired).astype(int)], self.device)
        logits = (codes.softmax(dim=1) @ self.topics) * (1 + data_set @ self.slope) + data_set @ self.intercept
        return -(tensor(self.x[rows], self.device) * logits.log_softmax(dim=1)).sum() / len(rows)


def product_of_experts(experts: Sequence[tuple[Tensor, Tensor]], prior_variance: float) -> tuple[Tensor, Tensor]:
    """The mean and log variance of the product of Gaussians and a prior centred on zero."""
    means, log_variances = (torch.stack(moment) for moment in zip(*experts, strict=True))
    precisions = (-log_variances).exp()
    precision = precisions.sum(dim=0) + 1 / prior_variance
    return (means * precisions).sum(dim=0) / precision, -precision.log()


class Passes:
    """An epoch: every cell that has RNA, every cell that has peaks, then the cells that have both."""

    def __init__(self, rna: Assay, chromatin: Assay, size: int) -> None:
        self.assays, self.size, self.n_paired = (rna, chromatin), size, rna.x.shape[0] - rna.n_unpaired

    def paired(self, rows: np.ndarray) -> list[View]:
        return [(assay, assay.n_unpaired + rows) for assay in self.assays]

    def __iter__(self) -> Iterator[list[View]]:
        for assay in self.assays:
            yield from ([(assay, rows)] for (rows,) in Batches([assay.x.shape[0]], self.size))
        yield from (self.paired(rows) for (rows,) in Batches([self.n_paired], self.size))


def embed(task: Task, options: CoboltOptions) -> Embedding:
    assert task.bridge is not None
    device, bridge, dimensions = start(task.seed, options.device), task.bridge.query, options.dimensions
    rna = Assay(task.bridge.reference.x, bridge.x, dimensions, device)
    chromatin = Assay(task.query.measured.x, bridge.measured.x, dimensions, device)
    head = TypeHead(dimensions, task, options.supervised)
    network = nn.ModuleList([rna, chromatin, head]).to(device)
    passes, labels = Passes(rna, chromatin, options.batch_cells), np.append(task.labels, np.full(len(bridge), -1))
    prior_variance = (dimensions - 1) / CONCENTRATION  # Laplace's approximation to the Dirichlet

    def posterior(views: list[View]) -> tuple[Tensor, Tensor]:
        return product_of_experts([assay.expert(assay.x[rows].log1p()) for assay, rows in views], prior_variance)

    def loss(views: list[View], epoch: int) -> Tensor:
        mean, log_variance = posterior(views)
        codes = sampled(mean, log_variance)
        divergence = prior_divergence(mean / prior_variance**0.5, log_variance - np.log(prior_variance))
        total = min((epoch + 1) / ANNEALED_EPOCHS, 1) * divergence + sum(a.surprise(codes, rows) for a, rows in views)
        return total + head(codes, labels[views[0][1]]) if views[0][0] is rna else total

    train(loss, torch.optim.Adam(network.parameters(), options.learning_rate, fused=True), passes, options.epochs)
    network.eval()
    joint = encoded(lambda rows: posterior(passes.paired(rows))[0], len(bridge))

    def corrected(assay: Assay) -> np.ndarray:
        """The unpaired cells, placed where the bridge says that they would be if both assays were known."""
        alone = encoded(lambda rows: posterior([(assay, rows)])[0], assay.x.shape[0])
        trees = MultiOutputRegressor(HistGradientBoostingRegressor(random_state=task.seed))
        codes = trees.fit(alone[assay.n_unpaired :], joint).predict(alone[: assay.n_unpaired])
        return np.asarray(codes - codes.mean(axis=1, keepdims=True))

    return Embedding(corrected(rna), corrected(chromatin))
