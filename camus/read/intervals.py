"""Recognise chromatin data: features that are genomic intervals, and fragments files."""

import gzip
import re
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TextIO

import pandas as pd

# The last two numbers are the coordinates, whatever the contig's name holds.
INTERVAL = r"^\s*(?P<chrom>\S+?)\s*[:_\-. ]\s*(?P<start>\d[\d,]*)\s*[:_\-. ]\s*(?P<end>\d[\d,]*)\s*$"
COORDINATE_COLUMNS = {
    "chrom": ("chrom", "chr", "chromosome", "seqnames", "seqname", "contig"),
    "start": ("start", "chromstart"),
    "end": ("end", "chromend", "stop"),
}
WIDEST_PEAKS = 5_000
FRAGMENT = re.compile(r"\S+\t\d+\t\d+\t(?![\d.]+\t)[^\t]+\t[1-9]\d*(\t[-+.])?\s*")


def intervals_of(var: pd.DataFrame) -> pd.DataFrame | None:
    """`chrom`, `start` and `end` of each feature, from its name or from columns; None if the features are not peaks.

    A stray feature without coordinates gets a blank contig.
    """
    columns = {str(column).casefold(): column for column in var}
    found = {
        role: next((columns[n] for n in names if n in columns), None) for role, names in COORDINATE_COLUMNS.items()
    }
    names = pd.Series(var.index.astype(str), dtype=object)
    if names.iloc[:: len(names) // 200 + 1].str.match(INTERVAL).mean() > 0.5:
        table = names.str.extract(INTERVAL)
        table[["start", "end"]] = table[["start", "end"]].apply(lambda numbers: numbers.str.replace(",", ""))
    elif None not in found.values():
        table = pd.DataFrame({role: var[column].to_numpy(dtype=object) for role, column in found.items()})
    else:
        return None
    start, end = (pd.to_numeric(table[column], errors="coerce") for column in ("start", "end"))
    placed, widths = (end > start) & table["chrom"].notna(), end - start
    # Genes may have coordinates too, but they are longer, and not of one length as tiles are.
    if not placed.mean() > 0.9 or (widths.median() > WIDEST_PEAKS and widths.nunique() > len(widths) / 2):
        return None
    return pd.DataFrame(
        {
            "chrom": table["chrom"].astype(str).where(placed, "").astype(object),
            "start": start.where(placed, 0).astype("int64"),
            "end": end.where(placed, 1).astype("int64"),
        }
    )


def open_text(path: Path) -> TextIO:
    """Open a UTF-8 text file, gzipped or not."""
    if path.suffix.lower() in (".gz", ".bgz"):
        return gzip.open(path, "rt", encoding="utf-8-sig")
    return path.open(encoding="utf-8-sig")


def is_fragments(source: object) -> bool:
    """Whether it is a text file of contig, start, end, barcode and count, perhaps with a strand."""
    if not isinstance(source, str | PathLike):
        return False
    try:
        with open_text(Path(source)) as file:
            lines = iter(lambda: file.readline(10_000), "")
            rows = list(islice((line for line in lines if line[0] != "#"), 5))
    except (OSError, EOFError, UnicodeError):
        return False
    return bool(rows) and all(FRAGMENT.fullmatch(line) for line in rows)
