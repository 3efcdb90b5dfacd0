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
from camus.genes.repair import ENSEMBL_ID, folded, repaired, split_joined

NAME_COLUMN = re.compile(r"symbol|name|ensembl|ids?$|gene|feature|accession|hgnc|mgi|index$|^column \d", re.IGNORECASE)


class Spelling:
    """One name per gene, from `source`: the index or a column of var, or a column of a table."""

    def __init__(self, names: Iterable[object], source: str = "") -> None:
        self.source = source
        self._links: dict[Spelling, csr_array] = {}
        self._found: dict[Spelling, np.ndarray] = {}
        self.names = np.array(repaired([name.strip() if isinstance(name, str) else "" for name in names]), dtype=object)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def folded(self) -> list[str]:
        return [folded(name) for name in self.names]

    @cached_property
    def distinct(self) -> frozenset[str]:
        return frozenset(self.folded) - {""}

    @cached_property
    def are_ids(self) -> bool:
        sample = [name for name in self.names[:: len(self) // 500 + 1] if name]
        return sum(bool(ENSEMBL_ID.fullmatch(name) or name.startswith("FBgn")) for name in sample) > len(sample) / 2

    @cached_property
    def _grouped(self) -> tuple[pd.Index, csr_array]:
        codes, names = pd.factorize(np.array(self.folded, dtype=object))
        named = np.flatnonzero(self.names != "")
        members = csr_array((np.ones(len(named), np.float32), (codes[named], named)), shape=(len(names), len(self)))
        return pd.Index(names, dtype=object), members

    def has(self, column: "Spelling") -> np.ndarray:
        """Which names of a table's column are among these. It is remembered, as each pair of references asks again."""
        if column not in self._found:
            self._found[column] = np.fromiter(map(self.distinct.__contains__, column.folded), bool, len(column))
        return self._found[column]

    def rows_of(self, column: "Spelling") -> csr_array:
        """`links` with a table's column, remembered likewise."""
        if column not in self._links:
            self._links[column] = self.links(column)
        return self._links[column]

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
        numbered = any(var.index.astype(str).equals(pd.RangeIndex(n, len(var) + n).astype(str)) for n in (0, 1))
        whole = [Spelling([""] * len(var) if numbered else var.index, "index")]
        whole += [Spelling(var[key], str(key)) for key in named]
        parts = (Spelling(part, f"part of {one.source}") for one in whole for part in split_joined(list(one.names)))
        return cls((*whole, *parts))

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        return cls((Spelling(names, "index"),))

    def __len__(self) -> int:
        return len(self.spellings[0])

    @property
    def has_only_ids(self) -> bool:
        return all(spelling.are_ids for spelling in self.spellings if spelling.distinct)

    def take(self, genes: np.ndarray) -> Self:
        return type(self)(tuple(Spelling(spelling.names[genes], spelling.source) for spelling in self.spellings))
