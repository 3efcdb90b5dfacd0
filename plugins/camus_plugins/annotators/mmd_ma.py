"""MMD-MA: a linear map of each side's cosine kernel, chosen so that the two clouds coincide."""

import numpy as np
import torch
from torch import Tensor, nn

from camus.compute import unit_rows
from camus.data import Embedding, Task
from camus_plugins.blocks.geometry import geometry_inputs, nearest_others
from camus_plugins.blocks.neural.losses import mean_discrepancy
from camus_plugins.blocks.neural.training import start, tensor, train
from camus_plugins.catalogue.network_options import MmdMaOptions

BANDWIDTH_FACTOR = 8


class KernelMap(nn.Module):
    """The embedding K A. The kernel K is X X' for cells X of length 1, and is never formed."""

    def __init__(self, cells: Tensor, dimensions: int) -> None:
        super().__init__()
        self.cells, self.triangle = cells, torch.linalg.qr(cells).R
        self.weights = nn.Parameter(torch.rand(len(cells), dimensions).to(cells.device) / 10)

    def forward(self) -> Tensor:
        return self.cells @ (self.cells.T @ self.weights)

    def penalty(self) -> Tensor:
        """|A' K A - I| keeps the map from collapsing, and |K A A' K - K| from distorting."""
        loadings = self.cells.T @ self.weights
        inner, outer = (x - torch.eye(len(x), device=x.device) for x in (loadings.T @ loadings, loadings @ loadings.T))
        return inner.norm() + (self.triangle @ outer @ self.triangle.T).norm()


def embed(task: Task, options: MmdMaOptions) -> Embedding:
    device = start(task.seed, options.device)
    reference, query = (KernelMap(tensor(unit_rows(x), device), options.dimensions) for x in geometry_inputs(task))
    spacing = np.median(nearest_others(torch.cat([reference(), query()]).detach().cpu().numpy(), 1)[1])
    variance = max(BANDWIDTH_FACTOR * float(spacing), 1e-6) ** 2

    def loss(batch: None, epoch: int) -> Tensor:
        penalties = reference.penalty() + query.penalty()
        return mean_discrepancy(reference(), query(), [variance]) + options.penalty_weight * penalties

    optimiser = torch.optim.Adam([reference.weights, query.weights], options.learning_rate, amsgrad=True, fused=True)
    train(loss, optimiser, [None], options.epochs)
    return Embedding(*(side().detach().cpu().numpy() for side in (reference, query)))
