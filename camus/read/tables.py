"""Small text tables as people save them: tabs, commas or semicolons, a title above, empty rows, gzip."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from camus.errors import InputError

MAX_CHARACTERS = 200_000_000
SEPARATORS = "\t;,|"
FORMULA = re.compile(r"'*(?![-+]\d+(\.\d+)?\Z)[-+=@\t\r]")


def read_rows(path: Path, min_filled: int = 2) -> list[list[str]]:
    """The rows that have at least `min_filled` filled cells, stripped; no empty columns."""
    with text_file(path) as file:
        text = file.read(MAX_CHARACTERS + 1)
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"{path} is over the limit of {MAX_CHARACTERS:,} characters for a table.")
        lines = [line for line in io.StringIO(text) if line.strip() and not line.startswith("#")]
        parsed = csv.reader(lines, delimiter=best_separator(lines[:200]), skipinitialspace=True)
        rows = [[cell.strip().replace("\xa0", " ") for cell in row] for row in parsed]
    # R quotes its text, and leaves out the heading of the row names.
    if (
        len(rows) > 1
        and len(rows[0]) > 1
        and lines[1].startswith('"')
        and all(len(row) == len(rows[0]) + 1 and row[-1] for row in rows[1:])
    ):
        rows[0] = ["", *rows[0]]
    rows = [row for row in rows if len(row) - row.count("") >= min_filled]
    if not rows:
        raise InputError(f"{path} has no row with two columns. Separate the columns with tabs or commas.")
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    filled = [column for column in range(width) if any(row[column] for row in rows)]
    return rows if len(filled) == width else [[row[column] for column in filled] for row in rows]


@contextmanager
def text_file(path: Path) -> Iterator[TextIO]:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except (OSError, EOFError, UnicodeError, zlib.error, csv.Error) as error:
        raise InputError(f"Cannot read {path} ({error}). It must be a whole table, saved as UTF-8 text.") from error


def without_compression(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def best_separator(lines: list[str]) -> str:
    """The one that splits most lines alike. A semicolon wins a tie with a comma, which may be a decimal one."""
    separator = max(SEPARATORS, key=lambda separator: _regularity(lines, separator))
    return separator if _regularity(lines, separator) else " "


def squeezed(heading: str) -> str:
    """A heading without letter case, spaces and punctuation."""
    return "".join(filter(str.isalnum, heading.casefold()))


def find_header(rows: list[list[str]], roles: dict[str, set[str]], required: set[str]) -> tuple[dict[str, int], int]:
    """The column of each role in the first row that names all required ones, and the index of the row after it."""
    for number, row in enumerate(rows[:20]):
        words = [squeezed(cell) for cell in row]
        columns = {role: words.index(word) for role, names in roles.items() for word in words[::-1] if word in names}
        if required <= columns.keys():
            return columns, number + 1
    return {}, 0


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def _regularity(lines: list[str], separator: str) -> int:
    """How many lines split into the commonest number of cells, if that is at least two."""
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
    return max(widths.values(), default=0)
