"""Whatever brings its own type names: a reference, a user's column, a pretrained model, a list of markers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Self

import numpy as np

from camus.compute import Profiles
from camus.genes.names import GeneNames
from camus.read.dataset import Dataset


@dataclass(frozen=True, eq=False)
class LabelSource:
    """`profiles` has a row for each type up to the last one that has cells. `on_cells` are its labels of the query."""

    MARKERS: ClassVar[str] = "(markers)"

    name: str
    types: list[str]
    genes: GeneNames | None = None
    profiles: Callable[[], Profiles] | None = None
    on_cells: np.ndarray | None = None

    @property
    def is_reference(self) -> bool:
        return self.profiles is not None and self.on_cells is None

    @classmethod
    def of_reference(cls, reference: Dataset) -> Self:
        return cls(reference.name, reference.labels.types, reference.genes, lambda: reference.profiles)

    @classmethod
    def on_query(cls, name: str, query: Dataset, labels: np.ndarray, types: list[str]) -> Self:
        return cls(name, types, query.genes, cache(lambda: Profiles.of(query.cells, labels)), labels)

    @classmethod
    def of_markers(cls, types: list[str]) -> Self:
        return cls(cls.MARKERS, types)
