"""Tables of gene pairs: orthologues, or ids and their symbols."""

from dataclasses import dataclass
from pathlib import Path

from camus.errors import InputError
from camus.genes.names import Spelling
from camus.read.tables import read_rows

MAX_COLUMNS = 20


@dataclass(frozen=True, eq=False)
class PairTable:
    """Each row pairs its genes. Which columns fit two data sets, and in which order, is decided when matching."""

    name: str
    columns: tuple[Spelling, ...]


def read_pair_table(path: Path) -> PairTable:
    """A header needs no special care: it pairs two names that are no genes."""
    rows = read_rows(path)
    if len(rows[0]) > MAX_COLUMNS:
        raise InputError(f"{path} has {len(rows[0])} columns; an orthologue table may have at most {MAX_COLUMNS}.")
    return PairTable(path.name, tuple(Spelling(column) for column in zip(*rows, strict=True)))
