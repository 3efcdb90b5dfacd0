"""MultiVI, through scvi-tools. The reference, the query and the bridge are stacked, with zeros for what one lacks."""

import numpy as np
import scvi
from mudata import MuData
from scipy.sparse import csr_array, vstack

from camus.compute import detections, row_sums
from camus.data import Embedding, Task
from camus.errors import MethodError
from camus_plugins.blocks.neural.scvi_tools import add_type_head, latent_means, seeded_settings
from camus_plugins.blocks.wrapping import as_anndata, neutral_names
from camus_plugins.catalogue.network_options import MultiviOptions


def embed(task: Task, options: MultiviOptions) -> Embedding:
    assert task.bridge is not None
    reference, query, bridge = task.bridge.reference, task.query.measured, task.bridge.query
    no_genes, no_peaks = _zeros(len(query), bridge.n_genes), _zeros(len(reference), query.n_genes)
    genes = _common(vstack([reference.x, no_genes, bridge.x], format="csr"), options.min_share)
    peaks = _common(vstack([no_peaks, query.x, bridge.measured.x], format="csr"), options.min_share)
    counted = row_sums(genes) + row_sums(peaks) > 0
    sources = np.repeat(np.arange(3), [len(reference), len(query), len(bridge)])
    rna, atac = as_anndata(genes[counted], source=neutral_names("s", sources[counted])), as_anndata(peaks[counted])
    atac.var_names = neutral_names("p", np.arange(atac.n_vars))
    both = MuData({"rna": rna, "atac": atac})

    training = seeded_settings(task, options.device, both.n_obs)
    modalities = {"rna_layer": "rna", "atac_layer": "atac", "batch_key": "rna"}
    scvi.model.MULTIVI.setup_mudata(both, batch_key="source", modalities=modalities)
    model = scvi.model.MULTIVI(both, n_latent=options.dimensions)
    if options.supervised:
        labels = np.append(task.labels, np.full(len(query) + len(bridge), -1))
        add_type_head(model.module, task, scvi.REGISTRY_KEYS.INDICES_KEY, labels[counted])
    model.train(options.epochs, lr=options.learning_rate, **training)
    return latent_means(model, task, counted)


def _zeros(n_cells: int, n_features: int) -> csr_array:
    return csr_array((n_cells, n_features), dtype=np.float32)


def _common(x: csr_array, min_share: float) -> csr_array:
    features = np.flatnonzero(detections(x) >= min_share * x.shape[0])
    if len(features) < 2:
        raise MethodError(f"fewer than two genes or peaks are found in {min_share:.1%} of cells: lower min_share")
    return x[:, features]
