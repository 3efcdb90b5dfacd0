"""The normal flow plus truth. Truth is read after each run, and only to mark it."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from camus.api import ConfigSource, Folder, started
from camus.choose import rank_candidates
from camus.compute import one_hot
from camus.config import Config, load_config, read_yaml
from camus.contest import OK, SINGLE, Contest
from camus.errors import InputError
from camus.evaluate.metrics import annotation_quality, selection_quality
from camus.evaluate.suite import Suite, SuiteTask
from camus.inputs import input_files, name_references
from camus.pipeline import Run
from camus.plugin.registry import look_up, registry
from camus.read.dataset import opened, read_labels
from camus.result import write_csv

QUALITIES = ["accuracy", "balanced_accuracy", "macro_f1", "weighted_f1"]
# What a score chooses among, by the columns that its candidates have in common.
CHOICES = {"reference": ["task", "method"], "method": ["task", "reference"], "joint": ["task"]}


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
    """

    candidates: pd.DataFrame
    tasks: pd.DataFrame
    summary: pd.DataFrame
    methods: pd.DataFrame
    selection: pd.DataFrame


def benchmark(
    suite: str | Path | Suite,
    *,
    out: Folder = None,
    compare: Sequence[str] = ("camus",),
    config: ConfigSource = None,
    **settings: Any,
) -> Benchmark:
    """Run a suite and judge it. `compare` names more scores to judge on the same candidates.

    The suite's config is overridden by each task's, then by `config`, then by `settings`.
    """
    compare = [look_up(registry().scorers, name, "score").name for name in compare]
    files = {field.name: Path(out or "") / f"{field.name}.csv" for field in fields(Benchmark)}
    planned = plan_suite(suite, load_config(config, **settings), out and Path(out) / "cache")
    for task, merged in planned:
        read = {path.resolve() for path in input_files(task.query, name_references(task.references, merged), merged)}
        if out is not None and (clash := read & {path.resolve() for path in files.values()}):
            raise InputError(f"The benchmark would replace the input {clash.pop()}. Choose another folder.")
    marked = [_run_task(task, merged, compare) for task, merged in planned]
    candidates, tasks = (pd.concat(tables, ignore_index=True) for tables in zip(*marked, strict=True))
    tasks = pd.concat([tasks, _best_fixed_method(candidates)], ignore_index=True)
    result = Benchmark(
        candidates,
        tasks,
        summary=tasks.groupby(["group", "result"], sort=False)[[*QUALITIES, "seconds"]].mean().reset_index(),
        methods=_by_method(candidates).groupby(["group", "method"]).mean(numeric_only=True).reset_index(),
        selection=_selection(candidates),
    )
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)
        for name, path in files.items():
            write_csv(getattr(result, name), path)
    return result


def plan_suite(suite: str | Path | Suite, overrides: Config, cache: Folder) -> list[tuple[SuiteTask, Config]]:
    """Each task, with its truth key filled in and checked, and its whole config."""
    suite = suite if isinstance(suite, Suite) else read_yaml(Suite, Path(suite))
    planned = []
    for task in suite.all_tasks:
        merged = load_config(suite.config, **task.config.model_dump(exclude_unset=True))
        merged = load_config(merged, **overrides.model_dump(exclude_unset=True))
        task = task.model_copy(update={"truth_key": task.truth_key or suite.truth_key})
        if task.truth_key in (*merged.columns, merged.batch_key):
            raise InputError(
                f"{task.title}: {task.truth_key!r} is the truth, so it cannot also be an input of the run."
            )
        _truth(task)
        planned.append((task, load_config(merged, cache=merged.cache or cache)))
    return planned


@contextmanager
def started_task(task: SuiteTask, config: Config) -> Iterator[tuple[Run, np.ndarray]]:
    """A planned task's run with its candidates complete, and then its true labels."""
    with tempfile.TemporaryDirectory(prefix="camus-") as folder:
        task, config = task.realised(config, str(task.truth_key), Path(folder))
        with started(task.query, task.references, config, annotate=True) as run:
            yield run, _truth(task)


def _truth(task: SuiteTask) -> np.ndarray:
    """A cell without a true label gets one that nothing predicts."""
    with opened(task.query) as adata:
        labels = read_labels(adata, str(task.truth_key), task.title)
    return np.asarray(np.array([*labels.types, ""], dtype=object)[labels.codes])


