"""Tangram in cluster mode, through tangram-sc."""

import numpy as np
import tangram

from camus.compute import log_normalised, normalised
from camus.data import Prediction, Task
from camus_plugins.blocks.markers import t_test_markers
from camus_plugins.blocks.wrapping import as_anndata, neutral_names, torch_device
from camus_plugins.catalogue.options import TangramOptions

SMALL_PANEL = 1000


def transfer(task: Task, options: TangramOptions) -> Prediction:
    genes = np.arange(task.query.n_genes)
    if len(genes) > SMALL_PANEL:
        markers = options.markers_per_type
        genes = t_test_markers(log_normalised(task.reference), task.labels, markers, significant=False)
    reference = as_anndata(normalised(task.reference)[:, genes], label=neutral_names("t", task.labels))
    query = as_anndata(task.query.x[:, genes])
    tangram.pp_adatas(reference, query)
    for adata in (reference, query):
        adata.uns["training_genes"] = sorted(adata.uns["training_genes"])  # it comes from a set, in no fixed order
    mapping = tangram.map_cells_to_space(
        reference,
        query,
        mode="clusters",
        cluster_label="label",
        density_prior=options.density_prior,
        num_epochs=options.epochs,
        device=torch_device(options.device),
        random_state=task.seed or 1,  # it ignores the seed 0
        verbose=False,
    )
    scores = mapping.X[np.argsort(mapping.obs["label"].to_numpy(dtype=str))].T.astype(np.float64) + 1e-30
    if options.posterior:
        scores *= np.bincount(task.labels)
    return Prediction.from_probabilities(scores / scores.sum(axis=1, keepdims=True))
