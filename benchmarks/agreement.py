"""How far our rewrites agree with the originals: seurat with seurat-r, and the two preclusterers."""

import anndata
import numpy as np
import pandas as pd

import camus
from common import ADULT, RNA, arguments


def n_cells(path):
    return anndata.read_h5ad(path, backed="r").n_obs


def seurat(task, settings):
    references = [path for path in task.references if n_cells(path) >= 500]
    if not references:
        return {}
    result = camus.annotate(
        task.query, references, config=RNA.config, methods="seurat,seurat-r", strategies=[], **settings
    )
    labels = result.candidates
    return {
        (task.title, r.stem): np.mean(labels[f"{r.stem}:seurat"] == labels[f"{r.stem}:seurat-r"]) for r in references
    }


def preclusterers(task):
    adata = anndata.read_h5ad(task.query)

    def clusters(name, seed):
        return camus.rank(adata, ["cell_type"], preclusterer=name, seed=seed, score="camus").labels["precluster"]

    scanpy, ours = ([clusters(name, seed) for seed in range(3)] for name in ("scanpy", "leiden"))
    pairs = [(0, 1), (1, 2), (2, 0)]
    return {
        "scanpy with itself": np.mean([camus.score(scanpy[a], scanpy[b]) for a, b in pairs]),
        "leiden with scanpy": np.mean([camus.score(ours[a], scanpy[b]) for a, b in pairs]),
    }


if __name__ == "__main__":
    settings = vars(arguments(__doc__).parse_args())
    large = [task for task in ADULT if n_cells(task.query) >= 500]
    same = pd.Series({pair: share for task in large for pair, share in seurat(task, settings).items()})
    print(
        same.round(3).to_string(), f"Same label: mean {same.mean():.3f}, lowest {same.min():.3f}", sep="\n", flush=True
    )
    table = pd.DataFrame({task.title: preclusterers(task) for task in large}).T
    print(table.round(3).to_string(), f"Mean AMI: {table.mean().round(3).to_dict()}", sep="\n")
