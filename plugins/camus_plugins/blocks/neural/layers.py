"""Layers."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from camus.data import Task
from camus_plugins.blocks.neural.sparse import SparseLinear


def hidden(*widths: int, slope: float = 0.0, bias: bool = True, sparse: bool = False) -> nn.Sequential:
    """Linear maps between these widths, each followed by batch norm and a leaky ReLU. `sparse` is about the input."""
    layers = nn.Sequential()
    for n_inputs, n_outputs in pairwise(widths):
        linear = SparseLinear if sparse and not layers else nn.Linear
        layers.extend([linear(n_inputs, n_outputs, bias), nn.BatchNorm1d(n_outputs), nn.LeakyReLU(slope)])
    return layers


class Gaussian(nn.Linear):
    """The mean and the log variance of each cell's code."""

    def __init__(self, width: int, dimensions: int) -> None:
        super().__init__(width, 2 * dimensions)

    def forward(self, x: Tensor) -> Any:
        return super().forward(x).chunk(2, dim=1)


def sampled(mean: Tensor, log_variance: Tensor) -> Tensor:
    return mean + torch.randn_like(mean) * (log_variance / 2).exp()


class TypeHead(nn.Module):
    """The semi-supervised head: the cross-entropy of a linear classifier on codes, or zero when it is off."""

    def __init__(self, dimensions: int, task: Task, supervised: bool) -> None:
        super().__init__()
        self.classifier, self.supervised = nn.Linear(dimensions, task.n_types), supervised

    def forward(self, codes: Tensor, labels: np.ndarray) -> Tensor:
        """Cells labelled -1 are left out."""
        if not self.supervised or labels.max() < 0:
            return codes.new_zeros(())
        targets = torch.tensor(labels, dtype=torch.int64, device=codes.device)
        return functional.cross_entropy(self.classifier(codes), targets, ignore_index=-1)
