"""The paper's recipe through scanpy, step by step as its authors run it."""

import warnings

import numpy as np
import scanpy as sc
from scipy.sparse import csr_array

from camus.data import Cells, Neighbourhood
from camus_plugins.blocks.wrapping import as_anndata
from camus_plugins.preclusterers import COMPONENTS, NEIGHBOURS, VARIABLE_GENES


def neighbourhood(cells: Cells, seed: int) -> Neighbourhood:
    adata = as_anndata(cells.x)
    with warnings.catch_warnings(action="ignore"):  # on empty cells, and on making the matrix dense
        if cells.kind != "scaled":
            sc.pp.normalize_total(adata, target_sum=1e4)
            sc.pp.log1p(adata)
            if adata.n_vars > VARIABLE_GENES:
                sc.pp.highly_variable_genes(adata, n_top_genes=VARIABLE_GENES, flavor="seurat", subset=True)
        sc.pp.scale(adata, max_value=10)
        n_components = min(50, min(adata.shape) - 1)
        sc.pp.pca(adata, n_comps=n_components, svd_solver="arpack", random_state=seed)
        n_pcs = min(COMPONENTS, n_components)
        sc.pp.neighbors(adata, n_neighbors=NEIGHBOURS, n_pcs=n_pcs, use_rep="X_pca", random_state=seed)

    def cluster(resolution: float) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):  # on the coming change of the default flavour
            sc.tl.leiden(adata, resolution, flavor="leidenalg", n_iterations=-1, random_state=seed)
        return np.asarray(adata.obs["leiden"].astype(int))

    return Neighbourhood(csr_array(adata.obsp["connectivities"]), cluster)
