"""CellTypist, through the authors' package: trained on the reference, or from a stored model."""

from collections.abc import Callable
from pathlib import Path

import celltypist
import numpy as np
from scipy.sparse import csr_array, csr_matrix

from camus.compute import log_normalised, softmax
from camus.data import Cells, Prediction, Pretrained, Task
from camus.plugin import Options
from camus_plugins.blocks.wrapping import as_anndata, neutral_names


def fit(task: Task, options: Options) -> Callable[[Cells], Prediction]:
    genes = neutral_names("g", np.arange(task.reference.n_genes))
    x = csr_matrix(log_normalised(task.reference), copy=True)
    model = celltypist.train(x, neutral_names("t", task.labels), genes, check_expression=False)
    return lambda cells: _annotate(model, log_normalised(cells), genes, np.ones(len(genes), dtype=bool))


def load_model(path: Path) -> Pretrained:
    # A bare name would be looked up in CellTypist's own folder, which starts a download.
    model = celltypist.Model.load(str(path.absolute()))
    genes = [str(gene) for gene in model.features]
    types = [str(name) for name in model.cell_types]
    return Pretrained(genes, types, lambda cells, present: _annotate(model, cells.x.log1p(), genes, present))


def _annotate(model: celltypist.Model, x: csr_array, genes: list[str], present: np.ndarray) -> Prediction:
    adata = as_anndata(x[:, present])
    adata.var_names = np.array(genes)[present]
    return Prediction.from_probabilities(softmax(celltypist.annotate(adata, model).decision_matrix.to_numpy()))
