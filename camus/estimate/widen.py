"""Harder tasks derived from a suite's, so that an estimator has seen runs go wrong."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from camus.config import Config, load_config
from camus.evaluate.changes import Change, Changes
from camus.evaluate.suite import SuiteTask
from camus.plan import make_plan
from camus.read.dataset import opened, read_labels

Planned = tuple[SuiteTask, Config]

ORIGINAL, REMOVAL, ONE_REFERENCE, WRONG_TISSUE = "original", "type removed", "one reference", "wrong tissue"
# Every type of a larger query is removed in turn; of a smaller one, a few.
LARGE_QUERY, REMOVALS_IF_SMALL = 500, 3


def widened(planned: Sequence[Planned], *, derive: bool = True) -> Iterator[tuple[str, Planned]]:
    """Each task and those derived from it, with the kind of each. All keep their original's `source`."""
    for task, config in planned:
        task = task.model_copy(update={"source": task.origin})
        yield ORIGINAL if task.changes is None else "derived", (task, config)
        if derive and task.changes is None and task.references:
            rng = np.random.default_rng(zlib.crc32(task.title.encode()))
            strangers = [other for other, _ in planned if other.origin != task.origin and other.references]
            panel = np.array([method.name for method in make_plan(config, annotate=True).methods])
            for number, (kind, update) in enumerate(_variants(task, config, strangers, rng)):
                # Users also run fewer methods, and these tasks are many.
                methods = panel if kind == REMOVAL else rng.permutation(panel)[: rng.choice([1, 2, 3, 3, 5])]
                derived = task.model_copy(update={"name": f"{task.title}, {kind} ({number})", **update})
                yield kind, (derived, load_config(config, methods=methods.tolist()))


def _variants(
    task: SuiteTask, config: Config, strangers: Sequence[SuiteTask], rng: np.random.Generator
) -> Iterator[tuple[str, dict[str, Any]]]:
    def some(paths: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(paths[i] for i in rng.permutation(len(paths))[: rng.choice([1, 1, 2])])

    def changing(**sides: Change) -> dict[str, Any]:
        return {"references": some(task.references), "changes": Changes(**sides, seed=int(rng.integers(2**31)))}

    n_cells, types = _shared_types(task, config)
    if n_cells >= LARGE_QUERY:
        yield from ((REMOVAL, {"changes": Changes(references=Change(drop_types=(name,)))}) for name in types)
    else:
        for name in rng.permutation(types)[:REMOVALS_IF_SMALL].tolist():
            yield "types dropped", changing(references=Change(drop_types=(name,)))
    for reference in task.references if len(task.references) > 1 else ():
        yield ONE_REFERENCE, {"references": (reference,)}
    for stranger in rng.permutation(len(strangers))[:2]:
        yield WRONG_TISSUE, {"references": some(strangers[stranger].references)}
    yield "types dropped", changing(references=Change(types=0.6))
    yield "few types", changing(query=Change(types=0.4, skew=1))
    yield "label noise", changing(references=Change(label_noise=rng.uniform(0.2, 0.7)))
    yield "thinned", changing(query=Change(reads=10 ** -rng.uniform(0.3, 1.3)))
    yield "gene subset", changing(references=Change(features=10 ** -rng.uniform(0.3, 1.3)))


def _shared_types(task: SuiteTask, config: Config) -> tuple[int, list[str]]:
    """The size of the query, and its types that some reference has."""
    with opened(task.query) as adata:
        n_cells, types = adata.n_obs, read_labels(adata, str(task.truth_key), task.title).types
    known = set()
    for path in task.references:
        with opened(path) as adata:
            known |= set(read_labels(adata, config.label_key or str(task.truth_key), path.stem).types)
    return n_cells, sorted(known.intersection(types))
