"""`camus estimator train`: from suites to a folder with an estimator, its training table and its validation."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from camus.api import ConfigSource
from camus.config import load_config
from camus.errors import InputError
from camus.estimate import paper, validate
from camus.estimate.cases import run_cases
from camus.estimate.estimator import FILE, Estimator, PaperModel
from camus.estimate.fitting import COVERAGE, MIN_CASES, Case, fit, training_table
from camus.estimate.linear import ranges_of
from camus.estimate.observe import BLIND, PAPER_FEATURES
from camus.estimate.widen import ORIGINAL, widened
from camus.evaluate.benchmark import plan_suite
from camus.evaluate.suite import Suite
from camus.plan import NOVELTY_THRESHOLD
from camus.result import write_csv

# Errors on the tissue that was trained on would flatter. On unseen tissues of other modalities, 90% are within this.
UNTESTED_SPREAD = 0.2
TABLE, VALIDATION = "training.csv", "validation.csv"
BY_TISSUE, BY_ROW, UNVALIDATED = "tissues left out", "rows left out", "none: not validated"


@dataclass(frozen=True, eq=False)
class Training:
    """`table` has a row per candidate, with its estimate from the other tissues. `skipped` are tasks that failed."""

    estimator: Estimator
    table: pd.DataFrame
    validation: pd.DataFrame
    skipped: list[str]


def train_estimator(
    suites: Sequence[str | Path | Suite],
    out: str | Path,
    *,
    form: Literal["default", "paper"] = "default",
    widen: bool = True,
    time_limit: float = paper.TIME_LIMIT,
    config: ConfigSource = None,
    **settings: Any,
) -> Training:
    """Run the suites, with harder tasks derived from them if `widen`, and fit an estimator for `--estimator OUT`.

    `time_limit` is in seconds for each of AutoGluon's fits; the paper's form makes one more for every fold.
    """
    out = Path(out).expanduser()
    _check_folder(out)
    if form == "paper":
        paper.tabular_predictor()
    overrides, skipped = load_config(config, **settings), list[str]()
    tasks = [task for suite in suites for task in widened(plan_suite(suite, overrides, out / "cache"), derive=widen)]
    training = fit_and_validate(list(run_cases(tasks, skipped)), out, time_limit if form == "paper" else None)
    training.skipped.extend(skipped)
    return training


def fit_and_validate(cases: Sequence[Case], out: Path, paper_seconds: float | None = None) -> Training:
    if sum(case.seen.basis != BLIND for case in cases) < MIN_CASES:
        raise InputError(f"An estimator needs at least {MIN_CASES} runs to learn from. Add tasks, or widen them.")
    whole = fit(cases, Estimator.load()).model_copy(update={"validated": validate.validated_modalities(cases)})
    estimates = validate.held_out(cases, whole)
    accuracy = dict(whole.accuracy)
    for basis in accuracy.keys() & {case.seen.basis for case in cases}:
        tested = any(case.seen.basis == basis and case.modality in whole.validated for case in cases)
        reach = accuracy[basis].reach * validate.reach(cases, estimates, basis)
        accuracy[basis] = accuracy[basis].model_copy(
            update={"reach": reach} if tested else {"least_spread": UNTESTED_SPREAD}
        )
    estimates = validate.calibrated(cases, estimates)
    table = training_table(cases, whole).assign(
        estimate=np.concatenate([own.accuracy for own in estimates]),
        spread=np.concatenate([own.spread for own in estimates]),
    )
    leaky = table.assign(estimate=np.concatenate(validate.by_rows(cases, whole))).drop(columns="spread")
    rows = list(_marks("default", table, leaky, whole.validated))
    for row in (row for row in rows if row["folds"] != BY_ROW):
        pairs = zip(cases, estimates, strict=True)
        own = [
            (c, e)
            for c, e in pairs
            if c.modality in row["modality"].split("+") and (c.seen.basis != BLIND) == row["references"]
        ]
        row |= validate.cell_marks(own, NOVELTY_THRESHOLD)
    estimator = whole.model_copy(update={"accuracy": accuracy})

    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as name:
        staged = Path(name)
        if paper_seconds is not None:
            model, marks = _paper_form(table[table["basis"] != BLIND], whole.validated, staged, paper_seconds)
            estimator, rows = estimator.model_copy(update={"paper": model}), rows + marks
        validation = pd.DataFrame(rows)
        (staged / FILE).write_text(estimator.model_dump_json(indent=1) + "\n", encoding="utf-8")
        write_csv(table, staged / TABLE)
        write_csv(validation, staged / VALIDATION)
        shutil.rmtree(out / paper.FOLDER, ignore_errors=True)
        for path in list(staged.iterdir()):
            path.replace(out / path.name)
    return Training(estimator, table, validation, [])


def _paper_form(
    table: pd.DataFrame, validated: Sequence[str], out: Path, seconds: float
) -> tuple[PaperModel, list[dict[str, Any]]]:
    def predicted(folds: np.ndarray) -> pd.DataFrame:
        estimate = np.full(len(table), np.nan)
        for fold in np.unique(folds[table["modality"].isin(validated)]):
            with tempfile.TemporaryDirectory() as folder:
                predictor = paper.fit(table[folds != fold], Path(folder), seconds)
                estimate[folds == fold] = paper.predict(predictor, table[folds == fold])
        return table.assign(estimate=estimate).drop(columns="spread").dropna(subset="estimate")

    by_tissue = predicted(table["source"].to_numpy())
    by_row = predicted(np.random.default_rng(0).integers(validate.ROW_FOLDS, size=len(table)))
    predictor = paper.fit(table, out, seconds)
    usual = by_tissue[by_tissue["kind"] == ORIGINAL]
    # With one tissue, the spread of its own accuracies stands in: errors on the rows it was fitted on would flatter.
    errors = (usual["estimate"] - usual["accuracy"]) if len(usual) else table["accuracy"] - table["accuracy"].median()
    predictor.save_space()
    model = PaperModel(spread=errors.abs().quantile(COVERAGE), ranges=ranges_of(table[PAPER_FEATURES]))
    return model, [row for row in _marks("paper", by_tissue, by_row, validated) if row["folds"] != UNVALIDATED]


def _marks(
    name: str, by_tissue: pd.DataFrame, by_row: pd.DataFrame, validated: Sequence[str]
) -> Iterator[dict[str, Any]]:
    """On the unchanged tasks: the validated modalities together, and then each modality."""
    for folds, table in ((BY_TISSUE, by_tissue), (BY_ROW, by_row)):
        table = table[table["kind"] == ORIGINAL]
        groups = dict.fromkeys([tuple(validated), *((modality,) for modality in table["modality"].unique())])
        for modalities in filter(None, groups):
            own = table[table["modality"].isin(modalities)]
            how = folds if folds == BY_ROW or modalities[0] in validated else UNVALIDATED
            for references, rows in own.groupby(own["basis"] != BLIND, sort=False):
                origin = {"estimator": name, "folds": how, "modality": "+".join(modalities), "references": references}
                yield origin | validate.accuracy_marks(rows)


def _check_folder(out: Path) -> None:
    if out.is_file():
        raise InputError(f"{out} is a file. Name a folder for the estimator.")
    taken = [name for name in (FILE, TABLE, VALIDATION, paper.FOLDER) if (out / name).exists()]
    if taken and not ((out / FILE).is_file() and b'"format_version"' in (out / FILE).read_bytes()[:100]):
        raise InputError(f"{out} holds a {taken[0]} that CAMUS did not write. Choose another folder.")
