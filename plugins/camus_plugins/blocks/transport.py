"""Gromov-Wasserstein plans, which pair cells so that distances within both sets agree, and an embedding from one."""

from collections.abc import Callable

import numpy as np
import ot
from scipy.linalg import cholesky, eigh, solve_triangular
from scipy.sparse import csr_array
from scipy.sparse.csgraph import laplacian
from scipy.special import rel_entr

from camus.compute import with_values
from camus.data import Embedding
from camus.errors import MethodError

# A plan has settled when a step moves less than this share of its mass.
TOLERANCE = 1e-3
SINKHORN_SWEEPS = 100
MAX_EXPONENT = 300


def balanced_plan(first: np.ndarray, second: np.ndarray, epsilon: float, steps: int) -> np.ndarray:
    """Every cell is matched in full. `first` and `second` are the distances within each set."""
    masses = ot.unif(len(first)), ot.unif(len(second))
    solve = _sinkhorn(*masses, epsilon)
    return _settled(first, second, np.outer(*masses), lambda cost, _: solve(2 * cost), steps)


def partial_plan(first: np.ndarray, second: np.ndarray, share: float, epsilon: float, steps: int) -> np.ndarray:
    """Only `share` of the smaller set is matched, and as many cells of the larger. A dummy cell absorbs the rest."""
    n, m = len(first), len(second)
    if n == m and share == 1:
        return balanced_plan(first, second, epsilon, steps)
    matched = share * min(n, m)
    masses = [np.append(np.ones(own), other - matched + 1e-9) / (n + m - matched) for own, other in ((n, m), (m, n))]
    solve = _sinkhorn(masses[0], masses[1], epsilon)

    def with_dummies(cost: np.ndarray, _: np.ndarray) -> np.ndarray:
        extended = np.pad(cost, (0, 1))
        extended[-1, -1] = 100 * cost.max()
        return solve(extended)[:-1, :-1]

    return _settled(first, second, np.full((n, m), max(n, m) ** -2.0), with_dummies, steps)


def unbalanced_plan(first: np.ndarray, second: np.ndarray, epsilon: float, rho: float, steps: int) -> np.ndarray:
    """A cell may gain or lose mass, at a price of `rho` times the Kullback-Leibler divergence."""
    a, b = ot.unif(len(first)), ot.unif(len(second))
    start = None

    def improved(cost: np.ndarray, plan: np.ndarray) -> np.ndarray:
        nonlocal start
        mass, strays = plan.sum(), rel_entr(plan.sum(axis=1), a).sum() + rel_entr(plan.sum(axis=0), b).sum()
        cost = (cost + rho * strays + epsilon * rel_entr(plan, a[0] * b[0]).sum()) / mass
        settings = {"warmstart": start, "numItermax": SINKHORN_SWEEPS, "log": True}
        new, log = ot.sinkhorn_unbalanced(a, b, cost, epsilon, rho, "sinkhorn_translation_invariant", **settings)
        start = log["logu"], log["logv"]
        return np.asarray(new * np.sqrt(mass / new.sum()))

    return _settled(first, second, np.outer(a, b), improved, steps)


def co_embed(first: csr_array, second: csr_array, plan: np.ndarray, weight: float, dimensions: int) -> Embedding:
    """Keep neighbours of each graph of distances together and, by `weight`, the cells that the plan pairs."""
    plan = len(plan) * plan
    roots = []
    for graph, mass in ((first, plan.sum(axis=1)), (second, plan.sum(axis=0))):
        stiffness = laplacian(with_values(graph, 1 / graph.data.astype(np.float64))).toarray()
        roots.append(cholesky(stiffness + np.diag(weight * mass + 1e-8), lower=True))
    whitened = solve_triangular(roots[1], solve_triangular(roots[0], plan, lower=True).T, lower=True).T
    kept = len(plan) - min(dimensions, *plan.shape), len(plan) - 1
    left = eigh(whitened @ whitened.T, subset_by_index=kept)[1][:, ::-1]
    right = whitened.T @ left
    right /= np.maximum(np.linalg.norm(right, axis=0), 1e-300)
    return Embedding(solve_triangular(roots[0].T, left), solve_triangular(roots[1].T, right))


def _settled(
    first: np.ndarray, second: np.ndarray, plan: np.ndarray, improve: Callable[..., np.ndarray], steps: int
) -> np.ndarray:
    """Replace the plan by the best one under its own cost: how far each pairing distorts distances to all others."""
    squares, fastest = (first**2, second**2), 0.0
    for _ in range(steps):
        single = np.maximum(plan, 1e-20).astype(np.float32)  # subnormal numbers would slow the products a hundredfold
        cost = np.add.outer(squares[0] @ single.sum(axis=1), squares[1] @ single.sum(axis=0))
        cost -= 2 * (first @ single @ second)
        plan, before = improve(cost.astype(np.float64), plan), plan
        if not np.isfinite(plan).all() or not plan.any():
            raise MethodError("the transport plan broke down: raise the option epsilon")
        moved = np.abs(plan - before).sum() / plan.sum()
        # The uniform start is nearly a fixed point, so small steps count only once they have begun to shrink.
        if moved < TOLERANCE and moved <= fastest / 10:
            break
        fastest = max(fastest, moved)
    return plan


def _sinkhorn(a: np.ndarray, b: np.ndarray, epsilon: float) -> Callable[[np.ndarray], np.ndarray]:
    """A solver for these marginals that starts from its last solution."""
    start = None

    def solve(cost: np.ndarray) -> np.ndarray:
        nonlocal start
        # Shifting rows and columns changes no plan, and leaves each with an entry that cannot underflow.
        cost -= cost.min(axis=1, keepdims=True)
        cost -= cost.min(axis=0)
        settings = {"warmstart": start, "numItermax": SINKHORN_SWEEPS, "stopThr": 1e-7, "log": True, "warn": False}
        plan, log = ot.sinkhorn(a, b, np.minimum(cost, MAX_EXPONENT * epsilon), epsilon, **settings)
        start = np.log(log["u"]), np.log(log["v"])
        return np.asarray(plan)

    return solve
