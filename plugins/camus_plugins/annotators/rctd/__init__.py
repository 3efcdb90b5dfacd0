"""RCTD: each cell as one type or a mixture of two, after a per-gene platform correction."""

import functools
import itertools

import numpy as np
from scipy.optimize import least_squares

from camus.compute import blocks, group_means, normalised, row_sums
from camus.data import Prediction, Task
from camus.errors import MethodError
from camus_plugins.annotators.rctd.likelihood import Likelihood
from camus_plugins.annotators.rctd.solver import fit_weights
from camus_plugins.catalogue.options import RctdOptions

MIN_GENES = 10
CANDIDATE_WEIGHT = 0.01
CONFIDENCE_MARGIN = 5
SIGMAS = np.concatenate([np.arange(10, 71), np.arange(72, 201, 2)]) / 100
CACHED_VALUES = 200_000


def transfer(task: Task, options: RctdOptions) -> Prediction:
    means = group_means(normalised(task.reference, 1), task.labels, task.n_types).astype(np.float64)
    pooled = np.asarray(task.query.x.sum(axis=0, dtype=np.float64))
    usable = (pooled >= 3) & np.array(["mt-" not in gene.lower() for gene in task.genes])
    bulk_genes = _distinctive(means, usable & (pooled >= 10), fold=0.5, level=1.25e-4)
    genes = _distinctive(means, usable, fold=0.75, level=2e-4)
    shares = pooled / pooled.sum()
    mixture = _bulk_proportions(means[:, bulk_genes], shares[bulk_genes]) @ means[:, genes]
    profiles = (means[:, genes] * shares[genes] / np.maximum(mixture, 1e-12)).astype(np.float32)
    x, totals = task.query.x[:, genes], np.maximum(row_sums(task.query.x), 1)

    def counts(rows: np.ndarray | slice) -> np.ndarray:
        return np.asarray(np.minimum(x[rows].toarray() + 0.5, options.max_count).astype(np.int32))

    deep = np.flatnonzero(totals >= min(300, np.quantile(totals, 0.8)))
    sample = np.random.default_rng(task.seed).permutation(deep)[:1000]
    sigma = _choose_sigma(counts(sample), totals[sample], profiles)
    likelihood = Likelihood(np.arange(int(min(x.data.max() + 0.5, options.max_count)) + 1), sigma)

    weights, labels = np.empty((len(totals), task.n_types), np.float32), np.empty(len(totals), np.int32)
    for rows in blocks(len(totals), 8192):
        block = counts(rows)
        weights[rows] = _fit(likelihood, block, totals[rows], profiles)[0]
        doublets = options.mode == "doublet"
        labels[rows] = (
            _first_types(likelihood, block, totals[rows], profiles, weights[rows])
            if doublets
            else weights[rows].argmax(axis=1)
        )
    weights += 1e-9
    return Prediction(labels, weights / weights.sum(axis=1, keepdims=True))


def _distinctive(means: np.ndarray, usable: np.ndarray, *, fold: float, level: float) -> np.ndarray:
    others = (means.sum(axis=0) - means) / (len(means) - 1)
    raised = (np.log(means + 1e-9) - np.log(np.maximum(others, 0) + 1e-9) > fold) & (means > level)
    genes = np.flatnonzero(raised.any(axis=0) & usable)
    if len(genes) < MIN_GENES:
        raise MethodError(f"RCTD needs {MIN_GENES} genes that tell types apart; there are {len(genes)}")
    return genes


def _bulk_proportions(means: np.ndarray, shares: np.ndarray) -> np.ndarray:
    def misfit(weights: np.ndarray) -> np.ndarray:
        return np.asarray(np.log(weights @ means + 1e-12) - np.log(shares))

    weights = least_squares(misfit, np.full(len(means), 1 / len(means)), bounds=(0, np.inf), max_nfev=100).x
    return np.asarray(weights / weights.sum())


def _fit(
    likelihood: Likelihood,
    levels: np.ndarray,
    totals: np.ndarray,
    profiles: np.ndarray,
    start: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and losses, a few cells at a time so that the work stays in the processor's cache."""
    if start is None:
        start = np.full((len(totals), len(profiles)), 1 / len(profiles))
    weights, losses = np.empty(start.shape, np.float32), np.empty(len(totals), np.float32)
    for rows in blocks(len(totals), max(CACHED_VALUES // profiles.shape[1], 64)):
        weights[rows] = fit_weights(likelihood, levels[rows], totals[rows], profiles, start[rows])
        losses[rows] = likelihood.total(levels[rows], (weights[rows] * totals[rows, None]) @ profiles)
    return weights, losses


def _choose_sigma(counts: np.ndarray, totals: np.ndarray, profiles: np.ndarray) -> float:
    """Alternate between fitting weights and moving sigma to the best value nearby."""
    present, levels = np.unique(counts, return_inverse=True)
    levels = levels.reshape(counts.shape).astype(np.int32)
    likelihood_at = functools.lru_cache(32)(lambda place: Likelihood(present, float(SIGMAS[place])))
    place = int(np.searchsorted(SIGMAS, 1))
    for _ in range(8):
        rates = (_fit(likelihood_at(place), levels, totals, profiles)[0] * totals[:, None]) @ profiles
        nearby = range(max(place - 8, 0), min(place + 9, len(SIGMAS)))
        losses = [
            min(likelihood_at(other).total(levels, factor * rates).sum() for factor in (0.8, 0.9, 1, 1.1, 1.2))
            for other in nearby
        ]
        previous, place = place, nearby[int(np.argmin(losses))]
        if place == previous:
            break
    return float(SIGMAS[place])


def _first_types(
    likelihood: Likelihood, counts: np.ndarray, totals: np.ndarray, profiles: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Of each cell's best pair of types, the one that no good pair lacks, or else the one that fits better alone."""
    n_cells, n_types = weights.shape
    candidates = weights >= np.minimum(CANDIDATE_WEIGHT, np.sort(weights, axis=1)[:, -2:-1])

    def losses(types: tuple[int, ...], wanted: np.ndarray) -> np.ndarray:
        rows, found = np.flatnonzero(wanted), np.full(n_cells, np.inf, np.float32)
        start = weights[rows][:, types] + 0.02
        start *= weights[rows].sum(axis=1, keepdims=True) / start.sum(axis=1, keepdims=True)
        found[rows] = _fit(likelihood, counts[rows], totals[rows], profiles[list(types)], start)[1]
        return found

    pairs = np.array(list(itertools.combinations(range(n_types), 2)))
    paired = np.column_stack([losses((a, b), candidates[:, a] & candidates[:, b]) for a, b in pairs])
    best = pairs[paired.argmin(axis=1)]
    good = paired < paired.min(axis=1, keepdims=True) + CONFIDENCE_MARGIN
    member = (pairs[:, :, None] == np.arange(n_types)).any(axis=1)
    confident = np.take_along_axis(good.astype(np.float32) @ ~member == 0, best, axis=1)
    undecided = confident[:, 0] == confident[:, 1]
    alone = np.column_stack([losses((k,), undecided & (best == k).any(axis=1)) for k in range(n_types)])
    return np.where(undecided, alone.argmin(axis=1), np.where(confident[:, 0], best[:, 0], best[:, 1]))
