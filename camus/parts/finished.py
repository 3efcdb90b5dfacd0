"""What a finished part adds to the result, in a form that the cache can hold."""

import io
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from camus.pipeline import Run
from camus.read.dataset import digest
from camus.result import Result

FROM_THE_QUERY = ["cell", "sample"]


@dataclass(frozen=True, eq=False)
class Finished:
    """`labels` and `candidates` are columns by name. `failures` are those that the first part did not have."""

    labels: dict[str, np.ndarray]
    candidates: dict[str, np.ndarray]
    seconds: dict[str, float]
    warnings: list[str]
    failures: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, run: Run, result: Result, lead: Result, preclusters: np.ndarray) -> Self:
        labels = result.labels.drop(columns=FROM_THE_QUERY, errors="ignore").assign(precluster=preclusters)
        ranking, failures = result.ranking.set_index("candidate"), []
        for name in lead.candidates.columns.difference(result.candidates.columns).intersection(ranking.index):
            instead = f", which {result.selected} labelled" if name == lead.selected else ""
            failures.append(f"{name} failed on {len(labels):,} of the cells{instead}: {ranking.loc[name, 'status']}")
        tables = labels, result.candidates.drop(columns="cell")
        own, candidates = ({str(name): column.to_numpy() for name, column in table.items()} for table in tables)
        return cls(own, candidates, ranking["seconds"].to_dict(), run.panel.warnings, failures)

    @property
    def fingerprint(self) -> str:
        return digest(*self._arrays().values(), list(self.candidates))

    def encode(self) -> bytes:
        texts = {"label columns": list(self.labels), "candidates": list(self.candidates), "timed": list(self.seconds)}
        listed: dict[str, Any] = {key: np.array(own, str) for key, own in (texts | {"warnings": self.warnings}).items()}
        np.savez(content := io.BytesIO(), seconds=list(self.seconds.values()), **listed, **self._arrays())
        return content.getvalue()

    @classmethod
    def decode(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:

            def column(number: int) -> np.ndarray:
                values, texts = stored[f"values {number}"], stored.get(f"texts {number}")
                return np.asarray(values if texts is None else texts.astype(object)[values])

            own, others = stored["label columns"].tolist(), stored["candidates"].tolist()
            return cls(
                {name: column(number) for number, name in enumerate(own)},
                {name: column(number) for number, name in enumerate(others, len(own))},
                dict(zip(stored["timed"].tolist(), stored["seconds"].tolist(), strict=True)),
                stored["warnings"].tolist(),
            )

    def _arrays(self) -> dict[str, Any]:
        arrays = {}
        for number, values in enumerate([*self.labels.values(), *self.candidates.values()]):
            if values.dtype == object:
                values, texts = pd.factorize(values)
                values, arrays[f"texts {number}"] = values.astype(np.int32), texts.astype(str)
            arrays[f"values {number}"] = values
        return arrays
