"""A large query, part by part. The first part settles the vocabulary and the winner; every cell meets every method."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from camus.compute import (
    adjusted_mutual_information,
    group_means,
    log_normalised,
    sample_per_group,
    top_columns,
    unit_rows,
)
from camus.contest import Contest
from camus.estimate.observe import GROUP_RESOLUTION
from camus.inputs import read_cells
from camus.labels.spelling import UNKNOWN
from camus.panel import Panel
from camus.pipeline import Run
from camus.read.query import OpenQuery
from camus.result import Result
from camus.run.runner import Runner

CELLS_PER_GROUP = 100
TELLING_FEATURES = 2000


def in_parts(first: Run, parts: Sequence[OpenQuery]) -> Result:
    """`first` is the run on the first of `parts`. Workers run the next part's jobs while this process judges one."""
    failed = {candidate.name for candidate in first.candidates if candidate.labels is None}
    rows = [np.asarray(part.rows) for part in parts]
    started = (_started(first, part, failed) for part in parts[1:])
    panel = next(started)
    whole = Whole(first, first.result(), rows)
    for _ in parts[1:]:
        run = Run(panel, first)
        panel = next(started, panel)
        whole.add(run, run.result())
    return whole.result()


def _started(first: Run, part: OpenQuery, failed: set[str]) -> Panel:
    needs_values = bool(first.inputs.references or first.plan.models)
    inputs = replace(first.inputs, query=read_cells(part, first.plan, needs_values=needs_values))
    inputs.query = replace(inputs.query, genes=first.inputs.query.genes)
    return Panel(Runner(first.plan, inputs, first.runner.executor, first.runner.seeds), failed)


class Whole:
    """Gathers the parts' tables. `rows` has each part's positions in the query."""

    def __init__(self, first: Run, result: Result, rows: Sequence[np.ndarray]) -> None:
        self.first, self.rows, n_cells = first, rows, sum(map(len, rows))
        self.lead = replace(result, extracts=result.extracts.renumbered(rows[0]))
        self.labels = {name: np.empty(n_cells, column.to_numpy().dtype) for name, column in result.labels.items()}
        self.candidates = {name: np.full(n_cells, UNKNOWN, object) for name in result.candidates.columns[1:]}
        self.seconds = pd.Series(0.0, result.ranking["candidate"])
        self.warnings: list[str] = []
        self.n_parts = 0
        self.clusters = SharedClusters(first.contest)
        self.add(first, result)

    def add(self, run: Run, result: Result) -> None:
        rows, ranking = self.rows[self.n_parts], result.ranking.set_index("candidate")
        self.n_parts += 1
        for name, column in self.labels.items():
            column[rows] = result.labels[name].to_numpy()
        if run is not self.first:
            self.labels["precluster"][rows] = self.clusters.of(run.contest)
        for name, column in self.candidates.items():
            if name in result.candidates:
                column[rows] = result.candidates[name].to_numpy()
            elif name in ranking.index:
                instead = f", which {result.selected} labelled" if name == self.lead.selected else ""
                reason = ranking.loc[name, "status"]
                self.warnings.append(f"{name} failed on the cells of part {self.n_parts}{instead}: {reason}")
        self.warnings += run.panel.warnings
        self.seconds = self.seconds.add(ranking["seconds"], fill_value=0)
        run.forget_cells()

    def result(self) -> Result:
        labels, ranking = pd.DataFrame(self.labels, copy=False), self.lead.ranking.set_index("candidate")
        for name, column in self.candidates.items():
            codes, types = pd.factorize(column)
            ranking.loc[name, "camus_score"] = adjusted_mutual_information(codes, self.labels["precluster"])
            ranking.loc[name, "coverage"] = np.mean((types != UNKNOWN)[codes])
            ranking.loc[name, "n_types"] = np.sum(types != UNKNOWN)
        ranking["seconds"] = self.seconds.round(3)
        record = self.lead.run | {
            "parts": self.n_parts,
            "verdict": self.first.assessment.verdict_on(labels),
            "warnings": list(dict.fromkeys([*self.lead.warnings, *self.warnings])),
        }
        candidates = pd.DataFrame({"cell": self.labels["cell"], **self.candidates}, copy=False)
        return replace(self.lead, labels=labels, ranking=ranking.reset_index(), candidates=candidates, run=record)


class SharedClusters:
    """The first part's preclusters. A small cluster of another part joins the one that has its closest profile."""

    def __init__(self, first: Contest) -> None:
        groups, profiles = _group_profiles(first)
        self.features = top_columns(profiles.var(axis=0), TELLING_FEATURES)
        self.centre = profiles[:, self.features].mean(axis=0)
        self.directions = unit_rows(profiles[:, self.features] - self.centre)
        self.clusters = first.clusters[np.unique(groups, return_index=True)[1]]

    def of(self, part: Contest) -> np.ndarray:
        groups, profiles = _group_profiles(part)
        closest = np.argmax((profiles[:, self.features] - self.centre) @ self.directions.T, axis=1)
        return np.asarray(self.clusters[closest][groups])


def _group_profiles(contest: Contest) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's small cluster, and the mean of each of those."""
    groups = pd.factorize(contest.cluster(GROUP_RESOLUTION) * (contest.clusters.max() + 1) + contest.clusters)[0]
    rows = sample_per_group(groups, CELLS_PER_GROUP, np.random.default_rng(0))
    cells = (contest.query if contest.query.n_genes else contest.query.measured).take(rows)
    x = cells.x if cells.kind == "scaled" else log_normalised(cells)
    return groups, group_means(x, groups[rows], groups.max() + 1)
