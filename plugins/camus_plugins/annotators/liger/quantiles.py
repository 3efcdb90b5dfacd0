"""LIGER's last step: within each cluster, one set's factors take on the distribution of the other's."""

import numpy as np

from camus.compute import nearest, neighbour_average, one_hot

VOTERS = 20
MIN_CELLS = 20
LEVELS = np.linspace(0, 1, 51)


def align_quantiles(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cells by factors of both sets. The larger set stays as it is."""
    if len(second) > len(first):
        return align_quantiles(second, first)[::-1]
    fixed, moved, aligned = _clusters(first), _clusters(second), second.copy()
    for cluster in range(first.shape[1]):
        model, rows = first[fixed == cluster], np.flatnonzero(moved == cluster)
        if min(len(model), len(rows)) >= MIN_CELLS:
            sources, targets = (np.quantile(values, LEVELS, axis=0).T for values in (second[rows], model))
            aligned[rows] = np.transpose(list(map(_warped, second[rows].T, sources, targets)))
    return first, aligned


def _clusters(loadings: np.ndarray) -> np.ndarray:
    """Each cell's largest factor, after a vote of its neighbours."""
    largest = (loadings / np.maximum(np.linalg.norm(loadings, axis=0), 1e-12)).argmax(axis=1)
    voters = neighbour_average(nearest(loadings, loadings, VOTERS)[0], len(loadings))
    return np.asarray((voters @ one_hot(largest, loadings.shape[1])).toarray().argmax(axis=1))


def _warped(values: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    knots, ties = np.unique(source, return_inverse=True)
    if len(knots) < 2 or not np.ptp(target):
        return np.zeros_like(values)
    return np.asarray(np.interp(values, knots, np.bincount(ties, target) / np.bincount(ties)))
