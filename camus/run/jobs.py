"""A job is a small value that names its inputs. Workers import this module, so it stays light."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import joblib
import numpy as np
from scipy.sparse import csr_array, vstack

from camus.data import Cells, Homology, Memo, Prediction, Task
from camus.plugin import Options
from camus.run.forms import Form


@dataclass(frozen=True, eq=False)
class Side:
    """Stored cells, and the shared feature of each of their genes (-1: none)."""

    path: Path
    features: np.ndarray

    def cells(self) -> Cells:
        cells: Cells = joblib.load(self.path, mmap_mode="r")
        return cells

    def merged(self, x: csr_array, n_features: int) -> csr_array:
        """The columns of `x`, one for each of these cells' genes, summed by feature."""
        shared = np.flatnonzero(self.features >= 0)
        x = x[:, shared]
        merged = csr_array((x.data, self.features[shared][x.indices], x.indptr), shape=(x.shape[0], n_features))
        merged.sum_duplicates()
        return merged


@dataclass(frozen=True, eq=False)
class Pairing:
    """The recipe for a task. What is built from it lives in `folder`, where all workers find it."""

    folder: Path
    query: Side
    references: tuple[Side, ...]
    labels: np.ndarray
    genes: list[str]
    links: csr_array | None
    bridge: "Pairing | None" = None

    def task(self, seed: int) -> Task:
        memo, n_features = Memo(self.folder), len(self.genes)
        query, references = self.query.cells(), [side.cells() for side in self.references]
        sides = zip(self.references, references, strict=True)
        stacked = memo.get("reference", lambda: vstack([s.merged(c.x, n_features) for s, c in sides], format="csr"))
        kinds = {cells.kind for cells in references}
        reference = Cells(
            stacked,
            kind=kinds.pop() if len(kinds) == 1 else "normalised",
            batch=np.repeat(np.arange(len(references)), [len(cells) for cells in references]),
            memo=Memo(self.folder / "reference"),
        )
        # From a map of its own, whose pages are released as soon as the merged copy is made.
        merged = memo.get("query", lambda: self.query.merged(self.query.cells().x, n_features))
        proximity = None if query.proximity is None else self.query.merged(query.proximity, n_features).minimum(1)
        return Task(
            reference=reference,
            labels=self.labels,
            query=replace(query, x=merged, proximity=proximity, memo=Memo(self.folder / "query")),
            genes=self.genes,
            seed=seed,
            homology=None if self.links is None else Homology(references[0], query, self.links),
            bridge=self.bridge.task(seed) if self.bridge else None,
            memo=memo,
        )


@dataclass(frozen=True)
class Outcome:
    """What a job left in the cache. Probabilities stay on disk until someone asks."""

    path: Path
    labels: np.ndarray
    seconds: float
    warnings: list[str]
    types: list[str]
    has_probabilities: bool

    @classmethod
    def read(cls, path: Path) -> Self:
        with np.load(path) as stored:
            texts = stored["warnings"].tolist(), stored["types"].tolist()
            return cls(path, stored["labels"], float(stored["seconds"]), *texts, "probabilities" in stored)

    def probabilities(self) -> np.ndarray:
        with np.load(self.path) as stored:
            return np.asarray(stored["probabilities"])


@dataclass(frozen=True)
class Job:
    """One method on one pairing, or one stored model on the query. `key` is a hash of all that decides its result."""

    key: str
    code: str
    form: Form
    options: Options
    inputs: Path
    output: Path

    @property
    def seed(self) -> int:
        return int(self.key[:7], 16)

    def store(self, prediction: Prediction, seconds: float, warnings: list[str], types: list[str]) -> None:
        """Write whole or not at all, so that an interrupted run resumes cleanly."""
        arrays: dict[str, Any] = {"warnings": np.array(warnings, dtype=str), "types": np.array(types, dtype=str)}
        if prediction.probabilities is not None:
            arrays["probabilities"] = prediction.probabilities
        partial = self.output.with_name(f"{self.key}.{os.getpid()}.partial.npz")
        np.savez(partial, labels=prediction.labels, seconds=seconds, **arrays)
        partial.replace(self.output)
