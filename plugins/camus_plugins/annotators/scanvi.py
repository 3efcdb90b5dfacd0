"""scANVI, through scvi-tools. The defaults follow its label-transfer tutorial; the atac modality's, SnapATAC2's."""

import numpy as np
import scvi

from camus.compute import row_sums
from camus.data import Prediction, Task
from camus_plugins.blocks.neural.scvi_tools import seeded_settings, stacked_counts
from camus_plugins.blocks.wrapping import as_anndata, neutral_names
from camus_plugins.catalogue.network_options import ScanviOptions

UNLABELLED = "unlabelled"


def transfer(task: Task, options: ScanviOptions) -> Prediction:
    x, batches = stacked_counts(task, options.genes, options.min_cells)
    labels = np.array(neutral_names("t", task.labels) + [UNLABELLED] * len(task.query))
    counted = row_sums(x) > 0  # the model takes the log of a cell's total
    adata = as_anndata(x[counted], batch=neutral_names("b", batches[counted]), label=labels[counted])

    training = seeded_settings(task, options.device, adata.n_obs)
    scvi.model.SCVI.setup_anndata(adata, batch_key="batch")
    unsupervised = scvi.model.SCVI(
        adata,
        n_layers=options.layers,
        n_latent=options.dimensions,
        gene_likelihood=options.likelihood,
        dispersion=options.dispersion,
    )
    unsupervised.train(options.epochs or options.scvi_epochs, early_stopping=options.early_stopping, **training)
    model = scvi.model.SCANVI.from_scvi_model(unsupervised, unlabeled_category=UNLABELLED, labels_key="label")
    model.train(options.epochs or options.scanvi_epochs, n_samples_per_label=100, **training)

    probabilities = np.full((x.shape[0], task.n_types), 1 / task.n_types, dtype=np.float32)
    types = neutral_names("t", np.arange(task.n_types))
    probabilities[counted] = model.predict(soft=True).reindex(columns=types, fill_value=0).to_numpy()
    return Prediction.from_probabilities(probabilities[len(task.reference) :])
