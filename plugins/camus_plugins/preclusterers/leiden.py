"""The paper's recipe without a dense matrix and without compilation, and corrected for batches if there are any."""

import importlib
import threading

from camus.compute import fit_components
from camus.data import Cells, Neighbourhood
from camus_plugins.blocks.batches import without_batches
from camus_plugins.blocks.graphs import fuzzy_graph, leiden_neighbourhood
from camus_plugins.blocks.variable_genes import dispersed_log_values
from camus_plugins.preclusterers import COMPONENTS, NEIGHBOURS, VARIABLE_GENES


def neighbourhood(cells: Cells, seed: int) -> Neighbourhood:
    # igraph takes as long to import as 10,000 cells take to embed, so the two run side by side.
    threading.Thread(target=importlib.import_module, args=["igraph"]).start()
    x = cells.x if cells.kind == "scaled" else dispersed_log_values(cells, VARIABLE_GENES)
    points = fit_components(x, COMPONENTS, seed=seed).project(x)
    graph = fuzzy_graph(without_batches(points, cells.batch, seed), NEIGHBOURS)
    return leiden_neighbourhood(graph, seed)
