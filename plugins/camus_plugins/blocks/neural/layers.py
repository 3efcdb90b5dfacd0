"""Layers."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional

from camus.data import Task


def hidden(*widths: int, slope: float = 0.0, bias: bool = True) -> nn.Sequential:
    """Linear maps between these widths, each followed by batch norm and a leaky ReLU."""
    layers = ((nn.Linear(a, b, bias=bias), nn.BatchNorm1d(b), nn.LeakyReLU(slope)) for a, b in pairwise(widths))
    return nn.Sequential(*(part for layer in layers for part in layer))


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


class Sparse:
    """A constant sparse matrix that multiplies tensors. Torch's own sparse products take far longer on a CPU."""

    def __init__(self, x: csr_array, device: str) -> None:
        self.x, self.device = x, device
        self.columns, self.starts = (torch.tensor(a, dtype=torch.int64, device=device) for a in (x.indices, x.indptr))
        self.values = torch.tensor(x.data, dtype=torch.float32, device=device)

    @cached_property
    def transposed(self) -> "Sparse":
        return Sparse(self.x.T.tocsr(), self.device)

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _Product.apply(dense, self)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, dense: Tensor, x: Sparse) -> Tensor:
        ctx.x, table = x, dense.detach().contiguous()
        return functional.embedding_bag(x.columns, table, x.starts[:-1], mode="sum", per_sample_weights=x.values)

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        return ctx.x.transposed @ gradients[0], None
