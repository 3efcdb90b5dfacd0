"""Our own annotator. It starts from marker correlations, then alternates between labelling the query and learning
from those labels how its platform distorts each gene, how common each type is, and how each looks in the query."""

import numpy as np
from scipy.sparse import csr_array

from camus.compute import (
    TEMPERATURE,
    fit_components,
    group_means,
    log_values,
    match_quality,
    row_sums,
    scale_rows,
    softmax,
    totals,
    unit_rows,
)
from camus.data import Cells, Prediction, Task
from camus_plugins.blocks.matching import marker_genes, smoothed, type_correlation, typical_depth
from camus_plugins.blocks.space import spatial_neighbours
from camus_plugins.catalogue.options import ProfileMatchOptions

ROUNDS = 4
MAX_DEPTH = 2000
# Counts of one cell are not independent evidence: however many it has, they weigh no more than this many.
EFFECTIVE_COUNTS = 100
BACKGROUND = 0.3
SPATIAL_NEIGHBOURS = 30


def transfer(task: Task, options: ProfileMatchOptions) -> Prediction:
    genes, correlation = marker_genes(task), smoothed(type_correlation(task), task, 0.7)
    depth = min(typical_depth(task.query), MAX_DEPTH)
    counts = _damped(task.query, genes, min(3 * depth, MAX_DEPTH), options.count_power)
    rates = group_means(_damped(task.reference, genes, depth, options.count_power), task.labels, task.n_types)
    rates = rates / np.maximum(rates.sum(axis=1, keepdims=True), 1e-9) + 1e-6
    x = log_values(task.query, genes, typical_depth(task.query))
    points = unit_rows(fit_components(x, 20, seed=task.seed).project(x))
    quality, tempering = match_quality(correlation, 4)[:, None], 1 + row_sums(counts)[:, None] / EFFECTIVE_COUNTS

    belief = softmax(correlation / TEMPERATURE)
    for _ in range(ROUNDS):
        likelihood = counts @ np.log(_rates_in_query(rates, counts, belief * quality)).T / tempering
        scores = smoothed(likelihood, task, options.smoothing) + options.correlation_weight * correlation / TEMPERATURE
        scores += options.discriminant_weight * _discriminant(points, belief)
        scores += 1.25 * np.log(belief.mean(axis=0) + 0.01)
        belief = softmax(scores)
    if task.query.coordinates is not None and options.space_weight:
        neighbours = spatial_neighbours(task.query, SPATIAL_NEIGHBOURS)
        for _ in range(3):
            belief = softmax(scores + options.space_weight * _spatial_prior(belief, neighbours))
    return Prediction.from_probabilities(belief)


def _damped(cells: Cells, genes: np.ndarray, depth: float, power: float) -> csr_array:
    """Counts on `genes`, deep cells scaled down to `depth`, and bursts damped by a power."""
    limit = np.maximum(totals(cells), depth) if cells.kind == "counts" else totals(cells)
    x = scale_rows(cells.x[:, genes], depth, limit)
    x.data = np.minimum(x.data, x.data**power)
    return x


def _rates_in_query(rates: np.ndarray, counts: csr_array, belief: np.ndarray) -> np.ndarray:
    """Each type's gene shares on the query's platform: a gain per gene times the reference's, plus a background."""
    observed = np.asarray(belief.T @ counts, dtype=np.float64)
    depths, sizes = observed.sum(axis=1, keepdims=True) + 1e-6, belief.sum(axis=0) + 1e-3
    balance = sizes**-0.4 / (np.sum(sizes**0.6) / sizes.sum())  # rare types count for more than their share
    pooled = counts.sum(axis=0, dtype=np.float64) + 0.1
    pooled /= pooled.sum()
    gain = (1 - BACKGROUND) * (balance @ observed + 0.1) / (balance @ (depths * rates))
    background, scaled = BACKGROUND * pooled, rates
    for _ in range(5):
        ratio = observed / (gain * scaled + background)
        gain = gain * (balance @ (ratio * scaled) + 1e-3) / (balance @ (depths * scaled) + 1e-3)
        background = (background * (balance @ ratio) + 100 * BACKGROUND * pooled) / (balance @ depths + 100)
        scaled = rates * max(1 - background.sum(), 0.05) / (gain * rates).sum(axis=1, keepdims=True)
    modelled = gain * scaled + background
    modelled /= modelled.sum(axis=1, keepdims=True)
    blended = modelled**0.85 * ((observed + 500 * modelled) / (depths + 500)) ** 0.15
    return np.asarray(blended / blended.sum(axis=1, keepdims=True), dtype=np.float32)


def _discriminant(points: np.ndarray, belief: np.ndarray) -> np.ndarray:
    """Linear discriminant scores, fitted on the query's own components and current labels."""
    sizes = belief.sum(axis=0)
    means = belief.T @ points / (sizes[:, None] + 1)
    within = (points.T @ points - (means.T * sizes) @ means) / len(points)
    within += np.eye(len(within)) * (0.1 * np.trace(within) / len(within) + 1e-6)
    weights = np.linalg.solve(within, means.T)
    return np.asarray(points @ weights - (means * weights.T).sum(axis=1) / 2)


def _spatial_prior(belief: np.ndarray, neighbours: csr_array) -> np.ndarray:
    """Log odds from the types around each cell. A type counts only as far as neighbours predict it in this query."""
    around, shares = neighbours @ belief, belief.mean(axis=0)
    around -= around.mean(axis=0)
    slopes = np.clip((around * belief).sum(axis=0) / ((around**2).sum(axis=0) + 1), 0, 1)
    return np.asarray(np.log((np.maximum(shares + slopes * around, 0) + 0.1 * shares + 1e-3) / (1.1 * shares + 1e-3)))
