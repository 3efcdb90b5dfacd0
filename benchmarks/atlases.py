"""Pancreas queries and references of any size, resampled from real cells with about 1,000 genes detected each."""

from functools import cache

import anndata
import h5py
import numpy as np
import pandas as pd
from anndata.io import sparse_dataset, write_elem

from common import DATA, pairs, resampled

MOLECULES = 1900
BLOCK_CELLS = 20_000
COLUMNS = 10
SOURCES = "pancreas_mouse_baron", "pancreas_human_enge", "pancreas_mouse_tabulamuris", "pancreas_human_baron"
SPATIAL_REFERENCE = DATA / "spatial" / "merfish_hypothalamus" / "rna.h5ad"
ORTHOLOGS = DATA / "orthologs" / "human_mouse.tsv.gz"


@cache
def _half_cells():
    return resampled("pancreas_human_baron", BLOCK_CELLS, molecules=MOLECULES / 2)


def query(folder, n_cells):
    """Human cells, written block by block. Beside the truth, obs has ever noisier annotations a0, a1, ..."""
    path = folder / f"query{n_cells}.h5ad"
    if path.exists():
        return path
    halves, rng = _half_cells(), np.random.default_rng(n_cells)
    types = halves.obs["cell_type"].to_numpy()
    first, second = pairs(types, n_cells, rng)
    truth = types[first]
    noisy = {f"a{n}": np.where(rng.random(n_cells) < n / 20, rng.permutation(truth), truth) for n in range(COLUMNS)}
    obs = pd.DataFrame({"cell_type": truth, **noisy}, [f"cell{n}" for n in range(n_cells)], dtype="category")
    anndata.AnnData(obs=obs, var=halves.var).write_h5ad(path)
    with h5py.File(path, "r+") as file:
        for start in range(0, n_cells, BLOCK_CELLS):
            block = halves.X[first[start:][:BLOCK_CELLS]] + halves.X[second[start:][:BLOCK_CELLS]]
            if start:
                sparse_dataset(file["X"]).append(block)
            else:
                write_elem(file, "X", block, dataset_kwargs={"indptr_dtype": np.int64})
    return path


def references(folder, n_references):
    """One of 10,000 mouse cells, or several of 5,000 from four studies, each with only the genes that it detects."""
    n_cells = 10_000 if n_references == 1 else 5_000
    paths = [folder / f"reference{n_cells}_{number}.h5ad" for number in range(n_references)]
    for number, path in enumerate(paths):
        if not path.exists():
            cells = resampled(SOURCES[number % len(SOURCES)], n_cells, number + 1, MOLECULES)
            cells[:, cells.X.getnnz(axis=0) >= 3].copy().write_h5ad(path)
    return paths


def section(folder, n_cells):
    """MERFISH cells, at random positions."""
    path = folder / f"section{n_cells}.h5ad"
    if not path.exists():
        cells = resampled("../spatial/merfish_hypothalamus/spatial", n_cells)
        cells.obsm["spatial"] = np.random.default_rng(0).random((n_cells, 2))
        cells.write_h5ad(path)
    return path
