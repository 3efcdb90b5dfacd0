"""Label transfer by the real Seurat."""

import numpy as np

from camus.compute import lsi
from camus.data import Prediction, Task
from camus_r import SeuratROptions
from camus_r.bridge import genes_by_cells, integers, matrix, robjects, run


def transfer(task: Task, options: SeuratROptions) -> Prediction:
    genes = [f"g{number}" for number in range(1, len(task.genes) + 1)]
    probabilities = run(
        "seurat.R",
        reference=genes_by_cells(task.reference.x, genes, "r"),
        query=genes_by_cells(task.query.x, genes, "q"),
        labels=integers(task.labels),
        lsi=robjects.NULL if task.query.peaks is None else matrix(lsi(task.query.peaks)),
        seed=task.seed,
        **options.model_dump(),
    )
    return Prediction.from_probabilities(np.array(probabilities))
