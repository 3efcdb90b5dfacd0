"""Terms of losses."""

from collections.abc import Sequence

import torch
from torch import Tensor

SMALLEST_EXPONENT = -60  # below it lie subnormal numbers, which are slow


def squared_distances(first: Tensor, second: Tensor) -> Tensor:
    lengths = first.square().sum(dim=1, keepdim=True) + second.square().sum(dim=1)
    return torch.addmm(lengths, first, second.T, alpha=-2).clamp(min=0)


def divergence(p: Tensor, q: Tensor) -> Tensor:
    """The Kullback-Leibler divergence between two tables of weights, each scaled to sum to 1."""
    p, q = (weights / weights.sum().clamp(min=1e-30) + 1e-12 for weights in (p, q))
    return (p * (p / q).log()).sum()


def prior_divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """The mean over cells of the divergence of their Gaussians from the standard one."""
    return (mean.square() + log_variance.exp() - 1 - log_variance).sum(dim=1).mean() / 2


def mean_discrepancy(first: Tensor, second: Tensor, variances: Sequence[float]) -> Tensor:
    """The squared maximum mean discrepancy under a sum of Gaussian kernels.

    Its gradient has a closed form, so no cells by cells matrix is kept for the backward pass.
    """
    points = torch.cat([first, second])
    with torch.no_grad():
        signs = torch.cat([points.new_full((len(x), 1), sign / len(x)) for x, sign in ((first, 1), (second, -1))])
        centred = points - points.mean(dim=0)
        distances = squared_distances(centred, centred).fill_diagonal_(0)
        weighted = torch.cat([signs, signs * centred], dim=1)
        value, gradient = points.new_zeros(()), torch.zeros_like(points)
        for variance in variances:
            sums = (distances / (-2 * variance)).clamp_(min=SMALLEST_EXPONENT).exp_().fill_diagonal_(0) @ weighted
            value += (signs * (sums[:, :1] + signs)).sum()
            gradient += 2 / variance * signs * (sums[:, 1:] - sums[:, :1] * centred)
    return value + ((points - points.detach()) * gradient).sum()
