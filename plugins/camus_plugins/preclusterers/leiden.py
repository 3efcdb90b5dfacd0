"""The paper's recipe without a dense matrix and without compilation."""

import numpy as np

from camus.compute import fit_components, row_sums, scale_rows
from camus.data import Cells, Neighbourhood
from camus_plugins.blocks.graphs import fuzzy_graph, leiden
from camus_plugins.blocks.variable_genes import dispersed_genes
from camus_plugins.preclusterers import COMPONENTS, NEIGHBOURS, VARIABLE_GENES


def neighbourhood(cells: Cells, seed: int) -> Neighbourhood:
    x = cells.x
    if cells.kind != "scaled":
        x = scale_rows(x[:, dispersed_genes(cells, VARIABLE_GENES)], 1e4, row_sums(x))
        np.log1p(x.data, out=x.data)
    graph = fuzzy_graph(fit_components(x, COMPONENTS, seed=seed).project(x), NEIGHBOURS)
    return Neighbourhood(graph, leiden(graph, seed))
