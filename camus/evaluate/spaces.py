"""The genes and components on which labelled data are described."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import csr_array, csr_matrix, vstack

from camus.compute import fit_components, log_normalised, log_values
from camus.data import Cells, step
from camus.errors import InputError

VARIABLE_GENES = 2000
COMPONENTS = 30


def labelled_cells(counts: Any, labels: Any) -> tuple[Cells, np.ndarray]:
    """From cells by features counts, dense or sparse, and a label per cell."""
    cells = counts if isinstance(counts, Cells) else Cells(csr_array(counts, dtype=np.float32))
    if len(cells) != len(labels):
        raise InputError(f"Give one label per cell, not {len(labels)} for {len(cells)}.")
    return cells, np.asarray(labels, dtype=object)


def variable_genes(sides: Sequence[Cells]) -> np.ndarray:
    """Scanpy's choice, with each side as a batch; all genes when there are few."""
    if sides[0].n_genes <= VARIABLE_GENES:
        return np.arange(sides[0].n_genes)
    import scanpy

    with warnings.catch_warnings(action="ignore"):  # notes on the names that cells and genes lack
        stacked = AnnData(csr_matrix(vstack([log_normalised(side) for side in sides])))
        stacked.obs["side"] = pd.Categorical(np.repeat(np.arange(len(sides)), list(map(len, sides))))
        scanpy.pp.highly_variable_genes(stacked, n_top_genes=VARIABLE_GENES, batch_key="side")
    return np.flatnonzero(stacked.var["highly_variable"])


@step
def components(cells: Cells) -> np.ndarray:
    x = log_values(cells, variable_genes([cells]))
    return fit_components(x, COMPONENTS).project(x)
