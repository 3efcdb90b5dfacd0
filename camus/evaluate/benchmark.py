"""The normal flow plus truth. Truth is read after each run, and only to mark it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
from camus.evaluate.case import NO_TRUTH
from camus.evaluate.comparison import Comparison
from camus.evaluate.metrics import annotation_quality
from camus.evaluate.similarity import read_similarity
from camus.evaluate.suite import Suite, SuiteTask
from camus.evaluate.summaries import QUALITIES, best_fixed_method, by_method, judge_scores
from camus.evaluate.tables import FILES, Benchmark
from camus.folders import temporary_folder
from camus.inputs import input_files, name_references
from camus.pipeline import Run
from camus.plugin.registry import look_up, registry
from camus.read.dataset import opened, read_labels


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
    suite = suite if isinstance(suite, Suite) else read_yaml(Suite, Path(suite))
    if unknown := suite.named_methods - registry().annotators.keys():
        raise InputError(f"The suite names the method {unknown.pop()!r}. `camus methods` lists those that there are.")
    planned = plan_suite(suite, load_config(config, **settings), out and Path(out) / "cache")
    for task, merged in planned:
        read = input_files(task.query, name_references(task.references, merged), merged)
        if isinstance(task.similarity, Path):
            read_similarity(task.similarity)
            read.append(task.similarity)
        written = {(Path(out) / name).resolve() for name in FILES} if out else set()
        if clash := written & {path.resolve() for path in read}:
            raise InputError(f"The benchmark would replace the input {clash.pop()}. Choose another folder.")
    comparison = Comparison(suite)
    marked = [_run_task(task, merged, compare, comparison) for task, merged in planned]
    candidates, tasks = (pd.concat(tables, ignore_index=True) for tables in zip(*marked, strict=True))
    tasks = pd.concat([tasks, best_fixed_method(candidates)], ignore_index=True)
    result = Benchmark(
        candidates,
        tasks,
        summary=tasks.groupby(["group", "result"], sort=False)[[*QUALITIES, "seconds"]].mean().reset_index(),
        methods=by_method(candidates).groupby(["group", "method"]).mean(numeric_only=True).reset_index(),
        selection=judge_scores(candidates),
        **comparison.tables(),
    )
    if out is not None:
        result.save(Path(out))
    return result


def plan_suite(suite: str | Path | Suite, overrides: Config, cache: Folder) -> list[tuple[SuiteTask, Config]]:
    """Each task, with what it takes from the suite filled in, its truth checked, and its whole config."""
    suite = suite if isinstance(suite, Suite) else read_yaml(Suite, Path(suite))
    planned = []
    for task in suite.all_tasks:
        merged = load_config(suite.config, **task.config.model_dump(exclude_unset=True))
        merged = load_config(merged, **overrides.model_dump(exclude_unset=True))
        inherited = [name for name in ("truth_key", "similarity", "prepare") if getattr(task, name) is None]
        task = task.model_copy(update={name: getattr(suite, name) for name in inherited})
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
    with temporary_folder() as folder:
        task, config = task.realised(config, str(task.truth_key), folder)
        with started(task.query, task.references, config, annotate=True) as run:
            yield run, _truth(task)


def _truth(task: SuiteTask) -> np.ndarray:
    """A cell without a true label gets one that nothing predicts."""
    with opened(task.query) as adata:
        labels = read_labels(adata, str(task.truth_key), task.title)
    return np.asarray(np.array([*labels.types, NO_TRUTH], dtype=object)[labels.codes])


def _run_task(
    task: SuiteTask, config: Config, compare: Sequence[str], comparison: Comparison
) -> tuple[pd.DataFrame, pd.DataFrame]:
    began = time.perf_counter()
    with started_task(task, config) as (run, truth):
        result = run.result()
        seconds = time.perf_counter() - began
        scores = {f"score:{name}": _rescored(run, name) for name in compare if name != run.plan.scorer.name}
        comparison.add(task, run, truth)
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
        frame.insert(0, "source", task.origin)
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
