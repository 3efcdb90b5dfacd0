"""The network's input: gene nodes, cell features, and batches of cells with their edges."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import block_array, block_diag, csr_array, eye_array, vstack

from camus.compute import (
    column_moments,
    fit_components,
    log_normalised,
    nearest,
    neighbour_average,
    row_sums,
    scale_rows,
    unit_rows,
)
from camus.data import Cells, Homology, Task
from camus.errors import MethodError
from camus_plugins.blocks.graphs import fuzzy_graph, leiden
from camus_plugins.blocks.markers import t_test_markers
from camus_plugins.blocks.variable_genes import dispersed_genes
from camus_plugins.catalogue.options import CameOptions

VARIABLE_GENES = 2000
MARKERS_PER_GROUP = 50
CELL_NEIGHBOURS = 5


@dataclass(frozen=True, eq=False)
class Profile:
    """One data set after the preparation that both sides get."""

    x: csr_array
    variable: np.ndarray
    components: np.ndarray

    @classmethod
    def of(cls, cells: Cells, seed: int) -> Self:
        totals = row_sums(cells.x)
        depth = float(np.median(totals[totals > 0]))
        x, variable = log_normalised(cells, depth), dispersed_genes(cells, VARIABLE_GENES, depth)
        return cls(x, variable, fit_components(x[:, variable], 30, seed=seed).project(x[:, variable]))


@dataclass(frozen=True, eq=False)
class Side:
    """One data set's cells: features before z-scoring, values on its gene nodes, and components."""

    features: csr_array
    mean: np.ndarray
    sd: np.ndarray
    expression: csr_array
    components: np.ndarray

    @classmethod
    def of(cls, profile: Profile, features: csr_array, nodes: np.ndarray) -> Self:
        mean, variance = column_moments(features)
        return cls(features, mean, np.sqrt(variance + 1e-12), profile.x[:, nodes], profile.components)

    def scaled(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray((self.features[rows].toarray() - self.mean) / self.sd, dtype=np.float32)

    def neighbours(self, rows: np.ndarray, labels: np.ndarray | None = None) -> csr_array:
        """Symmetric edges between the nearest of these cells; with labels, only within a type."""
        points = unit_rows(self.components[rows])
        directed = neighbour_average(nearest(points, points, CELL_NEIGHBOURS)[0], len(rows))
        first, second = (directed + directed.T).nonzero()
        kept = (first != second) & (True if labels is None else labels[rows][first] == labels[rows][second])
        return csr_array((np.ones(kept.sum()), (first[kept], second[kept])), shape=directed.shape)


@dataclass(frozen=True, eq=False)
class Graph:
    reference: Side
    query: Side
    labels: np.ndarray
    clusters: np.ndarray
    gene_edges: csr_array
    options: CameOptions

    def cells(self, reference_rows: np.ndarray, query_rows: np.ndarray) -> tuple[np.ndarray, csr_array, csr_array]:
        """The features, the edges to genes and the edges to each other of some cells, the reference's first."""
        features = np.vstack([self.reference.scaled(reference_rows), self.query.scaled(query_rows)])
        join = vstack if self.options.shared_gene_nodes else block_diag
        expression = join([self.reference.expression[reference_rows], self.query.expression[query_rows]], format="csr")
        labels = self.labels if self.options.drop_edges_between_types else None
        neighbours = [self.reference.neighbours(reference_rows, labels), self.query.neighbours(query_rows)]
        return features, expression, block_diag(neighbours, format="csr")


def build_graph(task: Task, options: CameOptions) -> Graph:
    identity = eye_array(task.query.n_genes, format="csr")
    homology = Homology(task.reference, task.query, identity) if options.shared_gene_nodes else task.unmerged()
    links = homology.links
    reference, query = Profile.of(homology.reference, task.seed), Profile.of(homology.query, task.seed)
    clusters = leiden(fuzzy_graph(query.components, 20), task.seed)(0.4)
    if options.shared_gene_nodes and task.query.n_genes < VARIABLE_GENES:
        markers = [np.arange(task.query.n_genes)] * 2
    else:
        groups = (reference, task.labels), (query, clusters)
        markers = [t_test_markers(profile.x, codes, MARKERS_PER_GROUP) for profile, codes in groups]

    paired = links if options.many_to_many_features else _one_to_one(links)
    features = np.union1d(markers[0], paired[:, markers[1]].nonzero()[0])
    features = features[np.diff(paired.indptr)[features] > 0]
    if len(features) < 2:
        raise MethodError("fewer than two marker genes have a homologue in the other data set")
    own = np.union1d(reference.variable, markers[0]), np.union1d(query.variable, markers[1])
    nodes = np.union1d(own[0], links[:, own[1]].nonzero()[0]), np.union1d(own[1], links[own[0]].nonzero()[1])
    gene_edges = eye_array(len(nodes[0]), format="csr")
    if not options.shared_gene_nodes:
        between = links[nodes[0]][:, nodes[1]]
        gene_edges = block_array([[gene_edges, between], [between.T, eye_array(len(nodes[1]))]], format="csr")
    return Graph(
        Side.of(reference, reference.x[:, features], nodes[0]),
        Side.of(query, query.x @ scale_rows(paired[features]).T, nodes[1]),
        task.labels,
        clusters,
        gene_edges,
        options,
    )


def _one_to_one(links: csr_array) -> csr_array:
    rows, columns = links.nonzero()
    alone = (np.bincount(rows)[rows] == 1) & (np.bincount(columns)[columns] == 1)
    return csr_array((np.ones(alone.sum(), np.float32), (rows[alone], columns[alone])), shape=links.shape)
