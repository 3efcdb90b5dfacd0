"""The little that plots need of the matrices, kept with a result."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

EXTRACT_FILES = {"cell_map": "report_map.parquet", "markers": "report_markers.parquet"}
MARK = b"written-by-camus"


@dataclass(frozen=True, eq=False)
class Extracts:
    """Either table may be missing; docs/outputs.md explains their columns.

    Attributes
    ----------
    cell_map
        `row`, `x` and `y` of a sample of the cells; and their `section`, if these are places in a tissue.
    markers
        The `mean` and the share `detected` of each `gene` in each `group` of the query and of the references.
    """

    cell_map: pd.DataFrame | None = None
    markers: pd.DataFrame | None = None

    def renumbered(self, positions: np.ndarray) -> Self:
        """For extracts of part of a query, whose cells are at these positions in the whole."""
        if self.cell_map is None:
            return self
        return replace(self, cell_map=self.cell_map.assign(row=np.asarray(positions)[self.cell_map["row"]]))

    def save(self, folder: Path) -> None:
        for name, file in EXTRACT_FILES.items():
            if (frame := getattr(self, name)) is not None:
                table = pa.Table.from_pandas(frame, preserve_index=False)
                parquet.write_table(table.replace_schema_metadata(table.schema.metadata | {MARK: b""}), folder / file)

    @classmethod
    def load(cls, folder: Path) -> Self:
        paths = {name: folder / file for name, file in EXTRACT_FILES.items()}
        return cls(**{name: pd.read_parquet(path) for name, path in paths.items() if is_extract(path)})


def is_extract(path: Path) -> bool:
    try:
        return MARK in (parquet.read_schema(path).metadata or {})
    except (OSError, ValueError):
        return False
