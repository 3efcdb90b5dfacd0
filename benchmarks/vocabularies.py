"""Accuracy when references name their types differently, and when a coarse reference joins a fine one."""

import anndata
import numpy as np
import pandas as pd

import camus
from common import ADULT, DATA, RNA, arguments, tissue

SPELLINGS = [
    lambda name: name.title().replace("Cell", "cells"),
    lambda name: name.replace(" ", "_"),
    lambda name: name.upper().removesuffix(" CELL"),
    lambda name: "".join(word.capitalize() for word in name.split()),
    lambda name: name.replace(" ", "-") + "s",
]


def relabelled(adata, scheme, number):
    types = adata.obs["cell_type"].astype(str)
    if scheme == "respelled":
        return types.map(SPELLINGS[number % len(SPELLINGS)])
    if scheme == "codes":  # the same codes in every reference, each time for other types
        order = np.random.default_rng(number).permutation(types.unique())
        return types.map({name: f"c{code}" for code, name in enumerate(order)})
    return adata.obs[scheme].astype(str).str.strip()


def accuracy(task, scheme, settings):
    """A returned name is marked as the true type of the reference cells that carry it."""
    references, meanings = {}, {}
    for number, path in enumerate(task.references):
        adata = references[path.stem] = anndata.read_h5ad(path)
        adata.obs["label"] = relabelled(adata, scheme, number)
        meanings[path.stem] = dict(zip(adata.obs["label"], adata.obs["cell_type"], strict=True))
    result = camus.annotate(task.query, references, "label", config=RNA.config, **settings)
    rows = [row for row in result.label_map.itertuples() if row.type in (row.label, f"{row.label} ({row.source})")]
    meaning = {row.type: meanings[row.source][row.label] for row in reversed(rows)}
    truth = anndata.read_h5ad(task.query, backed="r").obs["cell_type"].astype(str)
    return np.mean(result.labels["best_guess"].map(meaning).to_numpy() == truth.to_numpy())


def subtypes(settings):
    """Accuracy on cell_type_fine, from one fine reference alone and with coarse ones beside it."""
    blood = {name: DATA / "rna" / f"blood_{name}.h5ad" for name in ("human_pbmc3k", "human_zheng", "human_zanini")}
    blood["mouse"] = DATA / "rna" / "blood_mouse_tabulamuris10x.h5ad"
    rows = []
    for query, fine in [
        ("human_zheng", "human_pbmc3k"),
        ("human_pbmc3k", "human_zheng"),
        ("human_zanini", "human_pbmc3k"),
    ]:
        truth = anndata.read_h5ad(blood[query], backed="r").obs["cell_type_fine"].astype(str).to_numpy()
        coarse = [name for name in blood if name not in (query, fine)]
        row = {"query": query, "fine": fine}
        for title, others in {
            "alone": [],
            "one coarse": coarse[:1],
            "other coarse": coarse[1:],
            "both": coarse,
        }.items():
            keys = {fine: {"label_key": "cell_type_fine"}}
            config = RNA.config.model_validate(RNA.config.model_dump(exclude_unset=True) | {"references": keys})
            result = camus.annotate(
                blood[query], {name: blood[name] for name in (fine, *others)}, config=config, **settings
            )
            row[title] = np.mean(result.labels["best_guess"].to_numpy() == truth)
        rows.append(row)
    return pd.DataFrame(rows)


if __name__ == "__main__":
    settings = vars(arguments(__doc__).parse_args())
    print(subtypes(settings).round(3).to_string(index=False), end="\n\n")
    schemes = "cell_type", "respelled", "codes", "author_label"
    table = pd.DataFrame(
        [{s: accuracy(task, s, settings) for s in schemes} for task in ADULT], [t.title for t in ADULT]
    )
    print(table.round(3).to_string(), table.groupby([tissue(t) for t in ADULT]).mean().round(3), sep="\n\n")
    print("\nmean", table.mean().round(3).to_dict())
