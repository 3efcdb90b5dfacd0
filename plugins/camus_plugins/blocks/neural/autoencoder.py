"""SCALEX's autoencoder, which uniPort extends: only its decoder knows which side a cell is from."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.sparse import csr_array, vstack
from torch import Tensor, nn
from torch.nn import functional

from camus.compute import log_values
from camus.data import Embedding, Task
from camus_plugins.blocks.neural.inputs import max_scaled, variable_on_either_side
from camus_plugins.blocks.neural.layers import Gaussian, TypeHead, hidden, sampled
from camus_plugins.blocks.neural.losses import prior_divergence
from camus_plugins.blocks.neural.training import Batches, Rows, encoded, stalled, tensor, train
from camus_plugins.blocks.variable_genes import dispersed_genes
from camus_plugins.catalogue.network_options import ScalexOptions

STEPS = 30_000
PRIOR_WEIGHT = 0.5


class Decoder(nn.Module):
    """One linear map to genes, then a batch norm for each side."""

    def __init__(self, dimensions: int, n_genes: int, n_sides: int) -> None:
        super().__init__()
        self.linear = nn.Linear(dimensions, n_genes)
        self.norms = nn.ModuleList(nn.BatchNorm1d(n_genes) for _ in range(n_sides))

    def forward(self, codes: Sequence[Tensor], values: Tensor) -> Tensor:
        """The mean cross-entropy per value. `values` holds the sides one above the other."""
        logits = torch.cat([norm(self.linear(side)) for norm, side in zip(self.norms, codes, strict=True)])
        return functional.binary_cross_entropy_with_logits(logits, values)


class Autoencoder(nn.Module):
    def __init__(self, task: Task, options: ScalexOptions, device: str) -> None:
        super().__init__()
        self.task, self.options, self.device = task, options, device
        genes = variable_on_either_side(task, options.genes, dispersed_genes)
        self.sides = [max_scaled(log_values(cells, genes)) for cells in (task.reference, task.query)]
        self.encoder = hidden(len(genes), options.width, sparse=True)
        self.encoder.append(Gaussian(options.width, options.dimensions))
        self.decoder = Decoder(options.dimensions, len(genes), n_sides=2)
        self.head = TypeHead(options.dimensions, task, options.supervised)
        self.reconstruction_weight = len(genes)

    def further_terms(self, rows: Rows, codes: Sequence[Tensor], mean: Tensor, log_variance: Tensor) -> Tensor:
        return mean.new_zeros(())

    def loss(self, rows: Rows, epoch: int) -> Tensor:
        values = vstack([side[cells] for side, cells in zip(self.sides, rows, strict=True)], format="csr")
        mean, log_variance = self.encoder(values)
        codes = sampled(mean, log_variance).split([len(cells) for cells in rows])
        total = self.reconstruction_weight * self.decoder(codes, tensor(values, self.device))
        total = total + PRIOR_WEIGHT * prior_divergence(mean, log_variance)
        total = total + self.head(codes[0], self.task.labels[rows[0]])
        return total + self.further_terms(rows, codes, mean, log_variance)

    def embedding(self) -> Embedding:
        """Train, then encode each side under its own batch norm moments, as the authors do."""
        options, parameters = self.options, self.to(self.device).parameters()
        batches = Batches([side.shape[0] for side in self.sides], options.batch_cells // 2)
        optimiser = torch.optim.Adam(parameters, options.learning_rate, weight_decay=5e-4, fused=True)
        train(self.loss, optimiser, batches, options.epochs or batches.epochs_for(STEPS), stalled(options.patience))
        return Embedding(*map(self._means, self.sides))

    def _means(self, side: csr_array) -> np.ndarray:
        return encoded(lambda rows: self.encoder(side[rows])[0], side.shape[0])
