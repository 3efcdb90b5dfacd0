"""uniPort: SCALEX's autoencoder, a decoder for each side's own genes, and transport between the sides of a batch."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from camus.data import Embedding, Task
from camus_plugins.blocks.neural.autoencoder import Autoencoder, Decoder
from camus_plugins.blocks.neural.inputs import max_scaled
from camus_plugins.blocks.neural.losses import squared_distances
from camus_plugins.blocks.neural.training import Rows, start, tensor
from camus_plugins.blocks.variable_genes import dispersed_log_values
from camus_plugins.catalogue.network_options import UniPortOptions

RECONSTRUCTION_WEIGHT = 2000  # however many genes there are
ENTROPY = 0.1
SWEEPS = 10


class UniPort(Autoencoder):
    options: UniPortOptions

    def __init__(self, task: Task, options: UniPortOptions, device: str) -> None:
        super().__init__(task, options, device)
        whole = task.unmerged()
        self.own = [max_scaled(dispersed_log_values(cells, options.genes)) for cells in (whole.reference, whole.query)]
        self.own_decoders = nn.ModuleList(Decoder(options.dimensions, x.shape[1], n_sides=1) for x in self.own)
        self.reconstruction_weight = RECONSTRUCTION_WEIGHT

    def further_terms(self, rows: Rows, codes: Sequence[Tensor], mean: Tensor, log_variance: Tensor) -> Tensor:
        sides = zip(self.own_decoders, codes, self.own, rows, strict=True)
        own = sum(decoder([code], tensor(x[cells], self.device)) for decoder, code, x, cells in sides)
        reference, query = torch.cat([mean, (log_variance / 2).exp()], dim=1).split([len(cells) for cells in rows])
        cost = squared_distances(query, reference.detach()) + 1e-6
        transport = (cost * unbalanced_plan(cost.detach())).sum()
        return self.options.own_weight * RECONSTRUCTION_WEIGHT * own + self.options.transport_weight * transport


def embed(task: Task, options: UniPortOptions) -> Embedding:
    return UniPort(task, options, start(task.seed, options.device)).embedding()


def unbalanced_plan(cost: Tensor) -> Tensor:
    """Proximal steps from a uniform plan, each a few Sinkhorn sweeps with soft marginals."""
    (n_rows, n_columns), power = cost.shape, 1 / (1 + ENTROPY)
    affinity = torch.exp(-cost / (ENTROPY * cost.max()))
    plan, row_factors = torch.full_like(cost, 1 / cost.numel()), cost.new_full((n_rows,), 1 / n_rows)
    for _ in range(SWEEPS):
        kernel = (affinity * plan).clamp(min=1e-30)
        column_factors = 1 / (n_columns * row_factors @ kernel)
        by_row, by_column = n_rows * kernel, n_columns * kernel.T
        for _ in range(SWEEPS):
            row_factors = by_row.mv(column_factors).pow_(-power)
            column_factors = by_column.mv(row_factors).pow_(-power)
        plan = row_factors[:, None] * kernel * column_factors
    return plan