def _run_task(task: SuiteTask, config: Config, compare: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    began = time.perf_counter()
    with started_task(task, config) as (run, truth):
        result = run.result()
        seconds = time.perf_counter() - began
        scores = {f"score:{name}": _rescored(run, name) for name in compare if name != run.plan.scorer.name}
    table = result.ranking
    table = table.assign(**{f"score:{run.plan.scorer.name}": _selectable(table)})
    table = table.assign(**{column: table["candidate"].map(values) for column, values in scores.items()})
    qualities = {name: annotation_quality(truth, labels) for name, labels in result.candidates.iloc[:, 1:].items()}
    table = table.join(pd.DataFrame(qualities).T, on="candidate")
    # Back in input order, so that equal scores favour no scorer.
    table = table.set_index("candidate").loc[[candidate.name for candidate in run.candidates]].reset_index()
    singles = table[table["strategy"] == SINGLE]
    results = {
        "best_guess": annotation_quality(truth, result.labels["best_guess"]) | {"seconds": seconds},
        "majority vote": annotation_quality(truth, _majority_vote(run.contest)),
        "random single": singles[QUALITIES].mean().to_dict(),
        "best single, in hindsight": singles.loc[singles["accuracy"].idxmax(), QUALITIES].to_dict(),
        "ceiling": {"accuracy": np.mean(pd.Series(truth).isin(run.contest.vocabulary.names))},
    }
    summary = pd.DataFrame([{"result": name, **values} for name, values in results.items()])
    for frame in (table, summary):
        frame.insert(0, "source", task.source or str(task.query))
        frame.insert(0, "group", task.group)
        frame.insert(0, "task", task.title)
    return table, summary


def _rescored(run: Run, name: str) -> pd.Series:
    scorer = registry().scorers[name]
    ranking = rank_candidates(run.contest, run.candidates, scorer.load()(run.contest, run.plan.options_of(scorer)))
    return _selectable(ranking.set_index("candidate"))


def _selectable(ranking: pd.DataFrame) -> pd.Series:
    return ranking["score"].where(ranking["status"] == OK, -np.inf)


def _majority_vote(contest: Contest) -> np.ndarray:
    singles = (candidate for candidate in contest.candidates if candidate.votes)
    votes = sum(one_hot(candidate.codes, len(contest.vocabulary)).toarray() for candidate in singles)
    return contest.vocabulary.named(np.argmax(votes, axis=1))


def _by_method(candidates: pd.DataFrame) -> pd.DataFrame:
    """Per task and method: the mean over references, and the best reference. A failure counts as accuracy 0."""
    singles = candidates[candidates["strategy"] == SINGLE].fillna(dict.fromkeys(QUALITIES, 0.0))
    means = {column: (column, "mean") for column in [*QUALITIES, "seconds"]}
    return singles.groupby(["group", "task", "method"]).agg(**means, best_reference=("accuracy", "max")).reset_index()


def _best_fixed_method(candidates: pd.DataFrame) -> pd.DataFrame:
    """The rows of the method that is most accurate over each group, with an average reference."""
    table = _by_method(candidates)
    means = table.groupby(["group", "method"])["accuracy"].mean().sort_values(kind="stable").reset_index()
    rows = table.merge(means.groupby("group").tail(1)[["group", "method"]])
    return rows.assign(result="best fixed method: " + rows["method"])[["task", "group", "result", *QUALITIES]]


def _selection(candidates: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for group, table in candidates.dropna(subset="accuracy").groupby("group", sort=False):
        singles = table[table["strategy"] == SINGLE]
        choices = {choice: singles.groupby(keys) for choice, keys in CHOICES.items()} | {"any": table.groupby("task")}
        for column in table.filter(regex="^score:"):
            for choice, grouped in choices.items():
                pairs = [(part[column].to_numpy(), part["accuracy"].to_numpy()) for _, part in grouped if len(part) > 1]
                if pairs:
                    names = {"group": group, "score": column.removeprefix("score:"), "choice": choice}
                    rows.append(names | selection_quality(pairs))
    return pd.DataFrame(rows)
