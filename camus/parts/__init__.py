"""A large query, part by part. The first part settles the vocabulary and the winner; every cell meets every method."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from camus import __version__
from camus.inputs import read_cells
from camus.panel import Panel
from camus.parts.clusters import SharedClusters
from camus.parts.finished import Finished
from camus.parts.whole import Whole
from camus.pipeline import Run
from camus.read.dataset import digest
from camus.read.query import OpenQuery
from camus.result import Result
from camus.run.runner import Runner

# Settings that do not change a result.
OF_THE_MACHINE = {"jobs", "scheduler", "timeout", "cache", "h5ad"}


def in_parts(first: Run, parts: Sequence[OpenQuery]) -> Result:
    """`first` is the run on the first of `parts`. Workers run the next part's jobs while this process judges one."""
    failed = {candidate.name for candidate in first.candidates if candidate.labels is None}
    started = (_started(first, part, failed) for part in parts[1:])
    panel, lead, cache = next(started), first.result(), first.runner.executor.cache
    clusters, finished = SharedClusters(first.contest), Finished.of(first, lead, lead, first.contest.clusters)
    whole = Whole(lead, [np.asarray(part.rows) for part in parts])
    whole.add(finished, first.inputs.query)
    # The first part is always judged afresh, so its outcome also stands for estimators, markers and plugins' code.
    settings = first.plan.config.model_dump_json(exclude=OF_THE_MACHINE)
    basis = digest(__version__, settings, *first.runner.keys, finished.fingerprint, lead.label_map.to_csv())
    first.forget_cells()
    for _ in parts[1:]:
        query = panel.inputs.query
        key = digest(basis, query.fingerprint, *(column.codes for column in query.columns.values()))
        if content := cache.get(key):
            panel.singles(first.harmony.vocabulary)  # no job may be left reading the part
            panel.runner.release()
            panel = next(started, panel)
            whole.add(Finished.decode(content), query)
            continue
        run = Run(panel, first)
        panel = next(started, panel)
        finished = Finished.of(run, run.result(), lead, clusters.of(run.contest))
        if not finished.failures:
            cache.put(key, finished.encode())
        whole.add(finished, query)
        run.forget_cells()
    return whole.result(first.assessment)


def _started(first: Run, part: OpenQuery, failed: set[str]) -> Panel:
    needs_values = bool(first.inputs.references or first.plan.models)
    inputs = replace(first.inputs, query=read_cells(part, first.plan, needs_values=needs_values))
    inputs.query = replace(inputs.query, genes=first.inputs.query.genes)
    return Panel(Runner(first.plan, inputs, first.runner.executor, first.runner.seeds), failed)
