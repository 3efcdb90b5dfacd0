"""Small text tables as people save them: tabs, commas or semicolons, a title above, empty rows, gzip."""

import csv
import gzip
import io
import re
from collections import Counter
from pathlib import Path

from camus.errors import InputError

MAX_CHARACTERS = 200_000_000
SEPARATORS = "\t,;|"
FORMULA = re.compile(r"'*(?![-+]\d+(\.\d+)?\Z)[-+=@\t\r]")


def read_rows(path: Path) -> list[list[str]]:
    """The rows that have at least two filled cells, stripped; no empty columns."""
    lines = [line for line in io.StringIO(_read_text(path)) if line.strip() and not line.startswith("#")]
    try:
        head = lines[:200]
        separator = max(SEPARATORS, key=lambda separator: _regularity(head, separator))
        if not _regularity(head, separator):
            separator = " "
        parsed = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows = [[cell.strip() for cell in row] for row in parsed]
    except csv.Error as error:
        raise InputError(f"Cannot read {path} as a table: {error}.") from error
    rows = [row for row in rows if len(row) - row.count("") > 1]
    if not rows:
        raise InputError(f"{path} has no row with two columns. Separate the columns with tabs or commas.")
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    filled = [column for column in range(width) if any(row[column] for row in rows)]
    return rows if len(filled) == width else [[row[column] for column in filled] for row in rows]


def find_header(rows: list[list[str]], roles: dict[str, set[str]], required: set[str]) -> tuple[dict[str, int], int]:
    """The column of each role in the first row that names all required ones, and the index of the row after it."""
    for number, row in enumerate(rows[:20]):
        words = ["".join(filter(str.isalnum, cell.casefold())) for cell in row]
        columns = {role: words.index(word) for role, names in roles.items() for word in words[::-1] if word in names}
        if required <= columns.keys():
            return columns, number + 1
    return {}, 0


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def _read_text(path: Path) -> str:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            text: str = file.read(MAX_CHARACTERS + 1)
    except (OSError, EOFError, UnicodeError) as error:
        raise InputError(f"Cannot read {path} ({error}). It must be a table saved as UTF-8 text.") from error
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path} is over the limit of {MAX_CHARACTERS:,} characters for a table.")
    return text


def _regularity(lines: list[str], separator: str) -> int:
    """How many lines split into the commonest number of cells, if that is at least two."""
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
    return max(widths.values(), default=0)
