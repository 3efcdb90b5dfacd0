"""Tables as CSV files that a spreadsheet can open safely, and that read back as they were."""

import csv
from collections.abc import Callable, Collection
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from camus.read.tables import escape, unescape

# A quick sieve for the text that `escape` and `unescape` may change.
SUSPECT = r"^['=+@\t\r-]"


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Through pyarrow, since pandas takes many seconds for a million cells."""
    columns = [
        _writable(column.combine_chunks()) for column in pa.Table.from_pandas(table, preserve_index=False).columns
    ]
    # pyarrow quotes either all text or none.
    texts = (column for column in columns if column.type == pa.large_string())
    quoted = any(compute.any(compute.match_substring_regex(text, '[",\r\n]')).as_py() for text in texts)
    options = arrow_csv.WriteOptions(include_header=False, quoting_style="needed" if quoted else "none")
    with path.open("w", encoding="utf-8", newline="") as header:
        csv.writer(header, lineterminator="\n").writerow(table.columns)
    with path.open("ab") as file:
        arrow_csv.write_csv(pa.table(columns, names=list(map(str, table.columns))), file, options)


def read_csv(path: Path, text_columns: Collection[str]) -> pd.DataFrame:
    """In those columns, text such as `NA` or `007` stays text."""
    names = pd.read_csv(path, nrows=0).columns
    text = [name for name in names if name in text_columns]
    blanks = {name: [""] for name in names if name not in text}
    table = pd.read_csv(
        path, dtype=dict.fromkeys(text, str), keep_default_na=False, na_values=blanks, float_precision="round_trip"
    )
    for name in text:
        column = pa.array(table[name].to_numpy(object, na_value=""), pa.large_string())
        table[name] = _changed(column, unescape).to_pandas()
    return table


def _writable(column: pa.Array) -> pa.Array:
    """pyarrow would write `true` for True and `1` for 1.0, which makes a column of whole floats read back as ints."""
    if pa.types.is_dictionary(column.type):
        return _writable(column.dictionary).take(column.indices)
    if pa.types.is_boolean(column.type):
        return compute.if_else(column, "True", "False")
    if pa.types.is_floating(column.type):
        whole = compute.all(compute.equal(compute.floor(column), column)).as_py()
        return compute.replace_substring_regex(column.cast(pa.string()), r"^(-?\d+)$", r"\1.0") if whole else column
    if column.type in (pa.string(), pa.large_string()):
        return _changed(column.cast(pa.large_string()), escape)
    return column


def _changed(column: pa.Array, change: Callable[[str], str]) -> pa.Array:
    suspect = compute.match_substring_regex(column, SUSPECT).fill_null(False)
    texts = column.filter(suspect).dictionary_encode()
    changed = pa.array([change(text) for text in texts.dictionary.to_pylist()], column.type)
    return compute.replace_with_mask(column, suspect, changed.take(texts.indices))
