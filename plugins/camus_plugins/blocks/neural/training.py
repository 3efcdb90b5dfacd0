"""The one training loop, its batches, and the way from matrices to tensors and back."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from camus.errors import MethodError
from camus_plugins.blocks.wrapping import torch_device

ENCODED_CELLS = 4096

Batch = TypeVar("Batch")
Rows = tuple[np.ndarray, ...]


def start(seed: int, device: str) -> str:
    """Seed torch, which draws everything random in training, and name the device to train on."""
    torch.manual_seed(seed)
    return torch_device(device)


def train(
    loss: Callable[[Batch, int], Tensor],
    optimiser: torch.optim.Optimizer,
    batches: Iterable[Batch],
    epochs: int,
    finished: Callable[[list[float]], bool] = lambda losses: False,
) -> None:
    """Descend on `loss(batch, epoch)`. After each epoch, `finished` gets the summed loss of every epoch so far."""
    losses = []
    for epoch in range(epochs):
        total = 0.0
        for batch in batches:
            optimiser.zero_grad()
            value = loss(batch, epoch)
            value.backward()
            optimiser.step()
            total += value.item()
        if not math.isfinite(total):
            raise MethodError(f"training diverged in epoch {epoch + 1}: try a lower learning_rate")
        losses.append(total)
        if finished(losses):
            return


def stalled(patience: int) -> Callable[[list[float]], bool]:
    """Whether this many epochs have passed since the lowest loss."""
    return lambda losses: len(losses) - 1 - int(np.argmin(losses)) >= patience


@dataclass(frozen=True)
class Batches:
    """Random rows, `size` of each set of cells at a time. An epoch passes once over the largest set."""

    sets: Sequence[int]
    size: int

    def __len__(self) -> int:
        return max(1, max(self.sets) // self.size)

    def __iter__(self) -> Iterator[Rows]:
        shapes = ((len(self), max(2, min(self.size, n))) for n in self.sets)  # batch norm needs two cells
        drawn = [np.resize(torch.randperm(n).numpy(), shape) for n, shape in zip(self.sets, shapes, strict=True)]
        return zip(*drawn, strict=True)

    def epochs_for(self, steps: int) -> int:
        return math.ceil(steps / len(self))


def tensor(x: csr_array | np.ndarray, device: str) -> Tensor:
    return torch.as_tensor(np.array(x) if isinstance(x, np.ndarray) else x.toarray(), dtype=torch.float32).to(device)


@torch.no_grad()
def encoded(encode: Callable[[np.ndarray], Tensor], n_cells: int) -> np.ndarray:
    """`encode(rows)` for every cell. Blocks are large and random, so batch norm can use a data set's own moments."""
    order = torch.randperm(n_cells).numpy()
    parts = [encode(rows).cpu().numpy() for rows in np.array_split(order, math.ceil(n_cells / ENCODED_CELLS))]
    return np.vstack(parts)[np.argsort(order)]
