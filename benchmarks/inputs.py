"""What log values in place of counts do to the labels, and what correcting the preclusters does to a cohort."""

import anndata
import numpy as np
import pandas as pd
import scanpy as sc

import camus
from common import DATA, RNA, arguments

FROM_LOG_VALUES = [
    ("rna/pancreas_mouse_baron", "rna/pancreas_human_baron"),
    ("rna/blood_human_pbmc3k", "rna/blood_human_zheng"),
    ("rna/brain_human_darmanis", "rna/brain_mouse_tabulamuris"),
    ("spatial/starmap_visual/spatial", "spatial/starmap_visual/rna"),
    ("spatial/osmfish_cortex/spatial", "spatial/osmfish_cortex/rna"),
]
# The query's files, its column of batches if it is one file, and the references.
COHORTS = {
    "donors, human pancreas": ("pancreas_human_baron", "batch", "pancreas_human_enge pancreas_mouse_tabulamuris"),
    "donors, brain": ("brain_human_darmanis", "batch", "brain_mouse_campbell brain_mouse_tabulamuris"),
    "studies, pancreas": (
        "pancreas_human_baron pancreas_human_enge pancreas_human_lawlor",
        None,
        "pancreas_mouse_baron pancreas_mouse_tabulamuris",
    ),
    "studies, blood": (
        "blood_human_pbmc3k blood_human_zanini blood_human_zheng",
        None,
        "blood_mouse_tabulamuris10x blood_zebrafish_tang",
    ),
    "one sorted type per sample": ("blood_human_zheng", "author_label", "blood_human_pbmc3k blood_human_zanini"),
}


def from_log_values(settings):
    for names in FROM_LOG_VALUES:
        query, reference = (anndata.read_h5ad(DATA / f"{name}.h5ad") for name in names)
        expected = camus.annotate(query, reference, **settings).labels["best_guess"]
        for adata in (query, reference):
            adata.X = adata.X.astype(np.float32)
            sc.pp.normalize_total(adata, target_sum=1e4)
            sc.pp.log1p(adata)
        same = camus.annotate(query, reference, **settings).labels["best_guess"] == expected
        print(f"{names[0]}: {same.mean():.3f} the same", flush=True)


def cohorts(settings):
    for name, (files, key, references) in COHORTS.items():
        parts = [anndata.read_h5ad(DATA / "rna" / f"{file}.h5ad") for file in files.split()]
        query = anndata.concat(parts, label="sample", index_unique="-")
        query.obs["sample"], truth = query.obs[key or "sample"], query.obs["cell_type"].astype(str).to_numpy()
        references = [DATA / "rna" / f"{file}.h5ad" for file in references.split()]
        for batch_key in (None, "sample"):
            result = camus.annotate(query, references, batch_key=batch_key, **settings)
            usable = result.ranking.query("status == 'ok'").set_index("candidate")
            accuracy = pd.Series({one: np.mean(result.candidates[one].to_numpy() == truth) for one in usable.index})
            row = {
                "clusters by type": camus.score(result.labels["precluster"], truth),
                "by sample": camus.score(result.labels["precluster"], query.obs["sample"]),
                "accuracy": np.mean(result.labels["best_guess"].to_numpy() == truth),
                "by the paper's score": accuracy[usable["camus_score"].idxmax()],
                "best": accuracy.max(),
            }
            print(name, "corrected" if batch_key else "plain", pd.Series(row).round(3).to_dict(), flush=True)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("measure", choices=["from_log_values", "cohorts"])
    settings = vars(parser.parse_args()) | {"label_key": "cell_type", "orthologs": RNA.config.orthologs}
    {"from_log_values": from_log_values, "cohorts": cohorts}[settings.pop("measure")](settings)
