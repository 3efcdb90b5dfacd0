"""Both sides in one space, in which the framework lets the nearest reference cells vote."""

import numpy as np

from camus.data import Cells, Embedding, Task, step
from camus.plugin import EmbeddingOptions


@step
def log_ratios(cells: Cells) -> np.ndarray:
    """Each count against its cell's geometric mean, which cancels how strongly the cell was stained."""
    logs = np.log1p(cells.x.toarray())
    return logs - logs.mean(axis=1, keepdims=True)


def embed(task: Task, options: EmbeddingOptions) -> Embedding:
    return Embedding(log_ratios(task.reference), log_ratios(task.query))
