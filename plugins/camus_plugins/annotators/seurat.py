"""Seurat's label transfer: the query projected on the reference's components, then anchors."""

from dataclasses import replace

from camus.compute import column_moments, fit_components, log_normalised, unit_rows
from camus.data import Prediction, Task
from camus_plugins.blocks.anchors import find_anchors, transfer_labels
from camus_plugins.blocks.variable_genes import stabilised_genes
from camus_plugins.catalogue.options import SeuratOptions


def transfer(task: Task, options: SeuratOptions) -> Prediction:
    genes = stabilised_genes(task.reference, options.genes)
    x = log_normalised(task.reference)[:, genes]
    components = fit_components(x, options.dimensions, seed=task.seed)
    # Seurat centres genes before it caps them, not after.
    components = replace(components, centre=(column_moments(x)[0] / components.sd).astype("float32"))
    reference, query = components.project(x), components.project(log_normalised(task.query)[:, genes])
    anchors = find_anchors(unit_rows(reference), unit_rows(query), options.k_anchor, options.k_score)
    return Prediction.from_probabilities(transfer_labels(anchors, task.labels, task.n_types, query, options.k_weight))
