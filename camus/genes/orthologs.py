"""Tables of gene pairs: orthologues, or ids and their symbols."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from camus.errors import InputError
from camus.genes.names import GeneNames, Spelling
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


def with_symbols(genes: GeneNames, tables: Sequence[PairTable]) -> GeneNames:
    """Give symbols to genes that have only ids, so that a table of orthologous symbols can be used after one of ids."""
    if not genes.has_only_ids:
        return genes
    for table in tables:
        ids, symbols = ([one for one in table.columns if one.are_ids == wanted] for wanted in (True, False))
        # With more columns of ids it pairs two species, and is used as it is.
        for own in genes.spellings if len(ids) == 1 and symbols else ():
            if len(own.distinct & ids[0].distinct) > min(len(own), len(ids[0])) / 2:
                symbol = dict(zip(ids[0].folded, max(symbols, key=_like_symbols).names, strict=True))
                return GeneNames((*genes.spellings, Spelling(map(symbol.get, own.folded), f"table {table.name}")))
    return genes


def _like_symbols(column: Spelling) -> int:
    return sum(" " not in name and not name.isdigit() for name in column.distinct)
