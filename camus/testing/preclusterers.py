"""The contract of a preclusterer."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from camus.compute import adjusted_mutual_information
from camus.data import Cells, Memo, Neighbourhood
from camus.plugin import Preclusterer
from camus.read.query import MIN_QUERY_CELLS
from camus.testing.examples import easy_chromatin_task, easy_task
from camus.testing.judge import SEED_IT, Judge

FINER = (5, 15, 50)  # several, since a preclusterer may merge clusters that have become tiny


def check_preclusterer(
    preclusterer: Preclusterer, *, min_agreement: float = 0.9, resolution: float = 0.4, chromatin: bool = False
) -> None:
    """Raise an `AssertionError` unless a preclusterer keeps its contract.

    It must give a symmetric graph and numbered clusters in the query's order, which follow easy types and split as
    the resolution grows; bear an empty cell and the smallest query; leave its input alone; and repeat itself.

    Parameters
    ----------
    min_agreement
        The floor on the adjusted mutual information with well-separated types, at `resolution`.
    chromatin
        Whether the cells come with peaks.
    """
    judge = Judge(preclusterer.name)
    code = judge.loads(preclusterer, Preclusterer)
    task, truth = easy_chromatin_task() if chromatin else easy_task()

    def run(cells: Cells, when: str, *resolutions: float) -> tuple[csr_array, list[np.ndarray]]:
        with judge.running(when, cells):
            found = code(replace(cells, memo=Memo()), 1)
            judge.require(isinstance(found, Neighbourhood), "must return a Neighbourhood(graph, cluster).")
            _check_graph(judge, found.graph, len(cells))
            ways = found.cluster, *([found.rough] if found.rough else [])
            clusterings = [cluster(one) for cluster in ways for one in resolutions]
        for clusters in clusterings:
            _check_numbering(judge, clusters, len(cells))
        return found.graph, clusterings

    when = "on easy cells, of which the last has no counts"
    resolutions = [resolution * factor for factor in (1, *FINER)]
    graph, (clusters, *finer) = run(task.query, when, *resolutions)
    agreement = adjusted_mutual_information(clusters[:-1], truth[:-1])
    judge.require(
        agreement >= min_agreement,
        f"agrees with easy types by {agreement:.2f}, under {min_agreement}. Keep the query's order, and normalise.",
    )
    rows, columns = graph.nonzero()
    alike = np.mean(truth[rows] == truth[columns]) >= min_agreement
    judge.require(alike, "links cells of different types. Keep the query's order in the graph.")
    judge.require(np.max(finer) > clusters.max(), "gives no more clusters at a far higher resolution. Make use of it.")
    smallest = f"on {MIN_QUERY_CELLS} cells. Cap neighbours and components by the number of cells"
    run(task.query.take(np.arange(MIN_QUERY_CELLS)), smallest, resolution)
    again = run(task.query, "when it is run again", *resolutions)[1]
    judge.require(
        np.array_equal([clusters, *finer], again),
        f"gives other clusters for the same seed. {SEED_IT.format(seed='the seed')}",
    )


def _check_graph(judge: Judge, graph: csr_array, n_cells: int) -> None:
    square = isinstance(graph, csr_array) and graph.shape == (n_cells, n_cells)
    judge.require(square, "must return its graph as a scipy.sparse.csr_array of cells by cells.")
    valid = graph.nnz and np.isfinite(graph.data).all() and graph.data.min() >= 0
    judge.require(valid, "must give its graph edges, with weights that are finite and not negative.")
    judge.require(abs(graph - graph.T).max() < 1e-5, "returns a graph that is not symmetric. Add its transpose.")


def _check_numbering(judge: Judge, clusters: np.ndarray, n_cells: int) -> None:
    whole = isinstance(clusters, np.ndarray) and clusters.shape == (n_cells,) and clusters.dtype.kind == "i"
    judge.require(
        whole and np.array_equal(np.unique(clusters), np.arange(clusters.max() + 1)),
        "must return an integer array with each cell's cluster, numbered from 0 without gaps.",
    )
