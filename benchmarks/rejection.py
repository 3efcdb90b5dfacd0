"""How often a rightly labelled cell is rejected as novel, by type and by quartile of depth."""

import anndata
import numpy as np
import pandas as pd

import camus
from common import ADULT, RNA, arguments

args, tables = arguments(__doc__).parse_args(), []
for task in ADULT:
    query = anndata.read_h5ad(task.query)
    if query.n_obs >= 500:
        labels = camus.annotate(task.query, task.references, config=RNA.config, cache=args.cache, jobs=args.jobs).labels
        cells = labels.assign(task=task.title, quartile=pd.qcut(np.diff(query.X.indptr), 4, labels=False) + 1)
        tables.append(cells[labels["best_guess"].to_numpy() == query.obs["cell_type"].to_numpy()])
cells = pd.concat(tables).assign(rejected=lambda table: table["label"] == "unknown")
print(cells.groupby(["task", "quartile"])["rejected"].mean().groupby("quartile").mean().round(3))
by_type = cells.groupby(["task", "best_guess"])["rejected"].agg(["size", "mean"])
print(
    by_type.groupby(pd.cut(by_type["size"], [0, 20, 100, np.inf]), observed=True)["mean"].agg(
        ["size", "mean", "median"]
    )
)
print(by_type.nlargest(8, "mean").round(2))
