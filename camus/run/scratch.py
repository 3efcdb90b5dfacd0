"""The folder through which a run hands data to its workers."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import joblib

from camus.data import Cells, Memo
from camus.errors import writing_to


@dataclass(frozen=True)
class Scratch:
    """Values by name, each in a folder that also takes the steps computed from it.

    No value holds a path, so a copy of `file(name)` in another machine's scratch folder serves as well.
    """

    root: Path

    def file(self, name: str) -> Path:
        return self.root / name / "value"

    def put(self, name: str, value: object) -> str:
        if not self.file(name).exists():
            with writing_to(self.root):
                self.file(name).parent.mkdir(exist_ok=True)
                joblib.dump(value, self.file(name))
        return name

    def get(self, name: str) -> Any:
        return joblib.load(self.file(name), mmap_mode="r")

    def memo(self, name: str, *topics: str) -> Memo:
        return Memo(self.root.joinpath(name, *topics))

    def cells(self, name: str) -> Cells:
        cells: Cells = self.get(name)
        peaks = None if cells.peaks is None else replace(cells.peaks, memo=self.memo(name, "peaks"))
        return replace(cells, peaks=peaks, memo=self.memo(name))

    def remove(self, name: str) -> None:
        shutil.rmtree(self.root / name, ignore_errors=True)
