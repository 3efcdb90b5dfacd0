"""Run what `r_annotator` describes."""

import warnings
from typing import Any

import numpy as np

from camus.data import Prediction, Task
from camus.errors import MethodWarning
from camus_r.bridge import genes_by_cells, integers, robjects, run
from camus_r.describe import ScriptOptions


def transfer(source: str, task: Task, options: ScriptOptions) -> Prediction:
    answer = run(
        "script.R",
        script=source,
        reference=genes_by_cells(task.reference.x, task.genes, "r"),
        query=genes_by_cells(task.query.x, task.genes, "q"),
        labels=integers(task.labels),
        seed=task.seed,
        settings=robjects.ListVector({name: _vector(value) for name, value in options.model_dump().items()}),
    )
    for note in answer.rx2("notes"):
        warnings.warn(f"R: {note}", MethodWarning, stacklevel=1)
    found = np.array(answer.rx2("found"))
    return Prediction.from_probabilities(found) if found.ndim == 2 else Prediction(found)


def _vector(value: Any) -> Any:
    return robjects.NULL if value is None else robjects.r["unlist"](value if isinstance(value, list) else [value])
