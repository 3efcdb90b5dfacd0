"""Non-negative type weights for many cells at once."""

import numpy as np

from camus_plugins.annotators.rctd.likelihood import MIN_RATE, Likelihood

MAX_ITERATIONS = 25
TOLERANCE = 5e-3


def fit_weights(
    likelihood: Likelihood, levels: np.ndarray, totals: np.ndarray, profiles: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """Fisher scoring from `start` (cells by types), for `profiles` (types by genes). Cells leave as they converge."""
    n_types = len(profiles)
    products = (profiles[:, None] * profiles).reshape(n_types**2, -1).T
    weights, active = start.astype(np.float32), np.arange(len(start))
    for iteration in range(MAX_ITERATIONS):
        current, depth, counts = weights[active], totals[active, None], levels[active]
        rates = np.maximum((current * depth) @ profiles, MIN_RATE)
        gradient = (likelihood.slope(counts, rates) / rates) @ profiles.T * depth
        information = 1 / (rates * (1 + np.float32(likelihood.sigma**2) * rates))
        hessian = (information @ products * depth**2).reshape(-1, n_types, n_types)
        step = _non_negative_step(hessian, gradient, current)
        # Later steps are damped, since heavy tails can make full ones circle the optimum.
        weights[active] = np.maximum(current + (1 if iteration < 6 else 0.5) * step, current / 20)
        active = active[np.abs(step).sum(axis=1) > TOLERANCE]
        if not len(active):
            break
    return weights


def _non_negative_step(hessian: np.ndarray, gradient: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Minimise the quadratic model by coordinate descent, keeping weights plus step non-negative."""
    n_types = weights.shape[1]
    hessian = np.ascontiguousarray(hessian.transpose(1, 2, 0))
    gradient, target = gradient.T.copy(), weights.T.copy()
    for _ in range(1 if n_types == 1 else 4):
        for k in range(n_types):
            change = np.maximum(-gradient[k] / (hessian[k, k] + 1e-3), -target[k])
            target[k] += change
            gradient += hessian[k] * change
    return np.asarray(target.T - weights)
