"""scJoint: one linear map of binarised genes for both sides, trained twice, the second time on its own labels."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from camus.compute import neighbour_votes, unit_rows
from camus.data import Embedding, Task
from camus_plugins.blocks.neural.inputs import binarised
from camus_plugins.blocks.neural.layers import TypeHead
from camus_plugins.blocks.neural.sparse import SparseLinear
from camus_plugins.blocks.neural.training import Batches, Rows, encoded, start, train
from camus_plugins.catalogue.network_options import ScJointOptions

MATCHED_SHARE = 0.8
WEIGHT_PENALTY = 0.1


def embed(task: Task, options: ScJointOptions) -> Embedding:
    device = start(task.seed, options.device)
    first = _stage(task, options, device, guesses=None)
    votes = neighbour_votes(first.reference, task.labels, first.query, options.k)
    return _stage(task, options, device, guesses=votes.argmax(axis=1))


def _stage(task: Task, options: ScJointOptions, device: str, guesses: np.ndarray | None) -> Embedding:
    sides = task.reference, task.query
    encoder = SparseLinear(task.query.n_genes, options.dimensions).to(device)
    head = TypeHead(options.dimensions, task, options.supervised).to(device)
    parameters = [*encoder.parameters(), *head.parameters()]
    centres = torch.randn(task.n_types, options.dimensions).to(device)  # the authors never update them

    def encode(side: int, rows: np.ndarray) -> Tensor:
        return encoder(binarised(sides[side].x[rows]))

    def loss(rows: Rows, epoch: int) -> Tensor:
        reference, query = encode(0, rows[0]), encode(1, rows[1])
        total = spread_loss(reference) + spread_loss(query) - best_matches(query, reference)
        total = total + head(reference, task.labels[rows[0]]) + WEIGHT_PENALTY * sum(p.abs().mean() for p in parameters)
        if guesses is None:
            return total
        labelled = (reference, task.labels[rows[0]]), (query, guesses[rows[1]])
        to_centres = sum((codes - centres[labels]).norm(dim=1).mean() for codes, labels in labelled) / task.n_types
        return total + head(*labelled[1]) + options.centre_weight * to_centres

    optimiser = torch.optim.SGD(parameters, options.learning_rate, momentum=0.9)
    train(loss, optimiser, Batches([len(cells) for cells in sides], options.batch_cells), options.epochs)
    reference = encoded(lambda rows: encode(0, rows), len(task.reference))
    return Embedding(unit_rows(reference), unit_rows(encoded(lambda rows: encode(1, rows), len(task.query))))


def spread_loss(codes: Tensor) -> Tensor:
    """Low for dimensions that are uncorrelated, vary between cells, and stay near zero."""
    deviation = (codes - codes.mean(dim=0)).abs().mean()
    return torch.cov(codes.T).triu(diagonal=1).abs().mean() + 1 / deviation + codes.abs().mean()


def best_matches(query: Tensor, reference: Tensor) -> Tensor:
    """The mean cosine to the nearest reference cell, leaving out the query cells that match worst."""
    cosines = functional.normalize(query) @ functional.normalize(reference).T
    return cosines.max(dim=1).values.topk(int(MATCHED_SHARE * len(query))).values.mean()
