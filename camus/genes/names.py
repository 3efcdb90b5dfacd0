"""The names that a data set gives its genes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from camus.errors import InputError

# Versions and PAR_Y marks are dropped from Ensembl ids only: AL627309.1 is a name.
ENSEMBL_ID = re.compile(r"(ENS[A-Z]*G\d{6,})(\.\d+)?(_PAR_Y)?", re.IGNORECASE)
NAME_COLUMN = re.compile(r"symbol|name|ensembl|ids?$|^genes?$|^features?$", re.IGNORECASE)


class Spelling:
    """One name per gene, from `source`: the index or a column of var, or a column of a table."""

    def __init__(self, names: Iterable[object], source: str = "") -> None:
        self.source = source
        self.names = np.array([_tidy(name) if isinstance(name, str) else "" for name in names], dtype=object)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def folded(self) -> list[str]:
        """Seurat writes dashes for underscores, so the two count as the same."""
        return [name.upper().replace("_", "-") for name in self.names]

    @cached_property
    def distinct(self) -> frozenset[str]:
        return frozenset(self.folded) - {""}

    @cached_property
    def _grouped(self) -> tuple[pd.Index, csr_array]:
        codes, names = pd.factorize(np.array(self.folded, dtype=object))
        named = np.flatnonzero(self.names != "")
        members = csr_array((np.ones(len(named), np.float32), (codes[named], named)), shape=(len(names), len(self)))
        return pd.Index(names, dtype=object), members

    def links(self, other: "Spelling") -> csr_array:
        """These genes by the other's, 1 where the names agree. Case is ignored unless both have an exact partner."""
        (names, members), (other_names, other_members) = self._grouped, other._grouped
        found = other_names.get_indexer(names)
        pairs = (members[found >= 0].T @ other_members[found[found >= 0]]).tocoo()
        exact = self.names[pairs.row] == other.names[pairs.col]
        settled = np.isin(pairs.row, pairs.row[exact]) & np.isin(pairs.col, pairs.col[exact])
        kept = exact | ~settled
        return csr_array((pairs.data[kept], (pairs.row[kept], pairs.col[kept])), shape=pairs.shape)


@dataclass(frozen=True, eq=False)
class GeneNames:
    """The spellings on offer, the index first: files often hold ids in one place and symbols in another."""

    spellings: tuple[Spelling, ...]

    @classmethod
    def from_var(cls, var: pd.DataFrame, column: str | None, dataset: str) -> Self:
        if column is not None:
            if column not in var:
                available = ", ".join(map(str, var.columns)) or "none"
                raise InputError(f"{dataset} has no gene column {column!r} in var. Its columns: {available}.")
            return cls((Spelling(var[column].astype(str).where(var[column].notna()), column),))
        named = [key for key in var.columns if NAME_COLUMN.search(str(key)) and var[key].nunique() > len(var) / 2]
        # An index that merely numbers the rows would match any other such index.
        index = [""] * len(var) if var.index.astype(str).equals(pd.RangeIndex(len(var)).astype(str)) else var.index
        return cls((Spelling(index, "index"), *(Spelling(var[key], str(key)) for key in named)))

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        return cls((Spelling(names, "index"),))

    def __len__(self) -> int:
        return len(self.spellings[0])


def _tidy(name: str) -> str:
    name = name.strip()
    ensembl = ENSEMBL_ID.fullmatch(name)
    return ensembl[1] if ensembl else name
