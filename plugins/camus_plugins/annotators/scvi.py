"""scVI, through scvi-tools, with each side and section as a batch."""

import numpy as np
import scvi

from camus.compute import row_sums
from camus.data import Embedding, Task
from camus_plugins.blocks.neural.scvi_tools import add_type_head, latent_means, seeded_settings, stacked_counts
from camus_plugins.blocks.wrapping import as_anndata, neutral_names
from camus_plugins.catalogue.network_options import ScviOptions


def embed(task: Task, options: ScviOptions) -> Embedding:
    x, batches = stacked_counts(task, options.genes)
    counted = row_sums(x) > 0  # the model takes the log of a cell's total
    labels, places = np.unique(np.append(task.labels, np.full(len(task.query), -1))[counted], return_inverse=True)
    adata = as_anndata(x[counted], batch=neutral_names("b", batches[counted]), label=neutral_names("t", places))

    training = seeded_settings(task, options.device, adata.n_obs)
    scvi.model.SCVI.setup_anndata(adata, batch_key="batch", labels_key="label")  # only the head reads the labels
    model = scvi.model.SCVI(adata, n_layers=options.layers, n_latent=options.dimensions)
    if options.supervised:
        add_type_head(model.module, task, scvi.REGISTRY_KEYS.LABELS_KEY, labels)
    model.train(options.epochs, **training)
    return latent_means(model, task, counted)
