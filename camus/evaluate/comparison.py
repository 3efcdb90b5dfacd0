"""The RNA-to-ATAC benchmark's comparison of methods, on each reference of a finished run."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from camus.contest import OK, SINGLE, Candidate
from camus.data import Task
from camus.evaluate.case import Case
from camus.evaluate.diagnostics import composition, cross_omics_similarity, separation
from camus.evaluate.effects import ORIGINAL, differences, effect_tests
from camus.evaluate.experiments import run_experiments
from camus.evaluate.ranking import CASE, ceilings, rank_methods, scaled_scores
from camus.evaluate.scaling import COSTS, exponents, measure_scaling
from camus.evaluate.similarity import read_similarity, type_similarity
from camus.evaluate.suite import Suite, SuiteTask
from camus.evaluate.transfer import COMMON, METRICS
from camus.pipeline import Run
from camus.plugin import Annotator

NAMES = [*CASE, "source"]
DIAGNOSTICS = [
    *(f"{side}_only_{unit}" for side in ("reference", "query") for unit in ("types", "cells")),
    *("discrepancy", "discrepancy_reverse", "discrepancy_mean", "mismatch", "similarity_recall_correlation"),
    *("silhouette_peaks", "silhouette_genes", "similarity"),
]
COLUMNS = {
    "metrics": ["condition", "method", "status", "seconds", *METRICS],
    "diagnostics": DIAGNOSTICS,
    "types": ["type", "recall", "cross_omics_similarity"],
    "similarity": ["query_type", "reference_type", "similarity"],
    "scaling": ["method", "cells", "repeated", "status", *COSTS],
}


class Comparison:
    """Collects rows task by task, and makes the tables at the end."""

    def __init__(self, suite: Suite) -> None:
        self.suite = suite
        self._rows: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def add(self, task: SuiteTask, run: Run, truth: np.ndarray) -> None:
        vocabulary = run.contest.vocabulary
        for reference in run.contest.references:
            case = Case(run.inputs, run.inputs.references[reference.name], vocabulary.named(reference.types), truth)
            singles = [c for c in run.candidates if c.strategy == SINGLE and c.references == (reference.name,)]
            names = dict(zip(NAMES, (task.group, task.title, reference.name, task.origin), strict=True))
            for table, rows in self._compared(task, run, case, reference.task(), singles).items():
                self._rows[table] += [names | row for row in rows]

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {name: pd.DataFrame(self._rows[name], columns=[*NAMES, *own]) for name, own in COLUMNS.items()}
        original, excluded = tables["metrics"].query("condition == @ORIGINAL"), self.suite.unranked
        changes = differences(tables["metrics"], tables["diagnostics"], self.suite.experiments.pairs)
        best = ceilings(original).set_index(CASE)[COMMON].add_prefix("ceiling_")
        return tables | {
            "diagnostics": tables["diagnostics"].join(best, on=CASE),
            "scores": scaled_scores(original, excluded),
            "ranking": rank_methods(original, excluded),
            "differences": changes,
            "effects": effect_tests(changes),
            "exponents": exponents(tables["scaling"]),
        }

    def _compared(
        self, task: SuiteTask, run: Run, case: Case, cells: Task, singles: list[Candidate]
    ) -> dict[str, list[dict[str, Any]]]:
        recipe, similarity = _similarity(task, case, cells, run.plan.config.seed)
        done = [candidate for candidate in singles if candidate.labels is not None]
        labels = {candidate.method: run.contest.vocabulary.named(candidate.codes) for candidate in done}
        marks = {
            c.method: case.marks(labels[c.method], c.probabilities and c.probabilities(), similarity) for c in done
        }
        metrics = [
            {"condition": ORIGINAL, "method": c.method, "status": OK if c in done else c.status, "seconds": c.seconds}
            | marks.get(c.method, {})
            for c in singles
        ]

        def finished(names: Sequence[str] | None) -> list[Annotator]:
            return [m for m in run.plan.methods if m.name in labels and (names is None or m.name in names)]

        wanted, scaling = self.suite.experiments, self.suite.scaling
        metrics += run_experiments(case, run.plan, finished(wanted.methods), wanted, similarity)
        diagnostics, types = self._diagnosed(case, cells, list(labels.values()))
        pairs = similarity.rename_axis(index="query_type", columns="reference_type").stack().rename("similarity")
        scaled = scaling and (scaling.tasks is None or task.title in scaling.tasks)
        return {
            "metrics": metrics,
            "diagnostics": [diagnostics | {"similarity": recipe}],
            "types": types.rename_axis("type").reset_index().to_dict("records"),
            "similarity": [] if recipe == "identity" else pairs.reset_index().to_dict("records"),
            "scaling": list(measure_scaling(case, run.plan, finished(scaling.methods), scaling.sizes))
            if scaling and scaled
            else [],
        }

    def _diagnosed(self, case: Case, cells: Task, labels: list[np.ndarray]) -> tuple[dict[str, Any], pd.DataFrame]:
        """What is true of the data, and each common type's recall, averaged over the methods."""
        truth, query = case.truth[case.known], cells.query.take(case.known)
        hits = pd.DataFrame({number: own[case.known] == truth for number, own in enumerate(labels)}, range(len(truth)))
        types = hits.astype(float).mean(axis=1).groupby(truth).mean().to_frame("recall")
        types, found = types[types.index.isin(case.types)].copy(), composition(case.labels, truth)
        if not (query.peaks is not None if self.suite.diagnose is None else self.suite.diagnose):
            return found, types
        if query.peaks is not None:
            found["silhouette_peaks"] = separation(query.peaks, truth, peaks=True, space=self.suite.silhouette)
        if query.n_genes:
            own_genes = cells.unmerged().query.take(case.known)
            found["silhouette_genes"] = separation(own_genes, truth, space=self.suite.silhouette)
            alike = types["cross_omics_similarity"] = cross_omics_similarity(cells.reference, case.labels, query, truth)
            found["mismatch"] = 1 - alike.mean()
            found["similarity_recall_correlation"] = types.corr().iloc[0, 1]
        return found, types


def _similarity(task: SuiteTask, case: Case, cells: Task, seed: int) -> tuple[str, pd.DataFrame]:
    """Where the similarity of types comes from, and its values. By default only chromatin gets PAGA's."""
    recipe = task.similarity or ("paga" if cells.query.peaks is not None else "identity")
    if not isinstance(recipe, str):
        return str(recipe), read_similarity(recipe)
    truth, sides = case.truth[case.known], cells.unmerged()
    if recipe == "paga" and sides.query.n_genes:
        return recipe, type_similarity(sides.reference, case.labels, sides.query.take(case.known), truth, seed=seed)
    rows, columns = pd.unique(truth), pd.unique(case.types)
    return "identity", pd.DataFrame(np.equal.outer(rows, columns).astype(float), index=rows, columns=columns)
