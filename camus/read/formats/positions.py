"""The tables of positions that Xenium, MERSCOPE and Visium write beside their matrices."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from camus.errors import InputError
from camus.read.stored import Stored

# A word in the name of the matrix, and the files that may stand in its place.
BESIDE = {
    "cell_feature_matrix": ("cells.parquet", "cells.csv.gz", "cells.csv"),
    "cell_by_gene": ("cell_metadata.csv", "cell_metadata.csv.gz"),
    "filtered_feature_bc_matrix": (
        "spatial/tissue_positions.csv",
        "spatial/tissue_positions.parquet",
        "spatial/tissue_positions_list.csv",
    ),
}
UNHEADED = ["barcode", "in_tissue", "array_row", "array_col", "pxl_row_in_fullres", "pxl_col_in_fullres"]


def with_positions(stored: Stored, matrix: Path) -> Stored:
    """Join the table to obs by its first column."""
    path = _table_of(matrix.absolute())
    if path is None:
        return stored
    if path.suffix == ".parquet":
        table = pd.read_parquet(path)
    else:
        table = pd.read_csv(path, dtype=str, names=UNHEADED if path.stem.endswith("_list") else None)
    names = [name.decode() if isinstance(name, bytes) else str(name) for name in table.iloc[:, 0]]
    table = table.iloc[:, 1:].set_axis(names)
    if table.index.has_duplicates or not stored.obs.index.isin(table.index).all():
        raise InputError(f"{path} must list each cell of {matrix.name} once. Check that they are of one sample.")
    return replace(stored, obs=table.loc[stored.obs.index].assign(**stored.obs))


def _table_of(matrix: Path) -> Path | None:
    for word, tables in BESIDE.items():
        prefix, found, rest = matrix.name.partition(word)
        for table in tables if found else ():
            stem, _, ending = table.partition(".")
            for name in (f"{prefix}{stem}{rest.partition('.')[0]}.{ending}", table):
                if (matrix.parent / name).is_file():
                    return matrix.parent / name
    return None
