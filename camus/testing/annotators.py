"""The contract of an annotator."""

import sys
import tempfile
import warnings
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from threadpoolctl import threadpool_limits

from camus.config import validate
from camus.contest import recode
from camus.data import Cells, Memo, Prediction, Task
from camus.errors import MethodError, MethodWarning
from camus.plugin import Annotator, as_annotator
from camus.plugin.named import find_method
from camus.read.query import MIN_QUERY_CELLS
from camus.run.forms import Form, run_annotator
from camus.testing.examples import TYPES, changed, easy_chromatin_task, easy_task, frozen, read_only, simulate
from camus.testing.judge import SEED_IT, Fault, Judge

# The codes of the five types, among twelve. The others have one cell each, so that a method which drops rare types,
# or which sorts "10" before "2", gets these wrong.
AWKWARD_CODES = np.array([10, 0, 11, 2, 5])
RECODE = "Return the codes of task.labels: as text, 10 sorts before 2, and dropping a rare type shifts those after it."


def run_on(annotator: Annotator, task: Task, **options: Any) -> Prediction:
    """Run an annotator on a task in this process, with these options, and return its checked prediction."""
    return _run(annotator, _forgotten(task, None), options)


def check_annotator(method: Any, *, min_accuracy: float = 0.9, **options: Any) -> None:
    """Raise an `AssertionError` unless a method keeps the contract of an annotator. It is run three times.

    It must label easy cells in the query's order, among twelve types of which seven have one cell; bear an empty
    cell and the smallest query; leave its input alone; repeat itself; and give the probabilities that it promises.

    Parameters
    ----------
    method
        An `Annotator`, or anything else that `methods` takes: a name, a script, a classifier or a function.
    min_accuracy
        The floor on well-separated types.
    options
        The method's options, such as fewer epochs.
    """
    annotator = find_method(str(method)) if isinstance(method, str | PathLike) else as_annotator(method)
    judge = Judge(annotator.name)
    judge.loads(annotator, Annotator)
    validate(annotator.options, options, f"options of {annotator.name}")
    easy, truth = easy_task() if annotator.inputs == ("genes",) else easy_chromatin_task()
    task, truth = changed(easy, _with_awkward_labels), recode(truth, AWKWARD_CODES)

    def run(task: Task, when: str, *, may_refuse: bool = False) -> Any:
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            warnings.catch_warnings(action="ignore", category=MethodWarning),
            judge.running(when, task),
        ):
            try:
                return _run(annotator, _forgotten(task, Path(folder)), options)
            except MethodError:
                if not may_refuse:
                    raise

    try:
        first: Prediction = run(task, "on easy cells")
    except Fault as fault:
        # Take the difficulties away, and put them back one by one, to name the one that it trips over.
        plain = changed(easy, lambda whole: _on_reference(whole, np.arange(len(whole.labels) - 1)))
        run(replace(plain, query=_rows(plain.query, np.arange(len(truth) - 1))), "on easy cells")
        run(plain, "on a cell without counts. Do not divide by its total; abstain for it, or give it any type")
        run(task, "where some types have one cell. Give those a probability of 0 if it cannot learn them")
        raise fault
    judge.accurate(first.labels[:-1], truth[:-1], min_accuracy, RECODE)
    if first.probabilities is not None and annotator.probabilities:
        judge.probable(first.probabilities, first.labels, np.arange(task.n_types))
    elif annotator.probabilities and isinstance(annotator.code, str):
        raise judge.fault("returns no probabilities: describe it with probabilities=False.")

    small = f"on {MIN_QUERY_CELLS} query cells and two types, after another task"
    cure = "Cap neighbours and components by the data's size, or raise MethodError; and keep no state between calls"
    run(_smallest(easy), f"{small}. {cure}", may_refuse=True)
    second: Prediction = run(task, "when it is run again")
    tables = first.probabilities, second.probabilities
    same = tables[0] is None or tables[1] is None or np.allclose(tables[0], tables[1], atol=1e-3)
    repeats = same and np.array_equal(first.labels, second.labels)
    judge.require(repeats, f"gives another result for the same seed. {SEED_IT.format(seed='task.seed')}")


def _run(annotator: Annotator, task: Task, options: dict[str, Any]) -> Prediction:
    code, typed = cloudpickle.loads(cloudpickle.dumps((annotator.code, annotator.options(**options))))
    function = replace(annotator, code=code).load()
    # On one thread, as in a worker: on more, torch adds up gradients in no fixed order.
    with ExitStack() as undo:
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        undo.enter_context(threadpool_limits(1))
        return run_annotator(function, Form.of(annotator), task, typed)


def _forgotten(task: Task, folder: Path | None) -> Task:
    """The task without its memoised steps. In a folder, their results are read-only, as in a worker."""

    def memo() -> Memo:
        return Memo(folder and Path(tempfile.mkdtemp(dir=folder)))

    def fresh(cells: Cells) -> Cells:
        return replace(cells, peaks=None if cells.peaks is None else fresh(cells.peaks), memo=memo())

    return changed(task, lambda one: replace(one, reference=fresh(one.reference), query=fresh(one.query), memo=memo()))


def _with_awkward_labels(task: Task) -> Task:
    rare = np.setdiff1d(np.arange(AWKWARD_CODES.max()), AWKWARD_CODES)
    loners = [simulate(1, seed=3, tissue=1 + number).X.toarray() for number in range(len(rare))]
    common = task.labels < len(TYPES)
    reference = Cells(frozen(np.vstack([task.reference.x.toarray()[common], *loners])))
    return replace(task, reference=reference, labels=read_only(np.append(AWKWARD_CODES[task.labels[common]], rare)))


def _smallest(task: Task) -> Task:
    rows = np.flatnonzero(task.labels < 2)[:40]
    task = changed(task, lambda whole: _on_reference(whole, rows))
    return replace(task, query=_rows(task.query, np.arange(MIN_QUERY_CELLS)))


def _on_reference(task: Task, rows: np.ndarray) -> Task:
    return replace(task, reference=_rows(task.reference, rows), labels=read_only(task.labels[rows]))


def _rows(cells: Cells, rows: np.ndarray) -> Cells:
    taken = cells.take(rows)
    return replace(taken, x=frozen(taken.x.toarray()))
