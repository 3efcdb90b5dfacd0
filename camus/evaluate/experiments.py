"""The benchmark's experiments: the same methods again, on changed cells or with their use of labels switched."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from camus.compute import sample_per_group
from camus.contest import OK
from camus.evaluate.case import Case
from camus.evaluate.effects import BALANCED_TYPES, BINARISED, COMMON_TYPES, SUPERVISED, UNSUPERVISED
from camus.evaluate.suite import Experiments
from camus.plan import Plan
from camus.plugin import Annotator
from camus.run.executor import Failure

# The boolean option by which a method takes part in the semi-supervised experiment.
SWITCH = "supervised"


def run_experiments(
    case: Case, plan: Plan, methods: Sequence[Annotator], wanted: Experiments, similarity: pd.DataFrame
) -> Iterator[dict[str, Any]]:
    """A row of metrics for each condition and method. What the cache holds from the first run is not run again."""
    for condition, balanced in ((COMMON_TYPES, False), (BALANCED_TYPES, True)):
        if wanted.balanced_types if balanced else wanted.common_types:
            rows = common_rows(case.labels, case.truth, balanced=balanced, seed=plan.config.seed)
            if len(set(case.truth[rows[1]])) < 2:
                status = "skipped: fewer than two types are common"
                yield from ({"condition": condition, "method": method.name, "status": status} for method in methods)
            else:
                yield from _marked(condition, case.take(*rows), plan, methods, similarity)
    if wanted.binarise:
        yield from _marked(BINARISED, case.binarised(), plan, methods, similarity)
    switchable = [method for method in methods if wanted.supervised and SWITCH in method.options.model_fields]
    for condition, on in ((SUPERVISED, True), (UNSUPERVISED, False)) if switchable else ():
        options = {method.name: plan.options_of(method).model_copy(update={SWITCH: on}) for method in switchable}
        yield from _marked(condition, case, replace(plan, options=plan.options | options), switchable, similarity)


def common_rows(first: np.ndarray, second: np.ndarray, *, balanced: bool, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each side's cells of the types that both have; if `balanced`, as many of each type on both."""
    codes, types = pd.factorize(np.concatenate([first, second]))
    sides, rng = np.split(codes, [len(first)]), np.random.default_rng(seed)
    smaller = np.minimum(*(np.bincount(side, minlength=len(types)) for side in sides))
    limits = smaller if balanced else np.where(smaller > 0, len(codes), 0)
    ours, theirs = (sample_per_group(side, limits[: side.max() + 1], rng) for side in sides)
    return ours, theirs


def _marked(
    condition: str, case: Case, plan: Plan, methods: Sequence[Annotator], similarity: pd.DataFrame
) -> Iterator[dict[str, Any]]:
    with case.prepared(plan) as (runner, prepared):
        jobs = {method.name: runner.annotate(prepared, method, method.name) for method in methods}
        for name, job in jobs.items():
            outcome = job.result()
            row = {"condition": condition, "method": name, "seconds": outcome.seconds}
            if isinstance(outcome, Failure):
                yield row | {"status": outcome.reason}
            else:
                probabilities = outcome.probabilities() if outcome.has_probabilities else None
                yield row | {"status": OK} | case.marks(case.named(outcome.labels), probabilities, similarity)
