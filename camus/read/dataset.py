"""Read a query or a reference from an .h5ad file or an AnnData."""

import difflib
import hashlib
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

import anndata
import numpy as np
import pandas as pd
from anndata import AnnData

from camus.compute import Profiles
from camus.config import Config, MatrixChoice
from camus.data import Cells
from camus.errors import InputError
from camus.genes.names import GeneNames
from camus.labels.spelling import encode
from camus.read.matrix import Matrix, read_matrix
from camus.read.scales import LOG_BASES

Source: TypeAlias = AnnData | str | PathLike[str]

MIN_QUERY_CELLS = 10
MAX_TYPES = 5_000


@dataclass(frozen=True, eq=False)
class Labels:
    """A code per cell (-1 where blank), and the name of each code."""

    codes: np.ndarray
    types: list[str]


@dataclass(frozen=True, eq=False)
class Dataset:
    """A query or a reference. `columns` holds only the label columns that were asked for.

    `bridge` holds other cells with both RNA and a query's peaks. `warnings` go into the run's.
    """

    name: str
    cells: Cells
    cell_names: pd.Index
    genes: GeneNames
    columns: Mapping[str, Labels]
    species: str | None = None
    record: dict[str, Any] = field(default_factory=dict)
    var: pd.DataFrame = field(default_factory=pd.DataFrame)
    bridge: "Dataset | None" = None
    warnings: tuple[str, ...] = ()

    @property
    def labels(self) -> Labels:
        """A reference's labels."""
        return next(iter(self.columns.values()))

    @cached_property
    def fingerprint(self) -> str:
        cells = self.cells
        matrices = cells.x, None if cells.peaks is None else cells.peaks.x, cells.proximity
        first, *others = [(x.data, x.indices, x.indptr) for x in matrices if x is not None]
        return digest(cells.kind, cells.x.shape, *first, cells.batch, cells.coordinates, *chain(*others))

    @cached_property
    def profiles(self) -> Profiles:
        """A reference's types, on all its genes."""
        return Profiles.of(self.cells, self.labels.codes)


