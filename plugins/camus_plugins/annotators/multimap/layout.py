"""UMAP's layout in the plane, with all edges of a batch moved at once. A point is a complex number."""

import numpy as np
from scipy.optimize import curve_fit
from scipy.sparse import csr_array

from camus.compute import row_sums

NEGATIVES = 5
MAX_PULL = 4
START_ITERATIONS = 200
# A point that is moved by many stale gradients at once overshoots, so a batch holds about two edges of each.
EDGES_PER_POINT = 2


def lay_out(graph: csr_array, n_first: int, min_distance: float, epochs: int, seed: int) -> np.ndarray:
    """Points by 2. The first `n_first` points are one set; an edge within a set draws its negatives from that set."""
    rng, n_points = np.random.default_rng(seed), graph.shape[0]
    edges = graph.tocoo()
    order = rng.permutation(np.flatnonzero(edges.data >= edges.data.max() / epochs))
    heads, tails = edges.row[order].astype(np.intp), edges.col[order].astype(np.intp)
    rates, due = edges.data[order] / edges.data.max(), rng.random(len(order), dtype=np.float32)
    low = np.where(np.minimum(heads, tails) >= n_first, n_first, 0)
    span = np.where(np.maximum(heads, tails) < n_first, n_first, n_points) - low
    points, (a, b) = _spectral_start(graph, rng), _curve(min_distance)
    for epoch in range(epochs):
        due += rates
        active = np.flatnonzero(due >= 1)
        due[active] -= 1
        for batch in np.array_split(active, len(active) // (EDGES_PER_POINT * n_points) + 1):
            head, tail = heads[batch], tails[batch]
            others = (rng.random((NEGATIVES, len(batch)), dtype=np.float32) * span[batch]).astype(np.intp) + low[batch]
            pull, push = _forces(points[head] - points[tail], points[head] - points[others], a, b)
            moves = np.zeros_like(points)
            np.add.at(moves, head, pull + push.sum(axis=0))
            np.subtract.at(moves, tail, pull)
            points += (1 - epoch / epochs) * moves
    return points.view(np.float32).reshape(-1, 2)


def _forces(along: np.ndarray, apart: np.ndarray, a: float, b: float) -> tuple[np.ndarray, np.ndarray]:
    near, far = (gaps.real**2 + gaps.imag**2 + 1e-12 for gaps in (along, apart))
    power = a * near**b
    forces = along * (-2 * b * power / (near * (1 + power))), apart * (2 * b / ((1e-3 + far) * (1 + a * far**b)))
    for force in forces:
        np.clip(force.view(np.float32), -MAX_PULL, MAX_PULL, out=force.view(np.float32))
    return forces


def _curve(min_distance: float) -> tuple[float, float]:
    """The a and b for which 1 / (1 + a d^2b) is flat up to `min_distance`, and then falls exponentially."""
    distances = np.linspace(0, 3, 300)
    wanted = np.minimum(np.exp(min_distance - distances), 1)
    a, b = curve_fit(lambda d, a, b: 1 / (1 + a * d ** (2 * b)), distances, wanted)[0]
    return float(a), float(b)


def _spectral_start(graph: csr_array, rng: np.random.Generator) -> np.ndarray:
    """The two slowest modes of a lazy random walk, in a square of side 10. Unlike Lanczos, it cannot fail to end."""
    degrees = row_sums(graph)[:, None] + 1e-12
    modes = rng.standard_normal((graph.shape[0], 2), dtype=np.float32)
    for _ in range(START_ITERATIONS):
        modes += graph @ modes / degrees
        modes = np.linalg.qr(modes - modes.mean(axis=0))[0]
    modes = 10 * (modes - modes.min(axis=0)) / (np.ptp(modes, axis=0) + 1e-12) + rng.normal(0, 1e-4, modes.shape)
    return np.asarray(modes[:, 0] + 1j * modes[:, 1], dtype=np.complex64)
