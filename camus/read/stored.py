"""What a file holds, in one shape for every format."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from camus.errors import InputError

MAX_CELLS = 20_000_000
MAX_FEATURES = 10_000_000
MAX_VALUES = 20_000_000_000
SMALL_VALUES = 8_000_000


class SparseRows:
    """Compressed rows that stay in HDF5 or zarr until they are sliced. anndata's class is slower to ask."""

    def __init__(self, group: Any, n_rows: int, n_columns: int) -> None:
        self.data, self.indices, self.indptr = group["data"], group["indices"], group["indptr"][...]
        self.shape, pointers = (int(n_rows), int(n_columns)), self.indptr
        if len(pointers) != n_rows + 1 or (pointers[1:] < pointers[:-1]).any() or pointers[-1] > self.data.shape[0]:
            raise ValueError("the rows of its matrix point outside it")

    @cached_property
    def _arrays(self) -> tuple[Any, Any]:
        """A small matrix is read whole, since sampling its rows would decompress most of it anyway."""
        return (self.data[...], self.indices[...]) if self.indptr[-1] <= SMALL_VALUES else (self.data, self.indices)

    def __getitem__(self, rows: slice) -> csr_array:
        pointers = self.indptr[rows.start : rows.stop + 1]
        stored, shape = slice(int(pointers[0]), int(pointers[-1])), (rows.stop - rows.start, self.shape[1])
        # Wider pointers would make scipy copy the indices to their width.
        return csr_array((*(array[stored] for array in self._arrays), (pointers - pointers[0]).astype(np.int32)), shape)


@dataclass(frozen=True, eq=False)
class Layer:
    """Cells by features. `values` has a shape and can be sliced by rows; it may still be on disk."""

    values: Any
    var: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Stored:
    """One assay: its cells, and its matrices by location. `name` is blank unless the format has named assays."""

    obs: pd.DataFrame
    layers: dict[str, Layer]
    coordinates: Any = None
    name: str = ""

    def __post_init__(self) -> None:
        for location, layer in self.layers.items():
            if tuple(layer.values.shape) != (len(self.obs), len(layer.var)):
                shape = " by ".join(map(str, layer.values.shape))
                raise ValueError(f"{location} is {shape}, for {len(self.obs)} cells and {len(layer.var)} features")

    @property
    def var(self) -> pd.DataFrame:
        """The features of its widest matrix."""
        return max((layer.var for layer in self.layers.values()), key=len, default=pd.DataFrame())


def check_size(where: object, n_cells: int, n_features: int, n_values: int = 0) -> None:
    sizes = (n_cells, MAX_CELLS, "cells"), (n_features, MAX_FEATURES, "features"), (n_values, MAX_VALUES, "values")
    for size, limit, what in sizes:
        if size > limit:
            raise InputError(f"{where} has {size:,} {what}, over the limit of {limit:,}. Split or filter it.")
