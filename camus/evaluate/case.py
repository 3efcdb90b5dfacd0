"""One reference beside a query that has truth: what the comparison of methods marks, changes and runs again."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from camus.compute import one_hot, with_values
from camus.data import Cells, Memo
from camus.evaluate.transfer import transfer_metrics
from camus.inputs import Inputs, MatchedReference
from camus.labels.spelling import UNKNOWN
from camus.plan import Plan
from camus.read.dataset import Dataset
from camus.run.runner import Prepared, Runner, executing

NO_TRUTH = ""


@dataclass(frozen=True, eq=False)
class Case:
    """`types` has the run's name for each of the reference's own types; `truth` has a name for each query cell."""

    inputs: Inputs
    reference: MatchedReference
    types: np.ndarray
    truth: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        return np.asarray(self.types[self.reference.data.labels.codes])

    @property
    def known(self) -> np.ndarray:
        return np.flatnonzero(self.truth != NO_TRUTH)

    def marks(
        self, predicted: np.ndarray, probabilities: np.ndarray | None, similarity: pd.DataFrame
    ) -> dict[str, float]:
        """Of named labels, and probabilities of the reference's own types. Without those, a label is certain."""
        codes, names = pd.factorize(self.types)
        if probabilities is None:
            table = one_hot(pd.Index(names).get_indexer(predicted), len(names)).toarray()
        else:
            table = probabilities @ one_hot(codes, len(names))
            table /= np.maximum(table.sum(axis=1, keepdims=True), 1e-30)
        known, frame = self.known, pd.DataFrame(table[self.known], columns=names)
        return transfer_metrics(
            self.truth[known], frame, self.labels, similarity=similarity, predicted=predicted[known]
        )

    def named(self, codes: np.ndarray) -> np.ndarray:
        return np.asarray(np.append(self.types, UNKNOWN)[codes])

    def take(self, reference_rows: np.ndarray, query_rows: np.ndarray) -> Self:
        data = self.reference.data.take(reference_rows)
        codes, kept = pd.factorize(data.labels.codes)
        labels = replace(data.labels, codes=codes.astype(np.int32), types=[data.labels.types[code] for code in kept])
        reference = replace(self.reference, data=replace(data, columns={"labels": labels}))
        inputs = replace(self.inputs, query=self.inputs.query.take(query_rows))
        return replace(self, inputs=inputs, reference=reference, types=self.types[kept], truth=self.truth[query_rows])

    def binarised(self) -> Self:
        """Every matrix as 0 or 1: expression, peaks, gene activity, and the bridge's."""
        inputs = replace(self.inputs, query=_binarised(self.inputs.query))
        return replace(self, inputs=inputs, reference=replace(self.reference, data=_binarised(self.reference.data)))

    @contextmanager
    def prepared(self, plan: Plan) -> Iterator[tuple[Runner, Prepared]]:
        """Ready for jobs, which share the cache of the plan."""
        with executing(plan, 1) as executor:
            runner = Runner(plan, replace(self.inputs), executor)
            yield runner, runner.prepare([self.reference], self.reference.data.labels.codes)


def _binarised(data: Dataset) -> Dataset:
    def binary(cells: Cells) -> Cells:
        x, peaks = with_values(cells.x, np.sign(cells.x.data)), None if cells.peaks is None else binary(cells.peaks)
        return replace(cells, x=x, kind="counts", peaks=peaks, memo=Memo())

    return replace(data, cells=binary(data.cells), bridge=data.bridge and _binarised(data.bridge))
