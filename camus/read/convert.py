"""Any assay as an AnnData in memory."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import csr_matrix

from camus.read.loading import load
from camus.read.space import is_spatial, read_coordinates
from camus.read.stored import Stored


def as_anndata(stored: Stored) -> AnnData:
    (_, main), *others = stored.layers.items()
    adata = AnnData(csr_matrix(load(main.values)), obs=stored.obs.copy(), var=main.var.copy())
    for place, layer in others:
        values = csr_matrix(load(layer.values))
        if place == "raw":
            adata.raw = AnnData(values, var=storable(layer.var))
        else:
            adata.layers[place.removeprefix("layers/").replace("/", "_")] = values
    if is_spatial(stored) and (coordinates := read_coordinates(stored, stored.name)) is not None:
        adata.obsm["spatial"] = coordinates
    return adata


def storable(table: pd.DataFrame) -> pd.DataFrame:
    """HDF5 takes a slash in a name for a folder, and needs one type in a column."""
    columns = {}
    for key, values in table.items():
        is_text = values.dtype == object or isinstance(values.dtype, pd.StringDtype)
        text = values.astype(object).map(str, na_action="ignore") if is_text else None
        name = str(key).replace("/", "_")
        columns["index" if name == "_index" else name] = values.array if text is None else pd.Categorical(text)
    return pd.DataFrame(columns, index=pd.Index(np.asarray(table.index, dtype=object), dtype=object))
