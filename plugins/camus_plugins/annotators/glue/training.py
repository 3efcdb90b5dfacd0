"""Prepare both sides for scglue, and train in its two stages."""

import math
import tempfile
from typing import Any

import numpy as np
import scglue
from scipy.sparse import csr_array, vstack

from camus.compute import fit_components, log_values, lsi
from camus.data import Cells, Embedding, Task
from camus.errors import MethodError
from camus_plugins.annotators.glue.guidance import balancing_weights, guidance_graph
from camus_plugins.blocks.neural.inputs import linked_peaks
from camus_plugins.blocks.variable_genes import stabilised_genes
from camus_plugins.blocks.wrapping import as_anndata, neutral_names, torch_device
from camus_plugins.catalogue.network_options import GlueOptions

BURN_IN_SHARE = 1 / 6  # as in the default schedule
MIN_CELLS = 100  # scglue fails if its random tenth for validation misses a side


def embed(task: Task, options: GlueOptions) -> Embedding:
    return _fit(task, task.reference, task.query.measured, task.query.links, options)


def embed_with_bridge(task: Task, options: GlueOptions) -> Embedding:
    assert task.bridge is not None
    bridge = task.bridge.query
    linked, bridged = _same_genes(task.reference.x, task.bridge.reference.x)
    rna = Cells(vstack([task.reference.x[:, linked], bridge.x[:, bridged]], format="csr"))
    chromatin = Cells(vstack([task.query.measured.x, bridge.measured.x], format="csr"))
    return _fit(task, rna, chromatin, task.query.links[:, linked], options)


def _same_genes(first: csr_array, second: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The columns that two cuts of one reference share. Their names may differ, so their counts identify them."""
    probe = np.random.default_rng(0).integers(2**20, size=first.shape[0]).astype(np.float64)
    _, in_first, in_second = np.intersect1d(probe @ first, probe @ second, return_indices=True)
    return in_first, in_second


def _fit(task: Task, rna: Cells, chromatin: Cells, links: csr_array, options: GlueOptions) -> Embedding:
    """Cells beyond the task's own are the bridge, in the same order on both sides."""
    if min(len(rna), len(chromatin)) < MIN_CELLS:
        raise MethodError(f"GLUE needs at least {MIN_CELLS} cells on each side")
    scglue.config.CPU_ONLY = torch_device(options.device) == "cpu"
    scglue.config.GRAPH_SHUFFLE_NUM_WORKERS = 0  # a job keeps to its own process
    scglue.models.nn.autodevice.cache_clear()
    genes = stabilised_genes(rna, options.genes)
    peaks = linked_peaks(links[:, genes])
    x = log_values(rna, genes)
    components = fit_components(x, options.components, seed=task.seed).project(x)
    sides = {
        "rna": _side("rna", rna.x[:, genes], components, len(task.reference)),
        "atac": _side("atac", chromatin.x[:, peaks], lsi(chromatin, options.components, "glue"), len(task.query)),
    }
    graph = guidance_graph(links[:, genes][peaks], sides["atac"].var_names, sides["rna"].var_names)
    n_paired = len(rna) - len(task.reference)
    sides["rna"].obs["type"] = neutral_names("t", task.labels) + [None] * n_paired
    for name, side in sides.items():
        types = "type" if options.supervised and name == "rna" else None
        scglue.models.configure_dataset(
            side, "NB", use_highly_variable=False, use_rep="input", use_cell_type=types, use_obs_names=n_paired > 0
        )

    def trained(start: Any, **schedule: Any) -> Any:
        kind = scglue.models.PairedSCGLUEModel if n_paired else scglue.models.SCGLUEModel
        model = kind(sides, sorted(graph.nodes), options.dimensions, random_seed=task.seed + (start is not None))
        if start is not None:
            model.adopt_pretrained_model(start)
        model.compile(lam_sup=1.0, lr=options.learning_rate)
        with tempfile.TemporaryDirectory() as checkpoints:
            model.fit(sides, graph, max_epochs=options.epochs or scglue.utils.AUTO, directory=checkpoints, **schedule)
        return model

    rough = trained(None, align_burnin=np.inf, safe_burnin=False)
    weights = balancing_weights([rough.encode_data(name, side) for name, side in sides.items()], task.seed)
    for side, weight in zip(sides.values(), weights, strict=True):
        side.obs["weight"] = weight
        side.uns[scglue.config.ANNDATA_KEY]["use_dsc_weight"] = "weight"
    burn_in = math.ceil(options.epochs * BURN_IN_SHARE) if options.epochs else scglue.utils.AUTO
    model = trained(rough, align_burnin=burn_in)
    reference, query = (model.encode_data(name, side) for name, side in sides.items())
    return Embedding(reference[: len(task.reference)], query[: len(task.query)])


def _side(name: str, counts: csr_array, components: np.ndarray, n_own: int) -> Any:
    """scglue pairs the cells that have the same name on both sides."""
    side = as_anndata(counts)
    side.obs_names = neutral_names(name, np.arange(n_own)) + neutral_names("bridge", np.arange(side.n_obs - n_own))
    side.var_names = neutral_names(name, np.arange(side.n_vars))
    side.obsm["input"] = np.array(components, dtype=np.float32)
    return side
