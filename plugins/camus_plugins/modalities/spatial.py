"""Which of a reference's types a panel can tell apart."""

import numpy as np

from camus.compute import Profiles, group_means, log_normalised, sample_per_group
from camus.data import Task

FOLDS = 5
CELLS_PER_TYPE = 300
INSEPARABLE = 0.15


def inseparable_types(task: Task) -> list[tuple[int, int, float]]:
    """Cross-validate a linear discriminant on the shared genes; list the types often taken for another, worst first."""
    rng = np.random.default_rng(task.seed)
    rows = sample_per_group(task.labels, CELLS_PER_TYPE, rng)
    cells, labels = task.reference.take(rows), task.labels[rows]
    x = log_normalised(cells)[:, Profiles.of(cells, labels).pairwise_markers(20)].toarray()
    folds = np.argsort(np.lexsort((rng.random(len(labels)), labels))) % FOLDS
    confusion = np.zeros((task.n_types, task.n_types))
    for fold in range(FOLDS):
        held = folds == fold
        means = group_means(x[~held], labels[~held], task.n_types)
        residuals = x[~held] - means[labels[~held]]
        covariance = residuals.T @ residuals / len(residuals)
        covariance += np.eye(len(covariance)) * (np.trace(covariance) / len(covariance) + 1e-6) / 2
        weights = np.linalg.solve(covariance, means.T)
        scores = x[held] @ weights - (means * weights.T).sum(axis=1) / 2
        np.add.at(confusion, (labels[held], scores.argmax(axis=1)), 1)
    rates = confusion / confusion.sum(axis=1, keepdims=True)
    np.fill_diagonal(rates, 0)
    pairs = zip(*np.nonzero(rates >= INSEPARABLE), strict=True)
    return sorted(((int(a), int(b), float(rates[a, b])) for a, b in pairs), key=lambda triple: -triple[2])
