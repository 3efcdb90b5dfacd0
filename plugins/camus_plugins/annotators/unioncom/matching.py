"""A soft matching F for which F D2 F' is a multiple of D1."""

import numpy as np
import torch
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from camus_plugins.blocks.geometry import distance_graph, geodesics

NEIGHBOURS = range(4, 42, 2)
PENALTY = 10
DAMPING = 0.01


def connected_geodesics(points: np.ndarray) -> np.ndarray:
    """On the sparsest neighbour graph that is in one piece."""
    for k in NEIGHBOURS:
        graph = distance_graph(points, k)
        if connected_components(graph)[0] == 1:
            break
    return geodesics(graph, unreachable=2)


def soft_matching(first: Tensor, second: Tensor, scale: float, iterations: int) -> Tensor:
    """Rows sum to 1 and columns to at most 1, through an augmented Lagrangian. `scale` is the first multiple tried."""
    first, second = (distances / max(len(first), len(second)) for distances in (first, second))
    matching = first.new_zeros(len(first), len(second))
    row_prices, column_prices, slack = (first.new_zeros(n) for n in (len(first), len(second), len(second)))
    adam, norm = torch.optim.Adam([matching], lr=1, eps=1e-7, fused=True), first.square().sum().clamp(min=1e-30)
    for iteration in range(iterations):
        carried = matching @ second
        image = carried @ matching.T
        if iteration:
            scale = float((first * image).sum() / norm)
        by_row = row_prices + PENALTY * (matching.sum(dim=1) - 1)
        by_column = column_prices + PENALTY * (matching.sum(dim=0) + slack - 1)
        matching.grad = torch.addmm(by_row[:, None] + by_column, image.sub_(first, alpha=scale), carried, alpha=4)
        before = matching.clone()
        adam.step()
        matching.clamp_(min=0).lerp_(before, 1 - DAMPING)
        matching.masked_fill_(matching < 1e-15, 0)  # products of smaller numbers are subnormal, and slow
        excess = matching.sum(dim=0) - 1
        slack.lerp_((slack - column_prices - PENALTY * (excess + slack)).clamp(min=0), DAMPING)
        row_prices += DAMPING * (matching.sum(dim=1) - 1)
        column_prices += DAMPING * (excess + slack)
    return matching
