"""The paper's recipe for chromatin, through SnapATAC2."""

import numpy as np
from scipy.sparse import csr_array

from camus.compute import one_hot, row_sums
from camus.data import Cells, Neighbourhood
from camus_plugins.blocks.wrapping import as_anndata, quietly_imported
from camus_plugins.preclusterers.spectral import COMPONENTS, FEATURES, NEIGHBOURS


def neighbourhood(cells: Cells, seed: int) -> Neighbourhood:
    snap, adata = quietly_imported("snapatac2"), as_anndata(cells.measured.x)
    snap.pp.select_features(adata, n_features=FEATURES, verbose=False)
    # A cell without counts on the selected features has no direction, and would turn the embedding into NaN.
    rows = np.flatnonzero(row_sums(cells.measured.x[:, adata.var["selected"].to_numpy()]) > 0)
    adata = adata[rows].copy()
    snap.tl.spectral(adata, n_comps=min(COMPONENTS, len(rows) - 2), random_state=seed)
    snap.pp.knn(adata, n_neighbors=min(NEIGHBOURS, len(rows) - 1), random_state=seed)
    places, linked = one_hot(rows, len(cells)), csr_array(adata.obsp["distances"])
    linked.data[:] = 1

    def cluster(resolution: float) -> np.ndarray:
        found = snap.tl.leiden(adata, resolution=resolution, random_state=seed, inplace=False)
        labels = np.full(len(cells), -1)
        labels[rows] = np.asarray(found).astype(int)
        return np.where(labels < 0, labels.max() + 1, labels)  # empty cells and tiny clusters form one more

    return Neighbourhood(csr_array((places.T @ (linked + linked.T) @ places > 0).astype(np.float32)), cluster)
