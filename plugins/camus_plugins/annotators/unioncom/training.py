"""A network for each side under one head, trained on t-SNE's loss and on the pairs."""

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn import functional

from camus.data import Embedding, Task
from camus_plugins.annotators.unioncom.matching import connected_geodesics, soft_matching
from camus_plugins.blocks.geometry import geometry_inputs
from camus_plugins.blocks.neural.layers import hidden
from camus_plugins.blocks.neural.losses import divergence, squared_distances
from camus_plugins.blocks.neural.training import Batches, Rows, start, tensor, train
from camus_plugins.catalogue.network_options import UnionComOptions

SLOPE = 0.1


def embed(task: Task, options: UnionComOptions) -> Embedding:
    device, width = start(task.seed, options.device), options.dimensions
    points = [(x - x.min()) / max(np.ptp(x), 1e-12) for x in geometry_inputs(task)]
    sides, distances = [tensor(x, device) for x in points], [tensor(connected_geodesics(x), device) for x in points]
    n_inputs = [x.shape[1] for x in points]
    matching = soft_matching(distances[0], distances[1], (n_inputs[1] / n_inputs[0]) ** 0.5, options.iterations)
    pairs = linear_sum_assignment(matching.cpu().numpy(), maximize=True)
    affinities = [tsne_affinities(side, options.perplexity) for side in distances]

    head = hidden(width, width, width, slope=SLOPE).append(nn.Linear(width, width))
    encoders = nn.ModuleList(nn.Sequential(hidden(n, 2 * n, 2 * n, n, width, slope=SLOPE), head) for n in n_inputs)

    def loss(rows: Rows, epoch: int) -> Tensor:
        # The pairs need nearly every cell encoded, so a batch's codes come from the same pass.
        codes = [encode(x) for encode, x in zip(encoders, sides, strict=True)]
        total = functional.mse_loss(codes[0][pairs[0]], codes[1][pairs[1]])
        for code, affinity, cells in zip(codes, affinities, rows, strict=True):
            closeness = 1 / (1 + squared_distances(code[cells], code[cells])) - torch.eye(len(cells), device=device)
            total = total + divergence(affinity[cells][:, cells], closeness.clamp(min=0))
        return total

    optimiser = torch.optim.RMSprop(encoders.to(device).parameters(), options.learning_rate, foreach=True)
    train(loss, optimiser, Batches([len(x) for x in points], options.batch_cells), options.epochs)
    return Embedding(*(encode(x).detach().cpu().numpy() for encode, x in zip(encoders, sides, strict=True)))


def tsne_affinities(distances: Tensor, perplexity: float) -> Tensor:
    """Symmetric weights. Each cell's sharpness is bisected, on a log scale, until it has this many neighbours."""
    scores = (-distances / distances.mean().clamp(min=1e-12)).fill_diagonal_(-torch.inf)
    sharpness = distances.new_ones(len(distances), 1)
    for halving in range(16):
        weights = (scores * sharpness).softmax(dim=1)
        too_flat = torch.special.entr(weights).sum(dim=1, keepdim=True) > np.log(perplexity)
        sharpness *= torch.exp(torch.where(too_flat, 6, -6) / 2**halving)
    return weights + weights.T
