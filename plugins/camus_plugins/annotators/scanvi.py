"""scANVI, through scvi-tools, on the recipe of its label-transfer tutorial."""

import numpy as np
import scvi
from scipy.sparse import vstack

from camus.compute import row_sums
from camus.data import Prediction, Task
from camus_plugins.blocks.variable_genes import stabilised_genes
from camus_plugins.blocks.wrapping import as_anndata, neutral_names, torch_device
from camus_plugins.catalogue.options import ScanviOptions

UNLABELLED = "unlabelled"


def transfer(task: Task, options: ScanviOptions) -> Prediction:
    genes = np.union1d(*(stabilised_genes(cells, options.genes) for cells in (task.reference, task.query)))
    if len(genes) > options.genes:
        genes = np.union1d(*(stabilised_genes(cells, options.genes // 2) for cells in (task.reference, task.query)))
    x = vstack([task.reference.x[:, genes], task.query.x[:, genes]], format="csr")
    sections = np.zeros(len(task.query), int) if task.query.batch is None else task.query.batch
    batches = np.concatenate([np.zeros(len(task.reference), int), sections + 1])
    labels = np.array(neutral_names("t", task.labels) + [UNLABELLED] * len(task.query))
    counted = row_sums(x) > 0  # the model takes the log of a cell's total
    adata = as_anndata(x[counted], batch=neutral_names("b", batches[counted]), label=labels[counted])

    scvi.settings.seed = task.seed
    training = {
        "accelerator": torch_device(options.device),
        "devices": 1,
        "enable_progress_bar": False,
        "datasplitter_kwargs": {"drop_last": adata.n_obs > 512},  # batch norm fails on a last batch of one cell
    }
    scvi.model.SCVI.setup_anndata(adata, batch_key="batch")
    unsupervised = scvi.model.SCVI(adata, n_layers=options.layers, n_latent=options.dimensions)
    unsupervised.train(max_epochs=options.scvi_epochs, **training)
    model = scvi.model.SCANVI.from_scvi_model(unsupervised, unlabeled_category=UNLABELLED, labels_key="label")
    model.train(max_epochs=options.scanvi_epochs, n_samples_per_label=100, **training)

    probabilities = np.full((x.shape[0], task.n_types), 1 / task.n_types, dtype=np.float32)
    types = neutral_names("t", np.arange(task.n_types))
    probabilities[counted] = model.predict(soft=True).reindex(columns=types, fill_value=0).to_numpy()
    return Prediction.from_probabilities(probabilities[len(task.reference) :])
