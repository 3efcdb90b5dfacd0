"""Conos: one graph of both data sets, over which the reference's labels diffuse."""

import numpy as np
from scipy.sparse import block_array, csr_array
from scipy.special import lambertw

from camus.compute import (
    detections,
    log_normalised,
    log_values,
    nearest,
    neighbour_average,
    one_hot,
    top_columns,
    unit_rows,
    with_values,
)
from camus.data import Cells, Prediction, Task, step
from camus.errors import MethodError
from camus_plugins.blocks.centred import Centred, principal_directions
from camus_plugins.blocks.geometry import nearest_others
from camus_plugins.blocks.overdispersion import variance_over_trend
from camus_plugins.catalogue.integration import ConosOptions

DEPTH = 1000
OWN_GENES, OWN_COMPONENTS = 3000, 30
FADING, FADING_OFFSET = 10, 0.1
SWEEPS, TOLERANCE = 100, 0.025


def transfer(task: Task, options: ConosOptions) -> Prediction:
    sides = task.unmerged()
    within = [options.self_weight * _own_graph(side, options.k_self) for side in (sides.reference, sides.query)]
    first, second = _joint_space(task, options)
    there, back = (_cosines(*nearest(a, b, options.k), len(a)) for a, b in ((second, first), (first, second)))
    between = there.minimum(back.T)
    if not between.nnz:
        raise MethodError("no cells are mutual neighbours: the data sets look unrelated")
    graph = block_array([[within[0], between], [between.T, within[1]]], format="csr")
    return Prediction.from_probabilities(diffuse(graph, task.labels, task.n_types))


def diffuse(graph: csr_array, labels: np.ndarray, n_types: int) -> np.ndarray:
    """The probabilities of the cells after the labelled ones, which stay fixed. Unreached cells get the prior."""
    closeness = (graph.data - graph.data.min()) / max(np.ptp(graph.data), 1e-12)
    flow = with_values(graph, np.exp(-FADING * (1 - closeness.astype(np.float64) + FADING_OFFSET)))[len(labels) :]
    inflow, among = (flow[:, : len(labels)] @ one_hot(labels, n_types)).toarray(), flow[:, len(labels) :]
    totals, belief = 1 + flow.sum(axis=1)[:, None], np.zeros_like(inflow)
    for _ in range(SWEEPS):
        belief, before = (belief + inflow + among @ belief) / totals, belief
        if np.abs(belief - before).max() < TOLERANCE:
            break
    belief[~belief.any(axis=1)] = np.bincount(labels)
    return np.asarray(belief / belief.sum(axis=1, keepdims=True))


@step
def _adjusted_variances(cells: Cells) -> np.ndarray:
    """Pagoda2's: the variance that would be as surprising over all cells as a gene's excess is over those with it.

    The tails of the F and chi-squared distributions are equated by their exponents, since the tails underflow.
    """
    x = log_normalised(cells, DEPTH)
    excess = np.log(np.maximum(variance_over_trend(x)[1], 1e-3))
    surprise = 2 * detections(x) / len(cells) * np.log(np.cosh(excess / 2)) + 1e-9
    return np.asarray(-lambertw(-np.exp(-1 - surprise), np.where(excess > 0, -1, 0)).real * (detections(x) > 0))


def _own_graph(cells: Cells, k: int) -> csr_array:
    variances = _adjusted_variances(cells)
    genes = np.sort(top_columns(variances, OWN_GENES))
    x = Centred.scaled(log_values(cells, genes, DEPTH), variances[genes])
    directed = _cosines(*nearest_others(unit_rows(x @ principal_directions([x], OWN_COMPONENTS, 0)), k), len(cells))
    return csr_array(directed + directed.T)


def _joint_space(task: Task, options: ConosOptions) -> list[np.ndarray]:
    """Both sides on the pooled loadings of each, around their common mean."""
    sides = task.reference, task.query
    variances = np.sqrt(_adjusted_variances(task.reference) * _adjusted_variances(task.query))
    genes = np.sort(top_columns(variances, options.genes))
    sets = [Centred.scaled(log_values(side, genes, DEPTH), variances[genes]) for side in sides]
    loadings = np.hstack([principal_directions([x], options.dimensions // 2, task.seed) for x in sets])
    centre = np.average([x.centre for x in sets], axis=0, weights=[len(side) for side in sides])
    return [unit_rows(Centred(x.x, centre) @ loadings) for x in sets]


def _cosines(indices: np.ndarray, distances: np.ndarray, n_points: int) -> csr_array:
    """The positive cosines of neighbours, from their distances as unit vectors."""
    graph = with_values(neighbour_average(indices, n_points), np.maximum(1 - distances.ravel() ** 2 / 2, 0))
    graph.sort_indices()
    graph.eliminate_zeros()
    return graph
