"""bindSC: an estimate of the query's expression that is aligned with the reference and with the peaks in turn.

Every product of cells by cells has a rank of at most 50, so it is handled through 50 by 50 matrices.
"""

import numpy as np
from scipy.sparse import vstack

from camus.compute import fit_components, in_blocks, log_values, lsi, unit_rows
from camus.data import Embedding, Task
from camus_plugins.blocks.cca import cross_directions
from camus_plugins.blocks.variable_genes import stabilised_genes
from camus_plugins.catalogue.options import BindScOptions

COMPONENTS = 50
FITTED_CELLS = 10_000


def embed(task: Task, options: BindScOptions) -> Embedding:
    sides = task.reference, task.query
    genes = np.intersect1d(stabilised_genes(task.reference, options.genes), stabilised_genes(task.query, options.genes))
    share = min(1, FITTED_CELLS / (len(task.reference) + len(task.query)))
    rng = np.random.default_rng(task.seed)
    samples = [cells.take(np.flatnonzero(rng.random(len(cells)) < share)) for cells in sides]
    x = vstack([log_values(cells, genes) for cells in samples], format="csr")
    components = fit_components(x, COMPONENTS, seed=task.seed)
    reference, activity = (
        in_blocks(cells, lambda block: components.project(log_values(block, genes))).astype(np.float64)
        for cells in sides
    )
    left, right = aligned(reference, activity, lsi(task.query.measured, COMPONENTS).astype(np.float64), options)
    return Embedding(unit_rows(left), unit_rows(right))


def aligned(
    reference: np.ndarray, activity: np.ndarray, peaks: np.ndarray, options: BindScOptions
) -> tuple[np.ndarray, np.ndarray]:
    """The canonical vectors of the reference and of the converged estimate. Cells are rows."""
    rank = min(options.dimensions, reference.shape[1], peaks.shape[1])
    estimate = start = _unit(activity)
    for _ in range(options.iterations):
        for_reference, for_estimate = cross_directions(reference.T @ reference, estimate.T @ estimate, rank)
        left, right = reference @ for_reference, estimate @ for_estimate
        genes, _, components = np.linalg.svd(estimate.T @ peaks, full_matrices=False)
        from_reference, from_peaks = right @ (left.T @ reference), peaks @ (genes[:, :rank] @ components[:rank]).T
        blend = options.balance * _unit(from_reference) + (1 - options.balance) * _unit(from_peaks)
        previous, estimate = estimate, (1 - options.coupling) * blend + options.coupling * start
        if np.linalg.norm(estimate - previous) < 0.01 * np.linalg.norm(previous):
            break
    return left, right


def _unit(matrix: np.ndarray) -> np.ndarray:
    return np.asarray(matrix / max(float(np.linalg.norm(matrix)), 1e-30))
