"""AnnData in memory, in .h5ad and in .zarr, and the modalities of .h5mu."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import anndata
import pandas as pd
from anndata import AnnData
from anndata.io import read_elem, sparse_dataset

from camus.errors import InputError
from camus.read.stored import Layer, SparseRows, Stored, check_size

COORDINATES = ("spatial", "X_spatial")


def from_anndata(adata: AnnData, name: str) -> Stored:
    check_size(name, *adata.shape)
    has_x = "X" in adata.file if adata.isbacked else adata.X is not None
    matrices = {"X": adata.X} if has_x else {}
    matrices |= {f"layers/{key}": adata.layers[key] for key in adata.layers if key is not None}  # 0.13 lists X as None
    layers = {location: Layer(matrix, adata.var) for location, matrix in matrices.items()}
    if adata.raw is not None:
        layers["raw"] = Layer(adata.raw.X, _raw_var(adata.raw.var, adata.var))
    if any(type(layer.values).__module__.startswith("dask") for layer in layers.values()):
        raise InputError(f"{name} holds a dask array. Load it first with adata.to_memory(), or pass the file's path.")
    return Stored(adata.obs, layers, next((adata.obsm[key] for key in COORDINATES if key in adata.obsm), None))


def read_h5ad(file: Any, path: Path) -> Stored:
    if "encoding-type" not in file.attrs:  # only anndata's whole-file reader knows the layouts before 0.8
        return from_anndata(anndata.read_h5ad(path), str(path))
    return _read_group(file, path)


def read_zarr(path: Path) -> list[Stored]:
    import zarr

    root: Any = zarr.open_group(path, mode="r")
    if "mod" in root:
        return read_modalities(root, path)
    if "tables" in root:  # SpatialData
        return [replace(_read_group(root["tables"][name], path), name=name) for name in sorted(root["tables"])]
    if "encoding-type" not in root.attrs:
        return [from_anndata(anndata.read_zarr(path), str(path))]
    return [_read_group(root, path)]


def read_modalities(root: Any, path: Path) -> list[Stored]:
    shared = read_elem(root["obs"])
    return [with_shared_obs(_read_group(root["mod"][name], path), name, shared) for name in sorted(root["mod"])]


def with_shared_obs(stored: Stored, name: str, shared: pd.DataFrame) -> Stored:
    """A modality of a MuData also has the columns that all modalities share."""
    return replace(stored, name=name, obs=_completed(stored.obs, shared))


def _read_group(group: Any, path: Path) -> Stored:
    """Neither uns nor the graphs are read: they can be large, and other tools leave unreadable things there."""
    places = ["X", *(f"layers/{key}" for key in group.get("layers", ())), "raw/X"]
    found = {place: group[place] for place in places if place in group}
    matrices = {place: _lazy(at, path) for place, at in found.items() if at.attrs.get("encoding-type") != "null"}
    var = read_elem(group["var"])
    layers = {place: Layer(matrix, var) for place, matrix in matrices.items() if place != "raw/X"}
    if "raw/X" in matrices:
        layers["raw"] = Layer(matrices["raw/X"], _raw_var(read_elem(group["raw/var"]), var))
    coordinates = next((read_elem(group[f"obsm/{key}"]) for key in COORDINATES if f"obsm/{key}" in group), None)
    return Stored(read_elem(group["obs"]), layers, coordinates)


def _lazy(element: Any, path: Path) -> Any:
    if not re.fullmatch("cs[rc]_matrix", element.attrs.get("encoding-type", "")):
        check_size(path, *element.shape)
        return element
    n_cells, n_features = element.attrs["shape"]
    check_size(path, n_cells, n_features, element["data"].shape[0])
    for array in (element["data"], element["indices"]):
        # zarr reads a chunk that is missing as zeros.
        chunked = hasattr(array, "nchunks") and not getattr(array, "shards", None) and array.shape[0] > 1
        if chunked and array.nchunks_initialized < array.nchunks:
            raise ValueError(f"chunks of {array.name} are missing")
    by_rows = element.attrs["encoding-type"] == "csr_matrix"
    return SparseRows(element, n_cells, n_features) if by_rows else sparse_dataset(element)


def _raw_var(raw: pd.DataFrame, var: pd.DataFrame) -> pd.DataFrame:
    """Genes are often named, or given symbols, only after .raw was set."""
    if len(raw) == len(var) and not raw.index.isin(var.index).any() and raw.index.astype(str).str.isdigit().all():
        raw = raw.set_axis(var.index)
    return _completed(raw, var)


def _completed(table: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    other = other[other.columns.difference(table.columns, sort=False)]
    if not other.index.equals(table.index):
        other = other[~other.index.duplicated(keep=False)].reindex(table.index)
    return pd.concat([table, other], axis=1) if len(other.columns) else table
