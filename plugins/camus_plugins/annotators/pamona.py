"""Pamona: partial optimal transport between geodesic distances, so that some cells may stay unmatched."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from camus.compute import nearest
from camus.data import Embedding, Task
from camus_plugins.blocks.geometry import distance_graph, geodesics, geometry_inputs
from camus_plugins.blocks.transport import co_embed, partial_plan
from camus_plugins.catalogue.integration import PamonaOptions


def embed(task: Task, options: PamonaOptions) -> Embedding:
    sides = geometry_inputs(task)
    graphs = [distance_graph(points, options.neighbours) for points in sides]
    lengths = (geodesics(connected(graph, points)) for graph, points in zip(graphs, sides, strict=True))
    first, second = (distances / max(distances.max(), 1e-12) for distances in lengths)
    plan = partial_plan(first, second, options.shared, options.epsilon, options.iterations)
    return co_embed(graphs[0], graphs[1], plan, options.pairing_weight, options.dimensions)


def connected(graph: csr_array, points: np.ndarray) -> csr_array:
    """The graph with its components joined, one at a time, by their closest pairs."""
    while (components := connected_components(graph, directed=False)[1]).any():
        inside, outside = np.flatnonzero(components == 0), np.flatnonzero(components)
        indices, distances = nearest(points[inside], points[outside], 1)
        closest = distances.argmin()
        ends = [inside[indices[closest, 0]], outside[closest]]
        graph = graph + csr_array(([max(distances.min(), 1e-6)] * 2, (ends, ends[::-1])), shape=graph.shape)
    return graph
