"""Label transfer by the real Seurat."""

from camus.compute import lsi
from camus.data import Prediction, Task
from camus_r import SeuratROptions
from camus_r.bridge import genes_by_cells, integers, matrix, robjects, run


def transfer(task: Task, options: SeuratROptions) -> Prediction:
    probabilities = run(
        "seurat.R",
        reference=genes_by_cells(task.reference.x),
        query=genes_by_cells(task.query.x),
        labels=integers(task.labels),
        lsi=robjects.NULL if task.query.peaks is None else matrix(lsi(task.query.peaks)),
        seed=task.seed,
        **options.model_dump(),
    )
    return Prediction.from_probabilities(probabilities)
