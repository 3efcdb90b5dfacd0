"""A denoising autoencoder for each side, and a critic that both encoders oppose. No gene is matched to another."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from camus.compute import unit_rows
from camus.data import Embedding, Task
from camus_plugins.blocks.neural.inputs import z_scores
from camus_plugins.blocks.neural.layers import TypeHead
from camus_plugins.blocks.neural.training import Batches, Rows, encoded, start, tensor, train
from camus_plugins.blocks.variable_genes import dispersed_log_values
from camus_plugins.catalogue.network_options import CrossModalOptions

# A critic that learns no faster than the encoders drives the sides apart.
CRITIC_STEPS, CRITIC_RATE = 3, 3e-3


def embed(task: Task, options: CrossModalOptions) -> Embedding:
    device, whole = start(task.seed, options.device), task.unmerged()
    sides = [z_scores(dispersed_log_values(cells, options.genes)) for cells in (whole.reference, whole.query)]

    def perceptron(n_inputs: int, n_outputs: int) -> nn.Sequential:
        return nn.Sequential(nn.Linear(n_inputs, options.width), nn.ReLU(), nn.Linear(options.width, n_outputs))

    encoders = [perceptron(x.shape[1], options.dimensions) for x in sides]
    for encoder in encoders:
        encoder.append(nn.BatchNorm1d(options.dimensions, affine=False))
    decoders = [perceptron(options.dimensions, x.shape[1]) for x in sides]
    critic = perceptron(options.dimensions, 1)
    for layer in (critic[0], critic[2]):
        spectral_norm(layer)  # without a bound on its slope, the critic's objective has no optimum
    head = TypeHead(options.dimensions, task, options.supervised)
    network = nn.ModuleList([*encoders, *decoders, head]).to(device)
    critic_optimiser = torch.optim.Adam(critic.to(device).parameters(), CRITIC_RATE, betas=(0.0, 0.9), fused=True)

    def gap(codes: list[Tensor], epoch: int = 0) -> Tensor:
        reference, query = critic(functional.normalize(torch.cat(codes))).split([len(z) for z in codes])
        return reference.mean() - query.mean()

    def loss(rows: Rows, epoch: int) -> Tensor:
        values = [tensor(x[cells], device) for x, cells in zip(sides, rows, strict=True)]
        codes = [encoder(x + torch.randn_like(x)) for encoder, x in zip(encoders, values, strict=True)]
        errors = (functional.mse_loss(decode(z), x) for decode, z, x in zip(decoders, codes, values, strict=True))
        train(gap, critic_optimiser, [[z.detach() for z in codes]], CRITIC_STEPS)
        return sum(errors) / 2 - options.critic_weight * gap(codes) + head(codes[0], task.labels[rows[0]])

    def directions(encoder: nn.Module, x: np.ndarray) -> np.ndarray:
        return unit_rows(encoded(lambda rows: encoder(tensor(x[rows], device)), len(x)))

    optimiser = torch.optim.SGD(
        network.parameters(), options.learning_rate, momentum=0.9, weight_decay=5e-4, nesterov=True, fused=True
    )
    train(loss, optimiser, Batches([len(x) for x in sides], options.batch_cells), options.epochs)
    return Embedding(*map(directions, encoders, sides))
