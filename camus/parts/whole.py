"""The parts' tables as one result."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from camus.compute import adjusted_mutual_information
from camus.estimate.assess import Assessment
from camus.labels.spelling import UNKNOWN
from camus.parts.finished import Finished
from camus.read.dataset import Dataset
from camus.result import Result


class Whole:
    """`lead` is the first part's result, and `rows` has each part's positions in the query."""

    def __init__(self, lead: Result, rows: Sequence[np.ndarray]) -> None:
        self.lead, self.rows, n_cells = lead, rows, sum(map(len, rows))
        self.labels = {name: np.empty(n_cells, column.to_numpy().dtype) for name, column in lead.labels.items()}
        self.candidates = {name: np.full(n_cells, UNKNOWN, object) for name in lead.candidates.columns[1:]}
        self.seconds: dict[str, float] = defaultdict(float)
        self.warnings, self._places = lead.warnings, iter(rows)

    def add(self, part: Finished, cells: Dataset) -> None:
        """Parts come in order."""
        rows, own = next(self._places), {"cell": cells.cell_names.astype(str).to_numpy(dtype=object)}
        own |= {"sample": cells.samples.named()} if cells.samples else {}
        for whole, columns in ((self.labels, own | part.labels), (self.candidates, part.candidates)):
            for name in whole.keys() & columns.keys():
                whole[name][rows] = columns[name]
        for name, seconds in part.seconds.items():
            self.seconds[name] += seconds
        self.warnings += [*part.failures, *part.warnings]

    def result(self, first: Assessment) -> Result:
        labels, ranking = pd.DataFrame(self.labels, copy=False), self.lead.ranking.set_index("candidate")
        for name, column in self.candidates.items():
            codes, types = pd.factorize(column)
            ranking.loc[name, "camus_score"] = adjusted_mutual_information(codes, self.labels["precluster"])
            ranking.loc[name, "coverage"] = np.mean((types != UNKNOWN)[codes])
            ranking.loc[name, "n_types"] = np.sum(types != UNKNOWN)
        ranking["seconds"] = pd.Series(dict(self.seconds)).round(3)
        record = {"parts": len(self.rows), "verdict": first.verdict_on(labels)}
        return replace(
            self.lead,
            labels=labels,
            ranking=ranking.reset_index(),
            candidates=pd.DataFrame({"cell": self.labels["cell"], **self.candidates}, copy=False),
            run=self.lead.run | record | {"warnings": list(dict.fromkeys(self.warnings))},
            extracts=self.lead.extracts.renumbered(self.rows[0]),
        )
