"""What the wrappers of scvi-tools share."""

from dataclasses import replace
from typing import Any

import numpy as np
import scvi
from scipy.sparse import csr_array, vstack

from camus.compute import detections
from camus.data import Embedding, Task
from camus_plugins.blocks.neural.inputs import variable_on_either_side
from camus_plugins.blocks.neural.layers import TypeHead
from camus_plugins.blocks.variable_genes import stabilised_genes
from camus_plugins.blocks.wrapping import torch_device


def stacked_counts(task: Task, n_genes: int, min_cells: int = 0) -> tuple[csr_array, np.ndarray]:
    """The reference above the query, on variable genes, and each cell's batch."""
    genes = variable_on_either_side(task, n_genes, stabilised_genes)
    x = vstack([task.reference.x[:, genes], task.query.x[:, genes]], format="csr")
    sections = np.zeros(len(task.query), int) if task.query.batch is None else task.query.batch
    batches = np.concatenate([np.zeros(len(task.reference), int), sections + 1])
    return x[:, np.flatnonzero(detections(x) >= min_cells)], batches


def seeded_settings(task: Task, device: str, n_cells: int) -> dict[str, Any]:
    """Seed scvi-tools, and return the arguments that every call of `train` takes."""
    scvi.settings.seed = task.seed
    return {
        "accelerator": torch_device(device),
        "devices": 1,
        "enable_progress_bar": False,
        "datasplitter_kwargs": {"drop_last": n_cells > 512},  # batch norm fails on a last batch of one cell
    }


def add_type_head(module: Any, task: Task, field: str, labels: np.ndarray) -> None:
    """Add the semi-supervised term to a model's loss. A batch's `field` holds each cell's place in `labels`."""
    module.type_head = TypeHead(module.n_latent, task, supervised=True)

    def with_head(module: Any, inputs: Any, outputs: Any) -> Any:
        inferred, generated, losses = outputs
        term = module.type_head(inferred["z"], labels[inputs[0][field].long().ravel().cpu().numpy()])
        return inferred, generated, replace(losses, loss=losses.loss + term)

    module.register_forward_hook(with_head)


def latent_means(model: Any, task: Task, counted: np.ndarray) -> Embedding:
    """The model saw the `counted` rows of the reference, the query and perhaps more. The others get the mean."""
    found = model.get_latent_representation()
    codes = np.tile(found.mean(axis=0), (len(counted), 1))
    codes[counted] = found
    return Embedding(*np.split(codes, np.cumsum([len(task.reference), len(task.query)]))[:2])
