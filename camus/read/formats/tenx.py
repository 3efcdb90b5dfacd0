"""10x Genomics' .h5 files and matrix folders, and other Matrix Market files with their lists of names."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy.io import mminfo, mmread
from scipy.sparse import csr_array

from camus.errors import InputError
from camus.read.stored import Layer, SparseRows, Stored, check_size
from camus.read.tables import read_rows, without_compression

CELL_LISTS = ("barcodes", "cells", "cell_metadata")
FEATURE_LISTS = ("features", "genes", "peaks", "all_genes")


def read_h5(file: h5py.File, path: Path) -> list[Stored]:
    """Cell Ranger 3 and later write one matrix; earlier releases write one per genome."""

    def text(array: h5py.Dataset) -> Any:
        return array.asstr("utf-8")[()]

    assays = []
    for name, group in file.items():
        if not (isinstance(group, h5py.Group) and {"barcodes", "indptr", "shape"} <= set(group)):
            continue
        n_features, n_cells = group["shape"][()].tolist()
        check_size(path, n_cells, n_features, len(group["data"]))
        names = {"gene_ids": "features/id", "feature_types": "features/feature_type"}
        names = names if "features" in group else {"gene_ids": "genes"}
        columns = {column: text(group[key]) for column, key in names.items() if key in group}
        var = pd.DataFrame(columns, index=text(group["features/name" if "features" in group else "gene_names"]))
        obs = pd.DataFrame(index=text(group["barcodes"]))
        assays.append(
            Stored(
                obs, {"X": Layer(SparseRows(group, n_cells, n_features), var)}, name="" if name == "matrix" else name
            )
        )
    return assays


def read_mtx(path: Path) -> Stored:
    """Genes by cells as 10x writes it, or cells by genes if only that fits the two lists."""
    n_rows, n_columns, n_values, *_ = mminfo(path)
    check_size(path, max(n_rows, n_columns), min(n_rows, n_columns), n_values)
    lists = _beside(path, CELL_LISTS), _beside(path, FEATURE_LISTS)
    cells, features = (read_rows(file, min_filled=1) for file in lists)
    # A list that is one longer than the matrix has a header.
    for extra in ({0}, {0, 1}):
        for n_features, n_cells in pairwise((n_rows, n_columns, n_rows)):
            if {len(cells) - n_cells, len(features) - n_features} <= extra:
                x = mmread(path)
                x = csr_array(x.T if n_features == n_rows else x, dtype=np.float32)
                var = _features(features[len(features) - n_features :], ".bed" in lists[1].suffixes)
                return Stored(_cells(cells, n_cells), {"X": Layer(x, var)})
    raise InputError(
        f"{path} is {n_rows:,} by {n_columns:,}, but {lists[1].name} lists {len(features):,} features and "
        f"{lists[0].name} {len(cells):,} cells. They are not of one sample, or one is cut short."
    )


def _beside(matrix: Path, endings: tuple[str, ...]) -> Path:
    """Archives such as GEO put a sample's name before each file's."""
    stem = without_compression(matrix).stem.casefold()
    files = {without_compression(file).stem.casefold(): file for file in sorted(matrix.parent.iterdir(), reverse=True)}
    prefixes = stem.removesuffix("matrix"), stem.removesuffix("counts"), f"{stem}_", f"{stem}.", ""
    for name in (prefix + ending for prefix in prefixes for ending in endings):
        if name in files and files[name].is_file():
            return files[name]
    raise InputError(f"{matrix} needs its {endings[0]}.tsv, gzipped or not, in the same folder.")


def _cells(rows: list[list[str]], n_cells: int) -> pd.DataFrame:
    table = pd.DataFrame(rows[len(rows) - n_cells :], columns=rows[0] if len(rows) > n_cells else None)
    numbered = table.shape[1] > 1 and table.iloc[:, 0].str.isdigit().all() and table.iloc[:, 1].is_unique
    return table.iloc[:, numbered + 1 :].rename(columns=str).set_axis(table.iloc[:, int(numbered)].to_numpy())


def _features(rows: list[list[str]], is_bed: bool) -> pd.DataFrame:
    if is_bed and len(rows[0]) >= 3:
        return pd.DataFrame(index=[f"{row[0]}:{row[1]}-{row[2]}" for row in rows])
    table = pd.DataFrame([row[:3] for row in rows], columns=["gene_ids", "name", "feature_types"][: len(rows[0])])
    names = "name" if "name" in table else "gene_ids"
    return table.drop(columns=names).set_axis(table[names].to_numpy())
