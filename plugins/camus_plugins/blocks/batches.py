"""Remove the differences between batches from an embedding, after Harmony (Korsunsky et al. 2019)."""

import numpy as np

from camus.compute import one_hot, softmax, unit_rows

CELLS_PER_CLUSTER = 30
MAX_CLUSTERS = 100
ROUNDS = 10
STEPS = 4
PARTS = 10
SOFTNESS = 0.1
DIVERSITY = 2.0
RIDGE = 0.2
NEGLIGIBLE = 1e-5


def without_batches(points: np.ndarray, batch: np.ndarray | None, seed: int = 0) -> np.ndarray:
    """Cells by components, with each batch moved onto the others within soft clusters that favour mixed batches.

    A cluster that one batch has to itself stays where it is, so a type that only one sample holds stays apart.
    """
    if batch is None or len(found := np.unique(batch)) < 2:
        return points
    rng, batch = np.random.default_rng(seed), np.searchsorted(found, batch)
    points = corrected = np.asarray(points, np.float32)
    shares = np.bincount(batch) / len(batch)
    n_clusters = int(np.clip(len(points) // CELLS_PER_CLUSTER, 2, MAX_CLUSTERS))
    weights = _first_clusters(unit_rows(points), n_clusters, rng)
    for _ in range(ROUNDS):
        directions = unit_rows(corrected)
        for _ in range(STEPS):
            _reassign(directions, weights, batch, shares, rng)
        corrected = _moved(points, weights, batch, shares)
    return corrected


def _closeness(directions: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.asarray(directions @ centres.T * np.float32(2 / SOFTNESS))


def _first_clusters(directions: np.ndarray, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    sample = directions[rng.permutation(len(directions))[:20_000]]
    centres = sample[:n_clusters]
    for _ in range(10):
        centres = unit_rows(one_hot(np.argmax(sample @ centres.T, axis=1), len(centres)).T @ sample)
    return softmax(_closeness(directions, centres)).astype(np.float32)


def _reassign(
    directions: np.ndarray, weights: np.ndarray, batch: np.ndarray, shares: np.ndarray, rng: np.random.Generator
) -> None:
    """Update `weights` a part at a time, steering cells to the clusters that lack their batch."""
    centres = unit_rows(weights.T @ directions)
    observed = one_hot(batch, len(shares)).T @ weights
    for rows in np.array_split(rng.permutation(len(batch)), PARTS):
        members = one_hot(batch[rows], len(shares)).T
        observed = np.maximum(observed - members @ weights[rows], 0)
        expected = np.outer(shares, observed.sum(axis=0))
        bonus = (DIVERSITY * np.log((expected + 1) / (observed + expected + 1))).astype(np.float32)
        weights[rows] = softmax(_closeness(directions[rows], centres) + bonus[batch[rows]])
        observed += members @ weights[rows]


def _moved(points: np.ndarray, weights: np.ndarray, batch: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Subtract each batch's offset in each cluster: a ridge regression, which one-hot batches solve in closed form."""
    groups = [np.flatnonzero(batch == code) for code in range(len(shares))]
    sizes = np.array([weights[rows].sum(axis=0) for rows in groups])[:, :, None]
    sums = np.array([weights[rows].T @ points[rows] for rows in groups])
    ridge = RIDGE * shares[:, None, None] * sizes.sum(axis=0) + NEGLIGIBLE
    kept = ridge / (sizes + ridge)
    centres = (kept * sums).sum(axis=0) / ((kept * sizes).sum(axis=0) + NEGLIGIBLE)
    offsets = ((sums - sizes * centres) / (sizes + ridge)).astype(np.float32)
    moved = points.copy()
    for rows, own in zip(groups, offsets, strict=True):
        moved[rows] -= weights[rows] @ own
    return moved
