"""A matrix as CSV or TSV text, with its cells in rows or in columns."""

import csv
import re
from collections.abc import Callable, Iterable
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from camus.errors import InputError
from camus.read.formats.orientation import cells_are_rows
from camus.read.stored import Layer, Stored
from camus.read.tables import best_separator, text_file

SUFFIXES = (".csv", ".tsv", ".txt", ".tab")
MAX_BYTES = 10_000_000_000
HEAD = 40
NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?")
MISSING = {"", "NA", "NaN", "nan"}
TOTALS = {"total", "totals", "sum", "grand total"}
# Columns of numbers that describe their rows.
ANNOTATION = re.compile(
    r"(seurat_)?clusters?|leiden|louvain|labels?|cell.?type|batch|sample|donor|fov|cell_id|n(count|feature)_.*|"
    r"n_(genes|counts).*|total(_counts)?|[xy]_centroid|center_[xy]|start|end|length|entrez.*",
    re.IGNORECASE,
)


def read_text_matrix(path: Path, cells_in: str | None, other_genes: Callable[[], Iterable[str]]) -> Stored:
    """Columns and rows of text, such as cell types or gene symbols, become annotations."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a text matrix. Save it as .h5ad.")
    with text_file(path) as file:
        lines = (line for line in file if line.strip(' \t\n,;"') and not line.startswith("#"))
        top = list(islice(lines, HEAD))
        separator = best_separator(top)
        rows = csv.reader(chain(top, lines), delimiter=separator, skipinitialspace=True)
        header, head = _header(list(islice(rows, HEAD)), path)
        named = [place for place, name in enumerate(header) if name or any(row[place].strip() for row in head)]
        numeric = [place for place in named if _holds_values(header[place], [row[place] for row in head], place)]
        if len(numeric) < 2:
            raise InputError(
                f"{path} is no matrix of numbers. Give a row per cell and a column per gene, or the reverse."
            )
        described = sorted(set(named) - set(numeric))
        x, by_row, by_column = _read_body(chain(head, rows), header, numeric, described, path)
    if separator == ";" and _may_be_thousands(x.data):
        raise InputError(f"{path} has numbers like 1.234, which may be a thousand or a fraction. Save them plain.")
    corner = header[described[0]] if described else ""
    by_row = _indexed(by_row)
    if cells_are_rows(by_row, by_column, corner, cells_in, other_genes, path):
        return Stored(by_row, {"X": Layer(x, by_column)})
    return Stored(by_column, {"X": Layer(x.T, by_row)})


def _header(rows: list[list[str]], path: Path) -> tuple[list[str], list[list[str]]]:
    """The first row that is mostly filled, so not a title, and the rows after it."""
    filled = [sum(map(bool, row)) for row in rows]
    first = next((number for number, count in enumerate(filled) if count > max(filled) / 2), len(rows))
    if first >= len(rows) - 1:
        raise InputError(f"{path} has no rows of values under a header. Check that it is the matrix, and complete.")
    header, head = [name.strip() for name in rows[first]], rows[first + 1 :]
    if len(head[0]) == len(header) + 1:  # R leaves out the heading of the row names
        header = ["", *header] if head[0][-1].strip() else [*header, ""]
    for row in head:
        _check_length(row, header, path)
    return header, head


def _check_length(row: list[str], header: list[str], path: Path) -> None:
    if len(row) != len(header):
        raise InputError(
            f"{path}: the row {row[0][:40]!r} has {len(row):,} columns, and the header {len(header):,}. "
            "The file may be cut short, or not a matrix."
        )


def _holds_values(name: str, cells: list[str], place: int) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip() not in MISSING]
    if not name or ANNOTATION.fullmatch(name) or sum(bool(NUMBER.fullmatch(c)) for c in filled) < len(filled) / 2:
        return False
    # A first column of whole numbers that never repeat names the rows.
    return place > 0 or not (len(set(filled)) == len(cells) and all(map(str.isdigit, filled)))


def _read_body(
    rows: Iterable[list[str]], header: list[str], numeric: list[int], described: list[int], path: Path
) -> tuple[csr_array, pd.DataFrame, pd.DataFrame]:
    pick, names = itemgetter(*numeric), [header[place] for place in numeric]
    by_row: list[list[str]] = []
    data, indices, by_column, commas = [], [], {}, set()
    for row in rows:
        _check_length(row, header, path)
        cells, description = pick(row), [row[place].strip() for place in described]
        title = description[0] if description else str(len(by_row) + 1)
        if title.casefold() in TOTALS:
            continue
        try:
            values = np.array(cells, dtype=np.float64)
        except ValueError:
            if not any(NUMBER.fullmatch(cell.strip()) for cell in cells) and not MISSING.issuperset(cells):
                by_column[title] = [cell.strip() for cell in cells]
                continue
            values = np.array([_number(cell, title, name, path) for cell, name in zip(cells, names, strict=True)])
            commas |= {bool(re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell.strip())) for cell in cells if "," in cell}
        indices.append(np.flatnonzero(values).astype(np.int32))
        data.append(values[indices[-1]].astype(np.float32))
        by_row.append(description)
    if commas == {True}:
        raise InputError(f"{path} has numbers like 1,234, which may be a thousand or a fraction. Save them plain.")
    pointers = np.cumsum([0, *map(len, data)])
    x = csr_array((np.concatenate(data), np.concatenate(indices), pointers), shape=(len(data), len(numeric)))
    columns = [header[place] or f"column {place + 1}" for place in described]
    return x, pd.DataFrame(by_row, columns=columns), pd.DataFrame(by_column, index=names)


def _number(cell: str, row: str, column: str, path: Path) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        where = f"row {row!r}, column {column!r}"
        raise InputError(f"{path} has {cell[:40]!r} in {where}. Write a plain number there, and 0 for none.") from None


def _may_be_thousands(values: np.ndarray) -> bool:
    """Whether counts have a few fractions among them, all from 1 to 1,000 and of three decimals."""
    odd = values[values % 1 > 0].astype(np.float64) * 1000
    few = 0 < len(odd) < len(values) / 3 and odd.min() > 1000 and values.max() < 1000
    return bool(few and np.allclose(odd, odd.round(), rtol=2e-7) and (odd.round() % 10).any())


def _indexed(table: pd.DataFrame) -> pd.DataFrame:
    """Rows are named by the first column, or by the second if the first only numbers them."""
    if not table.shape[1] or table.iloc[:, 0].nunique() < len(table) / 2:
        return table.set_axis(table.index.astype(str))
    numbered = table.shape[1] > 1 and table.iloc[:, 0].str.isdigit().all() and table.columns[0] == "column 1"
    place = int(numbered and table.iloc[:, 1].nunique() > 0.9 * len(table))
    return table.iloc[:, place + 1 :].set_axis(table.iloc[:, place].to_numpy())
