"""Columns that describe cells: from obs, or from separate tables."""

import difflib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from camus.errors import InputError
from camus.labels.spelling import encode
from camus.read.tables import read_rows, squeezed, unescape

MAX_TYPES = 5_000
SAMPLED_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Labels:
    """A code per cell (-1 where blank), and the name of each code."""

    codes: np.ndarray
    types: list[str]

    def take(self, rows: np.ndarray) -> "Labels":
        return Labels(self.codes[rows], self.types)

    def named(self) -> np.ndarray:
        return np.asarray(np.array([*self.types, ""], dtype=object)[self.codes])


def labels_in(obs: pd.DataFrame, column: str, name: str) -> Labels:
    values = _column(obs, column, name)
    if values.nunique() > MAX_TYPES:
        raise InputError(f"{name}: column {column!r} has over {MAX_TYPES:,} values. Name a column of cell types.")
    return Labels(*encode(values))


def batches_in(obs: pd.DataFrame, column: str, name: str) -> Labels:
    codes, found = pd.factorize(_column(obs, column, name))
    names = [str(value).strip() for value in found]
    if n_blank := np.array([*(not name for name in names), True])[codes].sum():
        raise InputError(f"{name}: batch column {column!r} is blank in {n_blank} cells. Fill it in.")
    if len(names) > max(len(obs) / 2, 10):
        raise InputError(f"{name}: batch column {column!r} differs in most cells. Name a column of samples.")
    return Labels(codes.astype(np.int32), names)


def with_tables(obs: pd.DataFrame, paths: Sequence[Path], wanted: Collection[str], name: str) -> pd.DataFrame:
    """Obs with the columns of the tables that list its cells. A table's column replaces that of the file."""
    if not paths:
        return obs
    fitting = [(*found, path) for path in paths if (found := _aligned(path, obs.index, wanted))]
    if not fitting and not (wanted and {squeezed(key) for key in wanted} <= {squeezed(str(key)) for key in obs}):
        raise InputError(
            f"No column of {', '.join(path.name for path in paths)} lists the cells of {name} "
            f"({', '.join(map(str, obs.index[:2]))}, ...). Give a header, and a column of exactly these names."
        )
    columns: dict[str, tuple[int, Path, pd.Series]] = {}
    for n_cells, table, path in sorted(fitting, key=lambda fit: -fit[0]):
        for key, values in table.items():
            most, other, taken = columns.setdefault(squeezed(key), (n_cells, path, values))
            if most == n_cells and squeezed(key) in map(squeezed, wanted) and not taken.equals(values):
                raise InputError(f"{other} and {path} give the cells of {name} different {key!r}. Keep one of them.")
    kept = obs[[key for key in obs if squeezed(str(key)) not in columns]]
    return kept.assign(**{values.name: values.to_numpy() for _, _, values in columns.values()})


def _aligned(path: Path, cells: pd.Index, wanted: Collection[str]) -> tuple[int, pd.DataFrame] | None:
    """How many of the cells the table lists, and a row for each cell; None if it is a table of other cells."""
    table, cells = _read_table(path, wanted), cells.astype(str)
    for key in table:
        if np.array_equal(table[key], cells):  # in the same order, even names that repeat are safe
            return len(cells), table.drop(columns=key).reset_index(drop=True)
    # R writes dots for dashes, and some tools drop the -1 of a barcode.
    for tidy in (str, lambda name: re.sub(r"-1$", "", re.sub(r"[._]", "-", name))):
        names = cells.map(tidy)
        sample = table.iloc[:: len(table) // SAMPLED_ROWS + 1]
        shares = {key: sample[key].map(tidy).drop_duplicates().isin(names).sum() / len(sample) for key in table}
        key = max(shares, key=shares.__getitem__)
        listed = table.assign(**{key: table[key].map(tidy)}).drop_duplicates().set_index(key)
        found = names.isin(listed.index)
        # Numbers for names must fit exactly: rows counted from 1 would otherwise label each cell's neighbour.
        fewer = min(len(cells), len(listed))
        if shares[key] and found.sum() > (fewer - 1 if names.str.isdigit().all() else fewer / 2):
            listed = listed[listed.index.isin(names)]
            for side, repeats in ((path.name, listed.index), ("the matrix", names[found])):
                if repeats.has_duplicates:
                    example = repeats[repeats.duplicated()][0]
                    raise InputError(f"Cannot match {path} to its cells: {side} has {example!r} more than once.")
            return int(found.sum()), listed.reindex(names).reset_index(drop=True)
    return None


def _read_table(path: Path, wanted: Collection[str]) -> pd.DataFrame:
    rows, words = read_rows(path, min_filled=1), set(map(squeezed, wanted))
    top = list(enumerate(rows[:20]))
    naming = [number for number, row in top if words & set(map(squeezed, row))]
    first = naming[0] if naming else next((number for number, row in top if row.count("") <= 1), 0)
    header, body = rows[first], [[unescape(cell) for cell in row] for row in rows[first + 1 :]]
    if not body:
        raise InputError(f"{path} has no rows under its header.")
    if header[0] and not header[-1]:  # R leaves out the heading of the row names
        header = ["", *header[:-1]]
    repeated = pd.Index(header).duplicated()
    if twice := [name for name, again in zip(header, repeated, strict=True) if again and squeezed(name) in words]:
        raise InputError(f"{path} has two columns named {twice[0]!r}. Keep one.")
    names = [name if name and not repeated[place] else f"column {place + 1}" for place, name in enumerate(header)]
    return pd.DataFrame(body, columns=names)


def _column(obs: pd.DataFrame, column: str, name: str) -> pd.Series:
    keys = [str(key) for key in obs.columns]
    for tidy in (str, lambda key: key.strip().casefold(), squeezed):
        alike = [place for place, key in enumerate(keys) if tidy(key) == tidy(column)]
        if len(alike) == 1:
            return obs.iloc[:, alike[0]]
    closest = difflib.get_close_matches(column, keys, n=20, cutoff=0)
    cure = "" if keys else " Give a table of its cells with --labels, or --ref-labels for a reference."
    raise InputError(f"{name} has no column {column!r} in obs. Its columns: {', '.join(closest) or 'none'}.{cure}")
