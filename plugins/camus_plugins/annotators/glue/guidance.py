"""What guides GLUE's alignment: a graph of features, and a weight for each cell."""

from collections.abc import Sequence

import networkx
import numpy as np
from scipy.sparse import csr_array

from camus.compute import group_means, unit_rows
from camus_plugins.blocks.graphs import fuzzy_graph, leiden

NEIGHBOURS = 15
MIN_COSINE = 0.5


def guidance_graph(links: csr_array, peaks: Sequence[str], genes: Sequence[str]) -> networkx.DiGraph:
    """Each link in both directions, and a loop on every feature."""
    pairs = [(peaks[peak], genes[gene]) for peak, gene in zip(*links.nonzero(), strict=True)]
    graph = networkx.DiGraph()
    graph.add_edges_from([*pairs, *(pair[::-1] for pair in pairs)], weight=1.0, sign=1)
    graph.add_edges_from([(name, name) for name in (*genes, *peaks)], weight=1.0, sign=1)
    return graph


def balancing_weights(codes: Sequence[np.ndarray], seed: int) -> list[np.ndarray]:
    """For two sides, weights that make matching clusters count alike, and a cluster without a match not at all.

    scglue's own gives NaN when no clusters match. Here every cell then counts the same.
    """
    clusters = [leiden(fuzzy_graph(unit_rows(side), NEIGHBOURS), seed)(1.0) for side in codes]
    first, second = (unit_rows(group_means(x, c, c.max() + 1)) for x, c in zip(codes, clusters, strict=True))
    cosines = first @ second.T
    matches = np.where(cosines < MIN_COSINE, 0, cosines) ** 4
    weights = [(m.sum(axis=1) / np.bincount(c))[c] for m, c in zip((matches, matches.T), clusters, strict=True)]
    return [side / side.mean() if matches.any() else np.ones(len(side)) for side in weights]
