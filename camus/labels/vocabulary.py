"""One name per type, and which type is a subtype of which."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from camus.labels.spelling import UNKNOWN

# A cell gets a subtype that has this share of the support for its type, and stays with the parent otherwise.
SUBTYPE_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A forest of types. `parents` is -1 at the top, which is the depth that all sources have in common.

    `codes` gives, for each source (a reference, a column, a model), the type of each of its own labels.
    """

    names: list[str]
    parents: np.ndarray
    codes: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def lineage(self) -> np.ndarray:
        """Types by types: true where the column is the row's type or one of its ancestors."""
        lineage, above = np.eye(len(self), dtype=bool), self.parents
        while (above >= 0).any():
            lineage[above >= 0, above[above >= 0]] = True
            above = recode(above, self.parents)
        return lineage

    @cached_property
    def tops(self) -> np.ndarray:
        """Each type's ancestor at the common depth."""
        return np.asarray((self.lineage & (self.parents < 0)).argmax(axis=1)) if len(self) else self.parents

    @cached_property
    def parents_top_down(self) -> list[int]:
        """The types that have subtypes, each before its own."""
        return sorted(set(self.parents.tolist()) - {-1}, key=lambda code: self.lineage[code].sum())

    def likeliest(self, support: np.ndarray, labels: np.ndarray | None = None) -> np.ndarray:
        """Each cell's finest supported type, under the top-level type of its label if it has one.

        `support` is cells by types, and that of a type includes that of its subtypes.
        """
        tops = np.where(support.any(axis=1), (support * (self.parents < 0)).argmax(axis=1), -1).astype(np.int32)
        chosen = tops if labels is None else np.where(labels < 0, tops, self.at_top(labels))
        for parent in self.parents_top_down:
            cells, children = np.flatnonzero(chosen == parent), np.flatnonzero(self.parents == parent)
            below = support[np.ix_(cells, children)]
            supported = below.max(axis=1) > SUBTYPE_SHARE * support[cells, parent]
            chosen[cells[supported]] = children[below.argmax(axis=1)[supported]]
        return chosen

    def at_top(self, labels: np.ndarray) -> np.ndarray:
        return recode(labels, self.tops)

    def named(self, labels: np.ndarray, blank: str = UNKNOWN) -> np.ndarray:
        return np.asarray(np.array([*self.names, blank], dtype=object)[labels])


def recode(labels: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Look each label up in `codes`; -1 stays -1."""
    return np.asarray(np.append(codes, -1).astype(np.int32)[labels])
