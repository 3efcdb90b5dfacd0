"""A run on real cells that needs no download: the 700 blood cells that scanpy ships (Zheng et al. 2017)."""

from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

from camus.api import annotate

EXPLANATION = """\
700 blood cells were split into a query and two references. The good reference is as published, with its T cell
subsets joined. The poor one has few cells, and no T cells or dendritic cells.
The scores never see the query's true labels; the accuracy was worked out afterwards."""


def demo_data() -> tuple[AnnData, dict[str, AnnData]]:
    """The query and the references, each with a column `cell_type`."""
    from scanpy.datasets import pbmc68k_reduced

    cells = pbmc68k_reduced().raw.to_adata()
    types = cells.obs["bulk_labels"].astype(str)
    types = types.mask(types.str.match("CD4|CD8"), "T cell")
    cells = AnnData(cells.X, obs=types.to_frame("cell_type"), var=cells.var[[]])
    part = np.arange(cells.n_obs) % 3
    poor = cells[(part == 2) & ~types.isin(["T cell", "Dendritic"])].copy()
    return cells[part == 0].copy(), {"good": cells[part == 1].copy(), "poor": poor}


def run_demo(out: Path | None = None) -> tuple[str, pd.DataFrame]:
    """What was done, and the ranking with each candidate's true accuracy."""
    query, references = demo_data()
    truth = query.obs.pop("cell_type").to_numpy()
    result = annotate(query, references, "cell_type", out=out)
    table = result.ranking.loc[result.ranking["status"] == "ok", ["candidate", "score", "camus_score"]]
    table["accuracy"] = [np.mean(result.candidates[name].to_numpy() == truth) for name in table["candidate"]]
    return f"{EXPLANATION}\n\nSelected: {result.selected}", table
