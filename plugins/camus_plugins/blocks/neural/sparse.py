"""Products with sparse matrices. Torch's own take far longer on a CPU."""

from functools import cached_property
from typing import Any

import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional


class Sparse:
    """A constant sparse matrix that multiplies tensors."""

    def __init__(self, x: csr_array, device: str) -> None:
        self.x, self.device = x, device
        self.columns, self.starts = (torch.tensor(a, dtype=torch.int64, device=device) for a in (x.indices, x.indptr))
        self.values = torch.tensor(x.data, dtype=torch.float32, device=device)

    @cached_property
    def transposed(self) -> "Sparse":
        return Sparse(self.x.T.tocsr(), self.device)

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _Product.apply(dense, self)


class SparseLinear(nn.Module):
    """A linear layer that reads rows of a sparse matrix. `weight` is inputs by outputs."""

    def __init__(self, n_inputs: int, n_outputs: int, bias: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(n_inputs, n_outputs).uniform_(-1, 1) / n_inputs**0.5)
        self.bias = nn.Parameter(torch.empty(n_outputs).uniform_(-1, 1) / n_inputs**0.5) if bias else None

    def forward(self, x: csr_array) -> Tensor:
        product = Sparse(x, str(self.weight.device)) @ self.weight
        return product if self.bias is None else product + self.bias


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, dense: Tensor, x: Sparse) -> Tensor:
        ctx.x, table = x, dense.detach().contiguous()
        return functional.embedding_bag(x.columns, table, x.starts[:-1], mode="sum", per_sample_weights=x.values)

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        return ctx.x.transposed @ gradients[0], None
