"""Seurat's label transfer: anchors after projection on the reference's components, or after CCA."""

from dataclasses import replace

import numpy as np

from camus.compute import column_moments, fit_components, log_values, lsi, scale_rows, unit_rows
from camus.data import Prediction, Task
from camus_plugins.blocks.anchors import find_anchors, transfer_labels
from camus_plugins.blocks.cca import canonical_vectors
from camus_plugins.blocks.variable_genes import stabilised_genes
from camus_plugins.catalogue.options import SeuratOptions


def transfer(task: Task, options: SeuratOptions) -> Prediction:
    genes = stabilised_genes(task.reference, options.genes)
    reference, query = (_correlated if options.reduction == "cca" else _projected)(task, genes, options.dimensions)
    anchors = find_anchors(unit_rows(reference), unit_rows(query), options.k_anchor, options.k_score)
    # Votes are weighed in the query's best space. The first component of peaks is depth.
    space = query if task.query.peaks is None else lsi(task.query.peaks)[:, 1 : options.dimensions]
    return Prediction.from_probabilities(transfer_labels(anchors, task.labels, task.n_types, space, options.k_weight))


def _projected(task: Task, genes: np.ndarray, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    x = log_values(task.reference, genes)
    components = fit_components(x, dimensions, seed=task.seed)
    # Seurat centres genes before it caps them, not after.
    components = replace(components, centre=(column_moments(x)[0] / components.sd).astype("float32"))
    return components.project(x), components.project(log_values(task.query, genes))


def _correlated(task: Task, genes: np.ndarray, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """As in the benchmark, the query is cut to the genes before it is normalised."""
    query = scale_rows(task.query.x[:, genes], 1e4).log1p()
    left, right = canonical_vectors(log_values(task.reference, genes), query, dimensions)
    return left, unit_rows(right)
