"""Apply a stored model. Its genes are known only once it is loaded, so they are matched inside the job."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from camus.compute import normalised
from camus.data import Cells, Memo, Prediction, Pretrained
from camus.folders import temporary_folder
from camus.genes.matching import check_overlap, match_genes
from camus.genes.names import GeneNames
from camus.genes.orthologs import PairTable
from camus.plugin import Modality
from camus.run.forms import predict_in_blocks
from camus.run.jobs import Job
from camus.run.scratch import Scratch


@dataclass(frozen=True, eq=False)
class ModelInputs:
    """The model's file travels as its content, since a worker may be on another machine."""

    file_name: str
    content: bytes
    query: str
    genes: GeneNames
    tables: list[PairTable]
    modality: Modality

    def run(self, load: Callable[[Path], Pretrained], job: Job, scratch: Scratch) -> tuple[Prediction, list[str]]:
        """Each of the model's genes gets the sum of the query genes linked to it."""
        with temporary_folder() as folder:
            (folder / self.file_name).write_bytes(self.content)
            model = load(folder / self.file_name)
        match = match_genes(GeneNames.of(model.genes), self.genes, self.tables)
        check_overlap(match, match.n_shared, self.modality)
        present = np.diff(match.links.indptr) > 0

        def predict(cells: Cells) -> Prediction:
            x = normalised(cells) @ match.links.T
            return model.predict(replace(cells, x=x, kind="normalised", memo=Memo()), present)

        query = scratch.cells(self.query)
        return predict_in_blocks(predict, query, len(model.types)), list(model.types)
