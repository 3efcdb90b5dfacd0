"""A query or a reference once it is read, and the reading of references."""

import hashlib
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
from anndata import AnnData, read_h5ad
from scipy.sparse import csr_array

from camus.compute import Profiles, sample_per_group
from camus.config import MatrixChoice
from camus.data import Cells
from camus.errors import InputError
from camus.genes.names import GeneNames
from camus.read.columns import Labels, labels_in, with_tables
from camus.read.convert import as_anndata
from camus.read.features import Assay
from camus.read.matrix import Matrix, find_matrix
from camus.read.source import GeneHint, Sample, Source, existing, open_sample


@dataclass(frozen=True, eq=False)
class Dataset:
    """A query or a reference. `columns` holds only the label columns that were asked for.

    `bridge` holds other cells with both RNA and a query's peaks. `warnings` go into the run's. `samples` says
    which file of several each cell came from. If these are some cells of a query, `rows` are their positions in it.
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
    samples: Labels | None = None
    rows: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            cells=self.cells.take(rows),
            cell_names=self.cell_names[rows],
            columns={name: labels.take(rows) for name, labels in self.columns.items()},
            samples=self.samples and self.samples.take(rows),
            rows=rows,
        )

    @property
    def labels(self) -> Labels:
        """A reference's labels."""
        return next(iter(self.columns.values()))

    @cached_property
    def fingerprint(self) -> str:
        cells = self.cells
        matrices = cells.x, None if cells.peaks is None else cells.peaks.x, cells.proximity
        first, *others = [(x.data, x.indices, x.indptr) for x in matrices if x is not None]
        # Two parts of a query may hold equal values, and must still not share their files.
        start = [int(self.rows[0])] if self.rows is not None and self.rows[0] else []
        return digest(cells.kind, cells.x.shape, *first, cells.batch, cells.coordinates, *chain(*others), *start)

    @cached_property
    def profiles(self) -> Profiles:
        """A reference's types, on all its genes."""
        return Profiles.of(self.cells, self.labels.codes)


@dataclass(frozen=True, eq=False)
class Unread:
    """A query whose values are still in its files: `data` has all else, and a matrix of zeros."""

    data: Dataset
    values: Callable[[np.ndarray], csr_array]

    def read(self, rows: np.ndarray | None = None) -> Dataset:
        rows = np.arange(len(self.data.cells)) if rows is None else rows
        part = self.data.take(rows)
        return replace(part, cells=replace(part.cells, x=self.values(rows)))


def digest(*parts: Any) -> str:
    """A hash of arrays and plain values."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else repr(part).encode())
        hashed.update(b"|")
    return hashed.hexdigest()[:32]


def read_reference(
    source: Source,
    name: str,
    choice: MatrixChoice,
    label_key: str,
    other_genes: GeneHint = tuple,
    assay: Assay = "genes",
    per_type: int = 0,
) -> Dataset:
    """Cells without a label or without counts are left out, and counted in the record.

    With `per_type`, at most that many cells of each type are read.
    """
    with open_sample(source, name, choice, other_genes) as sample:
        sample.check_marked(assay)
        stored = sample.assay(assay, choice.matrix)
        labels = labels_in(with_tables(stored.obs, choice.labels, [label_key], name), label_key, name)
        matrix = find_matrix(stored, choice, name, allow_scaled=False, assay=assay)
        if matrix.assay not in ("genes", assay):
            raise InputError(
                f"{name} holds {matrix.assay}, but a reference must hold gene expression. Check the order of the files."
            )
        labelled = np.flatnonzero(labels.codes >= 0)
        rows = labelled[sample_types(labels.codes[labelled], per_type)]
        x = matrix.read(rows)
    has_counts = np.diff(x.indptr) > 0
    kept = rows[has_counts]
    codes, present = pd.factorize(labels.codes[kept])
    if len(present) < 2:
        raise InputError(f"{name}: column {label_key!r} names {len(present)} cell type(s); a reference needs two.")
    if len(present) == len(kept) > 200:
        raise InputError(f"{name}: column {label_key!r} differs in every cell. Name the column of cell types.")
    left_out = len(stored.obs) - len(labelled) + len(rows) - len(kept)
    cells = Cells(x if has_counts.all() else x[np.flatnonzero(has_counts)], matrix.kind)
    labels = Labels(codes.astype(np.int32), [labels.types[code] for code in present])
    record = record_of(sample, matrix) | {"label_key": label_key, "types": len(present), "cells_left_out": left_out}
    record["cells_used"] = len(kept)
    genes = gene_names(matrix, choice, name)
    return Dataset(name, cells, stored.obs.index[kept], genes, {label_key: labels}, choice.species, record)


def sample_types(labels: np.ndarray, per_type: int) -> np.ndarray:
    """The same rows whatever the run's seed; all of them if `per_type` is 0."""
    return sample_per_group(labels, per_type or len(labels), np.random.default_rng(0))


@contextmanager
def opened(source: Source) -> Iterator[AnnData]:
    """A file's main assay as an AnnData, to be looked at or copied. An .h5ad is backed."""
    if isinstance(source, AnnData):
        yield source
        return
    with open_sample(source, "The file", MatrixChoice()) as sample, warnings.catch_warnings(action="ignore"):
        adata = read_h5ad(existing(source), "r") if sample.format == "h5ad" else as_anndata(sample.assay("genes"))
    try:
        yield adata
    finally:
        adata.file.close()


def read_labels(adata: AnnData, column: str, name: str) -> Labels:
    return labels_in(adata.obs, column, name)


def gene_names(matrix: Matrix, choice: MatrixChoice, name: str) -> GeneNames:
    if matrix.assay == "peaks":
        return GeneNames.of(matrix.var.index)
    return GeneNames.from_var(matrix.var, choice.gene_key, name)


def record_of(sample: Sample, matrix: Matrix) -> dict[str, Any]:
    n_cells, n_genes = matrix.shape
    found: dict[str, Any] = {
        "path": sample.path,
        "format": sample.format,
        "matrix": matrix.location,
        "kind": matrix.scale,
    }
    found["counts_recovered"] = matrix.kind == "counts" != matrix.scale
    return found | {"cells": n_cells, "genes": n_genes, "other_features_left_out": int(np.sum(~matrix.columns))}
