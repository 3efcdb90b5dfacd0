"""SCOT: optimal transport between the hop counts of two neighbour graphs. No feature is shared."""

import numpy as np
from scipy.sparse import csr_array

from camus.compute import unit_rows
from camus.data import Embedding, Task
from camus_plugins.blocks.geometry import distance_graph, geodesics, geometry_inputs
from camus_plugins.blocks.transport import balanced_plan, co_embed, unbalanced_plan
from camus_plugins.catalogue.integration import ScotOptions, UnbalancedScotOptions


def project(task: Task, options: ScotOptions) -> Embedding:
    """Version 1: each query cell becomes the mean of the reference cells that it is paired with."""
    reference, query = geometry_inputs(task)
    first, second = (_hops(_graph(points, options.neighbours)) for points in (reference, query))
    plan, reference = balanced_plan(first, second, options.epsilon, options.iterations), unit_rows(reference)
    return Embedding(reference, (plan / plan.sum(axis=0)).T @ reference)


def embed(task: Task, options: UnbalancedScotOptions) -> Embedding:
    """Version 2: types may differ in abundance, and both sets move to a new space."""
    first, second = (_graph(points, options.neighbours) for points in geometry_inputs(task))
    plan = unbalanced_plan(_hops(first), _hops(second), options.epsilon, options.rho, options.iterations)
    return co_embed(first, second, plan, options.pairing_weight, options.dimensions)


def _graph(points: np.ndarray, k: int) -> csr_array:
    """Unweighted, by correlation. A cell counts as its own neighbour, and has at most a fifth of all as others."""
    return distance_graph(unit_rows(points, centre=True), max(min(k - 1, len(points) // 5), 1)).sign()


def _hops(graph: csr_array) -> np.ndarray:
    hops = geodesics(graph)
    return np.asarray(hops / max(hops.max(), 1))
