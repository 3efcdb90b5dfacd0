"""Train on the reference, and keep the checkpoint that agrees best with the query's clusters."""

import copy
import functools
import math
import warnings

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from camus.compute import adjusted_mutual_information
from camus.data import Prediction, Task
from camus.errors import MethodWarning
from camus_plugins.annotators.came.graph import build_graph
from camus_plugins.annotators.came.network import Batch, Network
from camus_plugins.blocks.neural.training import start, train
from camus_plugins.catalogue.options import CameOptions

EPOCHS_PER_CHECK = 5
SMOOTHING = 0.1


def transfer(task: Task, options: CameOptions) -> Prediction:
    device = start(task.seed, options.device)
    rng = np.random.default_rng(task.seed)
    graph = build_graph(task, options)
    references, queries = (
        np.array_split(rng.permutation(len(cells)), math.ceil(len(cells) / options.batch_cells))
        for cells in (task.reference, task.query)
    )
    n_batches = max(len(references), len(queries))

    @functools.lru_cache(maxsize=8)
    def batch(number: int) -> Batch:
        return Batch(graph, references[number % len(references)], queries[number % len(queries)], device)

    network = Network(graph.reference.features.shape[1], task.n_types, options).to(device)
    optimiser = torch.optim.Adam(network.parameters(), lr=options.learning_rate, weight_decay=0.01, fused=True)
    weights = torch.tensor(1 / np.sqrt(np.bincount(task.labels) + 1), dtype=torch.float32, device=device)
    weights /= weights.sum()

    def predict(cells: Batch) -> np.ndarray:
        with torch.no_grad():
            return np.asarray(torch.softmax(network.eval()(cells, "query"), dim=1).cpu().numpy())

    best_agreement, best_epoch, best_state = -math.inf, options.epochs, None
    n_right = np.zeros(options.epochs)

    def loss(step: int, epoch: int) -> Tensor:
        cells = batch(((epoch + 1) * len(references) + step) % n_batches)
        logits = network.train()(cells, "reference")
        n_right[epoch] += int((logits.argmax(dim=1) == cells.labels).sum())
        return _loss(logits, cells.labels, weights, options)

    def checkpoint(losses: list[float]) -> bool:
        nonlocal best_agreement, best_epoch, best_state
        epoch = len(losses)
        due = options.checkpoint == "ami" and epoch >= options.warm_up and epoch % EPOCHS_PER_CHECK == 0
        if due and n_right[epoch - 1] / len(task.reference) > options.min_training_accuracy:
            agreement = adjusted_mutual_information(predict(batch(0)).argmax(axis=1), graph.clusters[queries[0]])
            if agreement > best_agreement:
                best_agreement, best_epoch, best_state = agreement, epoch, copy.deepcopy(network.state_dict())
        return options.patience is not None and epoch > max(options.epochs / 2, best_epoch + options.patience)

    train(loss, optimiser, range(len(references)), options.epochs, checkpoint)
    if best_state is not None:
        network.load_state_dict(best_state)
    elif options.checkpoint == "ami":
        warnings.warn("no epoch qualified as a checkpoint, so the last one was used", MethodWarning, stacklevel=1)

    probabilities = np.empty((len(task.query), task.n_types), dtype=np.float32)
    for number, rows in enumerate(queries):
        probabilities[rows] = predict(batch(number))
    return Prediction.from_probabilities(probabilities)


def _loss(logits: Tensor, labels: Tensor, weights: Tensor, options: CameOptions) -> Tensor:
    log_probabilities = torch.log_softmax(logits, dim=1)
    loss = (1 - SMOOTHING) * functional.nll_loss(log_probabilities, labels, weights)
    loss = loss - SMOOTHING * log_probabilities.mean()
    if options.multilabel_loss:
        targets = functional.one_hot(labels, len(weights)).float()
        loss = loss + functional.binary_cross_entropy_with_logits(logits, targets, weights)
    return loss
