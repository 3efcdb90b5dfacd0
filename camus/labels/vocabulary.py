"""One name per type, and which type is a subtype of which."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from camus.labels.spelling import UNKNOWN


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

    def at_top(self, labels: np.ndarray) -> np.ndarray:
        return recode(labels, self.tops)

    def named(self, labels: np.ndarray, blank: str = UNKNOWN) -> np.ndarray:
        return np.asarray(np.array([*self.names, blank], dtype=object)[labels])


def recode(labels: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Look each label up in `codes`; -1 stays -1."""
    return np.asarray(np.append(codes, -1).astype(np.int32)[labels])
