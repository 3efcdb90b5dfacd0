"""The authors' CAME. It needs old libraries, so `script.py` runs it in an environment of its own."""

from pathlib import Path

import numpy as np

from camus.data import Prediction, Task
from camus_plugins.catalogue.annotators import CAME_ENVIRONMENT
from camus_plugins.catalogue.options import CameOriginalOptions


def transfer(task: Task, options: CameOriginalOptions) -> Prediction:
    homology = task.unmerged()
    arrays: dict[str, np.ndarray] = {}
    counted = np.diff(homology.query.x.indptr) > 0  # its normalisation drops empty cells
    for side, x in (("reference", homology.reference.x), ("query", homology.query.x[counted])):
        arrays |= {f"{side}_{part}": getattr(x, part) for part in ("data", "indices", "indptr", "shape")}
    output = CAME_ENVIRONMENT.run(
        Path(__file__).with_name("script.py"),
        labels=task.labels,
        links=np.column_stack(homology.links.nonzero()),
        epochs=options.epochs,
        seed=task.seed,
        **arrays,
    )
    probabilities = np.full((len(task.query), task.n_types), 1 / task.n_types, dtype=np.float32)
    probabilities[counted] = output["probabilities"]
    return Prediction.from_probabilities(probabilities)
