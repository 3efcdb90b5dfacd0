"""A view of a parsed R object that converts only what is asked for, since objects also carry R functions."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csc_array, csr_array

LATIN1 = 1 << 2


class RValue:
    """`value["a"]` is an attribute or slot, and is NULL, which is false, if there is none."""

    def __init__(self, parsed: Any = None) -> None:
        while parsed is not None and parsed.info.type.name == "REF":
            parsed = parsed.referenced_object
        self.parsed, self.type = parsed, "NILVALUE" if parsed is None else parsed.info.type.name

    def __bool__(self) -> bool:
        return self.type not in ("NIL", "NILVALUE", "SYM")  # an empty slot holds a symbol

    def __getitem__(self, name: str) -> "RValue":
        return self._attributes.get(name, RValue())

    @cached_property
    def _attributes(self) -> dict[str, "RValue"]:
        return dict(RValue(self.parsed.attributes)._pairs()) if self else {}

    def _pairs(self) -> Iterator[tuple[str, "RValue"]]:
        node = self
        while node.type == "LIST":
            yield str(_text(RValue(node.parsed.tag).parsed.value)), RValue(node.parsed.value[0])
            node = RValue(node.parsed.value[1])

    @property
    def kind(self) -> str:
        return str(self["class"].array()[0]) if self["class"] else self.type

    def elements(self) -> list["RValue"]:
        return [RValue(element) for element in self.parsed.value] if self.type == "VEC" else []

    def items(self) -> dict[str, "RValue"]:
        """The members of a list or an environment, by name or else by number."""
        if self.type == "ENV":
            chains = [RValue(self.parsed.value.frame), *RValue(self.parsed.value.hash_table).elements()]
            return {name: value for chain in chains for name, value in chain._pairs()}
        names = self["names"].array()
        return {names[n] if len(names) and names[n] else str(n + 1): one for n, one in enumerate(self.elements())}

    def array(self) -> np.ndarray:
        """A vector, with None or NaN for NA and a factor's levels for its codes. Anything else is empty."""
        if self.type == "STR":
            return np.array([_text(element) for element in self.parsed.value], dtype=object)
        if self.type not in ("LGL", "INT", "REAL"):
            return np.array([], dtype=object)
        values = self.parsed.value
        if self["levels"]:
            return np.asarray(np.array([None, *self["levels"].array()], dtype=object)[np.ma.filled(values, 0)])
        return np.asarray(np.ma.filled(values.astype(float), np.nan) if np.ma.is_masked(values) else values)

    def dimnames(self, axis: int) -> np.ndarray:
        names = (self["Dimnames"] or self["dimnames"]).elements()
        return names[axis].array() if names else RValue().array()

    def matrix(self) -> Any:
        """A dense or sparse matrix; None for any other object."""
        if self["dim"] and self.type in ("LGL", "INT", "REAL"):
            return self.array().reshape(self["dim"].array(), order="F")
        if self.kind == "data.frame":
            return np.column_stack([column.array() for column in self.elements()])
        if not (self["Dim"] and self.kind[1:] in ("gCMatrix", "gRMatrix", "gTMatrix", "geMatrix")):
            return None
        shape, (i, j, p) = tuple(self["Dim"].array()), (self[slot].array() for slot in "ijp")
        x = self["x"].array() if self["x"] else np.ones(max(len(i), len(j)), np.float32)
        if self["p"]:
            return csc_array((x, i, p), shape) if self["i"] else csr_array((x, j, p), shape)
        return coo_array((x, (i, j)), shape).tocsc() if self["i"] else x.reshape(shape, order="F")

    def table(self, names: Any) -> pd.DataFrame:
        """The plain columns of a data.frame or a Bioconductor DataFrame that have a value for each of `names`."""
        columns = {key: column.array() for key, column in (self["listData"] or self).items().items()}
        index = pd.Index(names, dtype=object).astype(str)
        return pd.DataFrame({key: values for key, values in columns.items() if len(values) == len(index)}, index=index)


def _text(char: Any) -> str | None:
    return None if char.value is None else str(char.value.decode("latin-1" if char.info.gp & LATIN1 else "utf-8"))
