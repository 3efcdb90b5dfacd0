"""Loom: dense genes by cells in HDF5, with an array for each attribute of the genes and of the cells."""

import html
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from camus.read.stored import Layer, Stored, check_size

CELL_NAMES = ("cellid", "obs_names", "cell_id", "cell_names", "cellname", "barcode", "cell", "index", "_index")
GENE_NAMES = ("gene", "var_names", "genename", "gene_name", "gene_names", "symbol", "accession", "index", "_index")


class Transposed:
    """Rows of cells from a dense matrix on disk that has a column per cell."""

    def __init__(self, matrix: h5py.Dataset) -> None:
        self.matrix, self.shape = matrix, matrix.shape[::-1]

    def __getitem__(self, rows: slice) -> np.ndarray:
        return np.asarray(self.matrix[:, rows]).T


def read_loom(file: h5py.File, path: Path) -> Stored:
    n_genes, n_cells = file["matrix"].shape
    check_size(path, n_cells, n_genes)
    obs, var = _table(file["col_attrs"], n_cells, CELL_NAMES), _table(file["row_attrs"], n_genes, GENE_NAMES)
    matrices = {"X": file["matrix"]} | {f"layers/{key}": layer for key, layer in file.get("layers", {}).items()}
    coordinates = file["col_attrs/spatial"][()] if "col_attrs/spatial" in file else None
    return Stored(obs, {place: Layer(Transposed(matrix), var) for place, matrix in matrices.items()}, coordinates)


def _table(group: h5py.Group, length: int, names: tuple[str, ...]) -> pd.DataFrame:
    columns = {key: _values(array) for key, array in group.items() if array.ndim == 1 and not array.dtype.names}
    table = pd.DataFrame(columns, index=pd.RangeIndex(length).astype(str))
    keys = {key.casefold(): key for key in columns}
    key = next((keys[name] for name in names if name in keys), None)
    return table if key is None else table.drop(columns=key).set_axis(table[key].astype(str).to_numpy())


def _values(array: h5py.Dataset) -> Any:
    if h5py.check_string_dtype(array.dtype) is None:
        return array[()]
    # Loom 2 stores other characters than ASCII as XML references.
    return [html.unescape(text) if "&#" in text else text for text in array.asstr("utf-8")[()]]
