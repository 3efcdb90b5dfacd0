"""Diffusion distances in linear time."""

import numpy as np
from scipy.sparse import csr_array

from camus.compute import nearest, neighbour_average, scale_rows, with_values

TIMES = 30, 50, 70
BANDWIDTH_NEIGHBOUR = 5
DECAY = 40
PROJECTIONS = 128


def random_walk(points: np.ndarray) -> csr_array:
    """The transition matrix of a kernel that falls steeply beyond each cell's fifth neighbour."""
    indices, distances = nearest(points, points, 4 * BANDWIDTH_NEIGHBOUR)
    width = distances[:, : BANDWIDTH_NEIGHBOUR + 1].max(axis=1, keepdims=True) + 1e-12
    weights = np.exp(-(np.minimum(distances / width, 1.1) ** DECAY))
    kernel = with_values(neighbour_average(indices, len(points)), weights.ravel())
    return scale_rows(csr_array(kernel + kernel.T))


def diffusion_coordinates(walk: csr_array, seed: int) -> np.ndarray:
    """Times by cells by coordinates, whose distances follow those between the rows of each power of `walk`.

    A random projection keeps distances, and lets the powers be applied without being formed.
    """
    projected, kept = np.random.default_rng(seed).standard_normal((walk.shape[0], PROJECTIONS), np.float32), []
    for time in range(1, max(TIMES) + 1):
        projected = walk @ projected
        projected -= projected.mean(axis=0)
        if time in TIMES:
            kept.append(projected / max(float(np.linalg.norm(projected)), 1e-30))
    return np.stack(kept)
