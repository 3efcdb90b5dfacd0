"""Two coordinates for a sample of the cells: their place in the tissue, or a layout of the preclusterer's graph."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, eye_array

from camus.compute import one_hot, sample_per_group, scale_rows
from camus.contest import Contest
from camus.estimate.status import NOVEL
from camus.inputs import Inputs

GRAPH_CELLS, TISSUE_CELLS = 5_000, 16_000
# Every label keeps this many cells, unless that would take over half of the sample.
CELLS_PER_LABEL = 30
STEPS, NEIGHBOUR_DRAWS, STRANGERS = 400, 32, 3
# A third coordinate with no more values than this numbers the sections.
MAX_PLANES = 100


def cell_map(contest: Contest, inputs: Inputs, labels: pd.DataFrame) -> pd.DataFrame:
    rng, coordinates = np.random.default_rng(contest.seed), contest.query.coordinates
    groups = labels.groupby(["best_guess", labels["status"] == NOVEL], observed=True).ngroup().to_numpy()
    rows = sample_keeping_rare(groups, GRAPH_CELLS if coordinates is None else TISSUE_CELLS, rng)
    if coordinates is None:
        x, y = graph_layout(contracted(contest.graph, rows), rng).T
        return pd.DataFrame({"row": rows, "x": x, "y": y})
    sections = _sections(inputs, coordinates, rows)
    return pd.DataFrame({"row": rows, "x": coordinates[rows, 0], "y": coordinates[rows, 1], "section": sections})


def sample_keeping_rare(groups: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """About `size` sorted rows: a few of every group, and the rest in proportion."""
    sizes = np.bincount(groups)
    floors = np.minimum(sizes, np.clip(size // (2 * len(sizes)), 1, CELLS_PER_LABEL))
    share = max(size - floors.sum(), 0) / max((sizes - floors).sum(), 1)
    return sample_per_group(groups, floors + np.round(share * (sizes - floors)), rng)


def contracted(graph: csr_array, rows: np.ndarray) -> csr_array:
    """The graph among `rows`, each of which takes over the edges of the cells near it. Alone they would share few."""
    owners = np.full(graph.shape[0], -1)
    owners[rows] = np.arange(len(rows))
    while len(free := np.flatnonzero(owners < 0)):
        edges = graph[free].tocoo()
        reached = owners[edges.col] >= 0
        if not reached.any():
            break
        owners[free[edges.row[reached]]] = owners[edges.col[reached]]
    members = one_hot(owners, len(rows))
    joined = csr_array(members.T @ graph @ members)
    return csr_array(joined - joined * eye_array(len(rows)))


def graph_layout(graph: csr_array, rng: np.random.Generator) -> np.ndarray:
    """Forces like UMAP's on all nodes at once: a neighbour pulls, and a few strangers push.

    umap-learn would take longer to compile than a whole run takes. Positions are complex, to halve the lookups.
    """
    n = graph.shape[0]
    walk = scale_rows(csr_array(graph + 1e-6 * eye_array(n), dtype=np.float32))
    # Each row of the walk sums to 1, so a number between i and i + 1 draws a neighbour of node i by its weight.
    draws = np.arange(n)[:, None] + np.sort(rng.uniform(0.01, 0.99, (n, NEIGHBOUR_DRAWS)))
    drawn = np.searchsorted(np.cumsum(walk.data, dtype=np.float64), draws).clip(max=walk.nnz - 1)
    neighbours = rng.permuted(walk.indices[drawn], axis=1).T.astype(np.intp, order="C")
    strangers = rng.integers(n, size=(STRANGERS, n + STEPS))
    places = _rough_layout(walk, rng)
    for step, rate in enumerate(np.linspace(1, 0, STEPS, endpoint=False, dtype=np.float32)):
        pull = places.take(neighbours[step % NEIGHBOUR_DRAWS]) - places
        push = places - places.take(strangers[:, step : step + n])
        near, far = pull.real**2 + pull.imag**2, push.real**2 + push.imag**2
        places += rate * (pull * (1 / (1 + near)) + (push * (1.5 / ((0.05 + far) * (1 + far)))).sum(axis=0))
    return np.column_stack([places.real, places.imag])


def _rough_layout(walk: csr_array, rng: np.random.Generator) -> np.ndarray:
    """Noise, smoothed along the edges, on its two main axes: nearly the spectral layout, also for a graph in pieces."""
    noise = rng.standard_normal((walk.shape[0], 8), dtype=np.float32)
    for _ in range(40):
        noise = (noise + 3 * (walk @ noise)) / 4
    noise /= np.linalg.norm(noise, axis=1, keepdims=True)
    axes = np.linalg.svd(noise - noise.mean(axis=0), full_matrices=False)[0][:, :2]
    axes = 5 * np.sqrt(len(axes)) * axes + rng.normal(0, 0.1, axes.shape)
    return np.asarray(axes[:, 0] + 1j * axes[:, 1], dtype=np.complex64)


def _sections(inputs: Inputs, coordinates: np.ndarray, rows: np.ndarray) -> pd.Categorical:
    """The name of each row's section: a sample, a batch or a plane. An only section has an empty name."""
    query, parts = inputs.query, []
    samples, batch = query.samples, query.cells.batch
    if samples:
        parts.append(np.array(samples.types)[samples.codes[rows]])
    if batch is not None and len(np.unique(batch)) > (len(samples.types) if samples else 1):
        names = query.record.get("batches") or [f"section {code + 1}" for code in range(batch.max() + 1)]
        parts.append(np.array(names)[batch[rows]])
    if not parts and coordinates.shape[1] > 2 and 1 < len(np.unique(coordinates[:, 2])) <= MAX_PLANES:
        parts.append(np.char.mod("z = %g", coordinates[rows, 2]))
    named = [", ".join(own) for own in zip(*parts, strict=True)] or [""] * len(rows)
    return pd.Categorical(named, categories=list(dict.fromkeys(named)))