def digest(*parts: Any) -> str:
    """A hash of arrays and plain values."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else repr(part).encode())
        hashed.update(b"|")
    return hashed.hexdigest()[:32]


def read_query(
    source: Source,
    config: Config,
    *,
    allow_scaled: bool = False,
    has_coordinates: bool = False,
    assay: Literal["genes", "peaks"] = "genes",
) -> Dataset:
    """Of obs, only the columns that the config names are read, so no other labels can reach a method.

    `assay` says which features to take from a file that holds several kinds.
    """
    if not isinstance(source, AnnData | str | PathLike):
        raise InputError(f"The query must be an AnnData or a path, not a {type(source).__name__}.")
    name = "query" if isinstance(source, AnnData) else Path(source).stem
    with opened(source) as adata:
        if adata.n_obs < MIN_QUERY_CELLS:
            raise InputError(f"{name} has {adata.n_obs} cells; clustering needs at least {MIN_QUERY_CELLS}.")
        labels = {column: read_labels(adata, column, name) for column in config.columns}
        if labels and not any(column.types for column in labels.values()):
            raise InputError(f"{name}: every label in {', '.join(labels)} is blank. Name a column of cell types.")
        batch = _read_batch(adata, config.batch_key, name) if config.batch_key else None
        coordinates = _read_coordinates(adata, name) if has_coordinates else None
        matrix = read_matrix(adata, config.query_settings, name, allow_scaled=allow_scaled)
        cells = Cells(matrix.x, _kind(matrix.scale), batch, coordinates)
        genes = GeneNames.from_var(matrix.var, config.query_settings.gene_key, name)
        species, record = config.query_settings.species, _record(source, matrix)
        return Dataset(name, cells, adata.obs_names, genes, labels, species, record, var=matrix.var)


def read_reference(source: Source, name: str, choice: MatrixChoice, label_key: str) -> Dataset:
    """Cells without a label or without counts are left out, and counted in the record."""
    with opened(source) as adata:
        labels = read_labels(adata, label_key, name)
        matrix = read_matrix(adata, choice, name, allow_scaled=False)
        kept = np.flatnonzero((labels.codes >= 0) & (np.diff(matrix.x.indptr) > 0))
        cell_names = adata.obs_names[kept]
    codes, present = pd.factorize(labels.codes[kept])
    if len(present) < 2:
        raise InputError(f"{name}: column {label_key!r} names {len(present)} cell type(s); a reference needs two.")
    if len(present) == len(kept) > 200:
        raise InputError(f"{name}: column {label_key!r} differs in every cell. Name the column of cell types.")
    left_out = matrix.x.shape[0] - len(kept)
    cells = Cells(matrix.x[kept] if left_out else matrix.x, _kind(matrix.scale))
    genes = GeneNames.from_var(matrix.var, choice.gene_key, name)
    labels = Labels(codes.astype(np.int32), [labels.types[code] for code in present])
    record = _record(source, matrix) | {"label_key": label_key, "types": len(present), "cells_left_out": left_out}
    return Dataset(name, cells, cell_names, genes, {label_key: labels}, choice.species, record)


@contextmanager
def opened(source: Source) -> Iterator[AnnData]:
    if isinstance(source, AnnData):
        yield source
        return
    try:
        with warnings.catch_warnings(action="ignore"):  # anndata's notes on repeated names, which we handle
            adata = anndata.read_h5ad(existing_file(source), backed="r")
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Cannot read {source} as .h5ad ({error}). Save it with AnnData.write_h5ad.") from error
    try:
        yield adata
    finally:
        adata.file.close()


def existing_file(path: str | PathLike[str]) -> Path:
    if not Path(path).is_file():
        raise InputError(f"File not found: {path}. Check the path.")
    return Path(path)


def read_labels(adata: AnnData, column: str, name: str) -> Labels:
    values = _column(adata, column, name)
    if values.nunique() > MAX_TYPES:
        raise InputError(f"{name}: column {column!r} has over {MAX_TYPES:,} values. Name a column of cell types.")
    return Labels(*encode(values))


def _column(adata: AnnData, column: str, name: str) -> pd.Series:
    if column in adata.obs:
        return adata.obs[column]
    available = [str(key) for key in adata.obs.columns]
    alike = [key for key in available if key.strip().casefold() == column.strip().casefold()]
    if len(alike) == 1:
        return adata.obs[alike[0]]
    closest = difflib.get_close_matches(column, available, n=20, cutoff=0)
    raise InputError(f"{name} has no column {column!r} in obs. Its columns: {', '.join(closest) or 'none'}.")


def _read_batch(adata: AnnData, column: str, name: str) -> np.ndarray:
    codes = pd.factorize(_column(adata, column, name))[0].astype(np.int32)
    if (codes < 0).any():
        raise InputError(f"{name}: batch column {column!r} is blank in {(codes < 0).sum()} cells. Fill it in.")
    return np.asarray(codes)


def _read_coordinates(adata: AnnData, name: str) -> np.ndarray | None:
    if "spatial" not in adata.obsm:
        return None
    coordinates = pd.DataFrame(adata.obsm["spatial"]).apply(pd.to_numeric, errors="coerce").to_numpy(np.float64)
    if coordinates.shape[1] not in (2, 3) or not np.isfinite(coordinates).all():
        raise InputError(f"{name}: obsm['spatial'] must hold two or three finite numbers per cell. Fix or remove it.")
    return np.array(coordinates)


def _kind(scale: str) -> str:
    return "log" if scale in LOG_BASES else scale


def _record(source: Source, matrix: Matrix) -> dict[str, Any]:
    path = None if isinstance(source, AnnData) else str(source)
    n_cells, n_genes = matrix.x.shape
    return {"path": path, "matrix": matrix.location, "kind": matrix.scale, "cells": n_cells, "genes": n_genes}
