"""The recipe for a task, which names its data. Workers import this module, so it stays light."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from camus.compute.expression import CACHED_VALUES, blocks
from camus.data import Cells, Homology, Prediction, Task
from camus.run.forms import run_annotator
from camus.run.jobs import Job
from camus.run.scratch import Scratch


@dataclass(frozen=True, eq=False)
class Side:
    """The name of cells in the scratch folder, and the shared feature of each of their genes (-1: none).

    `rows` are the cells to use, if not all.
    """

    name: str
    features: np.ndarray
    rows: np.ndarray | None = None

    def values(self, scratch: Scratch, n_features: int) -> csr_array:
        """From a map of its own, whose pages are released as soon as the merged copy is made."""
        x = scratch.cells(self.name).x
        return self.merged(x if self.rows is None else x[self.rows], n_features)

    def merged(self, x: csr_array, n_features: int) -> csr_array:
        """The columns of `x`, one for each of these cells' genes, summed by feature."""
        shared = np.flatnonzero(self.features >= 0)
        x = x[:, shared]
        for part in blocks(x.nnz, CACHED_VALUES):  # in place, to spare a third of the memory
            x.indices[part] = self.features[shared][x.indices[part]]
        merged = csr_array((x.data, x.indices, x.indptr), shape=(x.shape[0], n_features))
        merged.sum_duplicates()
        return merged


@dataclass(frozen=True, eq=False)
class Pairing:
    """`key` is a hash of its content, and `reference_key` of what does not depend on the query's cells."""

    key: str
    reference_key: str
    query: Side
    references: tuple[Side, ...]
    labels: np.ndarray
    genes: np.ndarray
    links: csr_array | None
    bridge: "Pairing | None" = None

    @property
    def reads(self) -> tuple[str, ...]:
        names = [side.name for side in (self.query, *self.references)]
        return tuple(dict.fromkeys([*names, *(self.bridge.reads if self.bridge else ())]))

    def run(self, code: Callable[..., Any], job: Job, scratch: Scratch) -> tuple[Prediction, list[str]]:
        return run_annotator(code, job.form, self.task(scratch, job.seed), job.options), []

    def task(self, scratch: Scratch, seed: int) -> Task:
        memo, n_features = scratch.memo(self.query.name, self.key), len(self.genes)
        query, references = scratch.cells(self.query.name), [scratch.cells(side.name) for side in self.references]
        # Steps on the reference are kept with it, where they serve every part of the query.
        kept = scratch.memo(self.references[0].name, self.reference_key)
        stacked = kept.get("x", lambda: vstack([side.values(scratch, n_features) for side in self.references], "csr"))
        sizes = [
            len(c if side.rows is None else side.rows) for side, c in zip(self.references, references, strict=True)
        ]
        kinds = {cells.kind for cells in references}
        kind = kinds.pop() if len(kinds) == 1 else "normalised"
        reference = Cells(stacked, kind, batch=np.repeat(np.arange(len(sizes)), sizes), memo=kept)
        # References that share the same genes with the query share one copy of it, or none if they have all.
        view = scratch.memo(self.query.name, hashlib.sha256(self.query.features.tobytes()).hexdigest())
        is_whole = np.array_equal(self.query.features, np.arange(query.n_genes))
        merged = query.x if is_whole else view.get("x", lambda: self.query.values(scratch, n_features))
        proximity = None if query.proximity is None else self.query.merged(query.proximity, n_features).minimum(1)
        return Task(
            reference=reference,
            labels=self.labels,
            query=replace(query, x=merged, proximity=proximity, memo=query.memo if is_whole else view),
            genes=self.genes.tolist(),
            seed=seed,
            homology=None if self.links is None else Homology(references[0], query, self.links),
            bridge=self.bridge.task(scratch, seed) if self.bridge else None,
            memo=memo,
        )
