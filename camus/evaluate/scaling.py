"""Time and memory against the number of cells. Each run has a process of its own, one thread and no shared step."""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from camus.contest import OK
from camus.evaluate.case import Case
from camus.evaluate.ranking import CASE
from camus.plan import Plan
from camus.plugin import Annotator
from camus.run.forms import Form
from camus.run.jobs import Job
from camus.run.pool import THREAD_VARIABLES

COSTS = ["seconds", "cpu_seconds", "peak_megabytes"]


def measure_scaling(
    case: Case, plan: Plan, methods: Sequence[Annotator], sizes: Sequence[int]
) -> Iterator[dict[str, Any]]:
    """A size is the cells of each side; one with fewer has them `repeated`. A method stops at its first failure."""
    available = len(case.labels), len(case.truth)
    for method in methods:
        for size in sorted(set(sizes)):
            rng = np.random.default_rng([plan.config.seed, size])
            resized = case.take(*(np.sort(np.resize(rng.permutation(n), size)) for n in available))
            costs = _costs(resized, plan, method)
            yield {"method": method.name, "cells": size, "repeated": size > min(available), **costs}
            if costs["status"] != OK:
                break


def scaling_exponent(sizes: ArrayLike, costs: ArrayLike) -> float:
    """The least-squares slope of log cost on log size: 1 is linear. NaN without two sizes that have a cost."""
    x, y = np.asarray(sizes, dtype=np.float64), np.asarray(costs, dtype=np.float64)
    return float(np.polyfit(np.log(x[y > 0]), np.log(y[y > 0]), 1)[0]) if len(set(x[y > 0])) > 1 else np.nan


def exponents(scaling: pd.DataFrame) -> pd.DataFrame:
    keys = [*CASE, "method"]
    groups = scaling.groupby(keys, sort=False)
    rows = [(*names, *(scaling_exponent(runs["cells"], runs[cost]) for cost in COSTS)) for names, runs in groups]
    return pd.DataFrame(rows, columns=[*keys, *COSTS])


def _costs(case: Case, plan: Plan, method: Annotator) -> dict[str, Any]:
    with case.prepared(plan) as (runner, prepared):
        report, reads = runner.scratch.root / "costs.json", (prepared.pairing.key, *prepared.pairing.reads)
        job = Job("probe", plan.config.seed, method.code, Form.of(method), plan.options_of(method), reads)
        variables = dict.fromkeys(THREAD_VARIABLES, "1") | {"PYTHONPATH": os.pathsep.join(sys.path)}
        command, limit = [sys.executable, "-P", "-m", "camus.evaluate.probe", str(report)], plan.config.timeout
        try:
            done = subprocess.run(
                command, input=pickle.dumps(job), capture_output=True, env=os.environ | variables, timeout=limit
            )
        except subprocess.TimeoutExpired:
            return {"status": f"timed out after {limit:g} s"}
        return (
            json.loads(report.read_bytes()) if report.exists() else {"status": f"crashed with status {done.returncode}"}
        )
