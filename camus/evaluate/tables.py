"""What a benchmark returns and writes."""

from dataclasses import dataclass, fields
from pathlib import Path

import pandas as pd

from camus.evaluate.plots import FIGURES, draw_all
from camus.result import write_csv


@dataclass(frozen=True, eq=False)
class Benchmark:
    """
    Attributes
    ----------
    candidates
        One row per task and candidate: its quality, and a column `score:NAME` for each score.
    tasks
        One row per task and result: `best_guess`, and the baselines beside it.
    summary, methods
        Means over each group of tasks, by result and by method.
    selection
        How well each score chooses a reference, a method, both, or any candidate.
    metrics, scores, ranking
        The RNA-to-ATAC benchmark's metrics of each method on each reference, their scaled mean, and the order.
    diagnostics, types, similarity
        What is true of each pair of data sets and of its common types, and the similarity in weighted accuracy.
    differences, effects
        What each experiment changed, case by case and tested over sources.
    scaling, exponents
        Time and memory by size, and their slopes on log scales.
    """

    candidates: pd.DataFrame
    tasks: pd.DataFrame
    summary: pd.DataFrame
    methods: pd.DataFrame
    selection: pd.DataFrame
    metrics: pd.DataFrame
    scores: pd.DataFrame
    ranking: pd.DataFrame
    diagnostics: pd.DataFrame
    types: pd.DataFrame
    similarity: pd.DataFrame
    differences: pd.DataFrame
    effects: pd.DataFrame
    scaling: pd.DataFrame
    exponents: pd.DataFrame

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in vars(self).items():
            write_csv(table, folder / f"{name}.csv")
        draw_all(vars(self), folder)


FILES = [*(f"{field.name}.csv" for field in fields(Benchmark)), *FIGURES]
