"""Seurat's anchors: mutual nearest neighbours between two sets, and the labels that they carry."""

from dataclasses import dataclass

import numpy as np

from camus.compute import blocks, nearest, neighbour_average, one_hot, scale_rows, with_values
from camus.errors import MethodError


@dataclass(frozen=True, eq=False)
class Anchors:
    """Pairs of cells, sorted by query cell, and scores from 0 to 1."""

    reference: np.ndarray
    query: np.ndarray
    score: np.ndarray


def find_anchors(reference: np.ndarray, query: np.ndarray, k_anchor: int, k_score: int) -> Anchors:
    """Anchors in a joint space, scored by how far the neighbourhoods of their two cells overlap."""
    k = max(k_anchor, k_score)
    to_query = nearest(query, reference, k)[0]
    reached = np.unique(to_query[:, :k_anchor])  # no other query cell can be in an anchor
    to_reference = nearest(reference, query[reached], k)[0]
    mutual = (to_query[:, :k_anchor][to_reference[:, :k_anchor]] == reached[:, None, None]).any(axis=2)
    places, ranks = np.nonzero(mutual)
    order = np.lexsort((to_reference[places, ranks], places))
    places, cells = places[order], to_reference[places, ranks][order]
    among_reference = _neighbours_of(reference, cells, k_score)
    among_query = _neighbours_of(query, reached[places], k_score)
    overlap = _overlap(among_reference, to_reference[places, :k_score], len(reference))
    overlap += _overlap(among_query, to_query[cells, :k_score], len(query))
    low, high = np.quantile(overlap, [0.01, 0.9])
    score = np.clip((overlap - low) / (high - low), 0, 1) if high > low else np.ones(len(overlap))
    return Anchors(cells, reached[places], score)


def transfer_labels(anchors: Anchors, labels: np.ndarray, n_types: int, space: np.ndarray, k: int) -> np.ndarray:
    """Each query cell's probabilities: the votes of its anchors."""
    return carried(anchors, one_hot(labels[anchors.reference], n_types).toarray(), space, k)


def carried(anchors: Anchors, values: np.ndarray, space: np.ndarray, k: int) -> np.ndarray:
    """For each query cell, the mean of its k nearest anchors' rows of `values`, by nearness in `space` and score."""
    cells, first, counts = np.unique(anchors.query, return_index=True, return_counts=True)
    if len(cells) < 2:
        raise MethodError("fewer than two query cells have an anchor: the data sets look unrelated")
    neighbours, distances = nearest(space[cells], space, k)
    k = neighbours.shape[1]
    means = np.zeros((len(space), values.shape[1]), dtype=np.float32)
    for rows in blocks(len(space)):
        nearness = 1 - distances[rows] / np.maximum(distances[rows, -1:], 1e-12)
        offered = counts[neighbours[rows]]
        taken = np.clip(k - (np.cumsum(offered, axis=1) - offered), 0, offered).ravel()
        chosen = np.repeat(first[neighbours[rows]].ravel() - np.cumsum(taken) + taken, taken) + np.arange(taken.sum())
        # The small constant lets cells whose weights all vanish follow their anchors evenly.
        weights = -np.expm1(-np.repeat(nearness.ravel(), taken) * anchors.score[chosen] / 4) + 1e-12
        means[rows] = scale_rows(with_values(neighbour_average(chosen.reshape(-1, k), len(values)), weights)) @ values
    return means


def _neighbours_of(points: np.ndarray, cells: np.ndarray, k: int) -> np.ndarray:
    distinct, places = np.unique(cells, return_inverse=True)
    return np.asarray(nearest(points, points[distinct], k)[0][places])


def _overlap(first: np.ndarray, second: np.ndarray, n_points: int) -> np.ndarray:
    shared = neighbour_average(first, n_points) * neighbour_average(second, n_points)
    return np.diff(shared.indptr)
