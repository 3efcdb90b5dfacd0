"""Sums over unweighted edges. Each gradient is the same sum over the reversed edges, so nothing is stored per edge."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag


class Edges:
    """The pattern of a targets by sources matrix, on a device."""

    def __init__(self, pattern: csr_array, device: str) -> None:
        self.pattern, self.device = pattern, device
        self.sources = torch.tensor(pattern.indices, dtype=torch.int32, device=device)
        self.starts = torch.tensor(pattern.indptr[:-1], dtype=torch.int32, device=device)
        self.degrees = torch.tensor(np.diff(pattern.indptr), dtype=torch.int32, device=device)

    @cached_property
    def reversed(self) -> "Edges":
        return Edges(self.pattern.T.tocsr(), self.device)

    @cached_property
    def targets(self) -> Tensor:
        return torch.repeat_interleave(self.degrees)

    def mean(self, values: Tensor) -> Tensor:
        """Each target's mean over its sources; zero if it has none."""
        return _Sum.apply(values, self) / self.degrees.clamp(min=1)[:, None]

    def split_sums(self, source_keys: Tensor, target_keys: Tensor, values: Tensor) -> Tensor:
        """Per head, two sums for each target: of `values[0]` where the keys sum above zero, and of `values[1]` else.

        Keys are heads by nodes; values and the result are heads by 2 by nodes by width.
        """
        return _SplitSums.apply(values, source_keys.detach(), target_keys.detach(), self)


def _sum(edges: Edges, values: Tensor, sources: Tensor) -> Tensor:
    return embedding_bag(sources, values.detach().contiguous(), edges.starts, mode="sum")


def _split_sums(edges: Edges, source_keys: Tensor, target_keys: Tensor, values: Tensor) -> Tensor:
    n_sources, sums = values.shape[2], []
    for source_key, target_key, halves in zip(source_keys.contiguous(), -target_keys.contiguous(), values, strict=True):
        below = source_key.index_select(0, edges.sources) <= target_key.index_select(0, edges.targets)
        sources = torch.add(edges.sources, below, alpha=n_sources)
        sums.append(torch.stack(_sum(edges, torch.block_diag(*halves), sources).chunk(2, dim=1)))
    return torch.stack(sums)


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, edges: Edges) -> Tensor:
        ctx.edges = edges
        return _sum(edges, values, edges.sources)

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        return _sum(ctx.edges.reversed, gradients[0], ctx.edges.reversed.sources), None


class _SplitSums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, source_keys: Tensor, target_keys: Tensor, edges: Edges) -> Tensor:
        ctx.edges, ctx.keys = edges, (target_keys, source_keys)
        return _split_sums(edges, source_keys, target_keys, values)

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        target_keys, source_keys = ctx.keys
        return _split_sums(ctx.edges.reversed, target_keys, source_keys, gradients[0]), None, None, None
