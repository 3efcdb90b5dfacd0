"""MultiMAP: one UMAP graph, with neighbours within a set from its own features and between sets from shared ones."""

import numpy as np
from scipy.sparse import block_array, csr_array

from camus.compute import log_normalised, nearest, neighbour_average, with_values
from camus.data import Embedding, Task
from camus_plugins.annotators.multimap.layout import lay_out
from camus_plugins.blocks.centred import Centred, principal_directions
from camus_plugins.blocks.geometry import geometry_inputs, nearest_others, typical_total
from camus_plugins.blocks.graphs import bandwidths
from camus_plugins.catalogue.integration import MultiMapOptions

MANY_CELLS = 10_000


def embed(task: Task, options: MultiMapOptions) -> Embedding:
    sets = [Centred.scaled(log_normalised(side, typical_total(side))) for side in (task.reference, task.query)]
    loadings = principal_directions(sets, options.dimensions, task.seed)
    graph = joint_graph(geometry_inputs(task), (sets[0] @ loadings, sets[1] @ loadings), options.neighbours)
    epochs = options.epochs or (500 if graph.shape[0] <= MANY_CELLS else 200)
    points = lay_out(graph, len(task.reference), options.min_distance, epochs, task.seed)
    return Embedding(*np.split(points, [len(task.reference)]))


def joint_graph(own: tuple[np.ndarray, np.ndarray], shared: tuple[np.ndarray, np.ndarray], k: int) -> csr_array:
    """Each cell's k neighbours, and the weight that they sum to, are divided between the sets by their sizes."""

    def memberships(source: int, target: int) -> csr_array:
        count = max(2, round(k * len(own[target]) / sum(map(len, own))))
        if source == target:
            indices, distances = nearest_others(own[source], count - 1)
        else:
            indices, distances = nearest(shared[target], shared[source], count)
        beyond = distances - distances[:, :1]
        # Between sets, as in the original, the nearest cell's weight of 1 comes on top of the sum.
        width = bandwidths(beyond, np.log2(k) * count / k + (source != target))
        weights = np.exp(-beyond / np.maximum(width, 1e-3 * distances.mean(axis=1, keepdims=True) + 1e-12))
        return with_values(neighbour_average(indices, len(own[target])), weights.ravel())

    directed = block_array([[memberships(source, target) for target in (0, 1)] for source in (0, 1)], format="csr")
    return csr_array(directed + directed.T - directed * directed.T)
