"""Small inputs that need no download, for the demo and for every command in the manual.

The blood cells are real: the 700 that scanpy ships (Zheng et al. 2017). The cortex is simulated, genes and all.
"""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import csr_matrix

from camus.testing import TYPES, simulate

LABEL_KEY = "cell_type"
CORTEX_TYPES = dict(zip(TYPES, ("upper neuron", "deep neuron", "interneuron", "astrocyte", "microglia"), strict=True))
BLOOD_MARKERS = {"T cell": "CD3D,CD3E,CD2", "CD19+ B": "MS4A1,CD79A,CD79B", "CD56+ NK": "GNLY,NKG7,GZMB"}
N_GENES, PANEL_GENES = 600, 100
GENE_SPACING, GENE_LENGTH, PEAK_OFFSETS, PEAK_WIDTH = 100_000, 30_000, (-200, 2_000, 27_000), 400


def blood() -> tuple[AnnData, AnnData, AnnData]:
    """A query, a good reference, and a poor one without T cells and dendritic cells. T cell subsets are joined."""
    from scanpy.datasets import pbmc68k_reduced

    cells = pbmc68k_reduced().raw.to_adata()
    types = cells.obs["bulk_labels"].astype(str)
    types = types.mask(types.str.match("CD4|CD8"), "T cell")
    cells = AnnData(cells.X, obs=types.to_frame(LABEL_KEY), var=cells.var[[]])
    part = np.arange(cells.n_obs) % 3
    poor = (part == 2) & ~types.isin(["T cell", "Dendritic"])
    return cells[part == 0].copy(), cells[part == 1].copy(), cells[poor].copy()


def write_examples(folder: Path) -> None:
    """Write the files that docs/examples.md lists into an existing folder."""
    for name, content in (_blood_files() | _cortex_files()).items():
        if isinstance(content, str):
            (folder / name).write_text(content, encoding="utf-8")
        else:
            with anndata.settings.override(allow_write_nullable_strings=True):
                content.write_h5ad(folder / name)


def _blood_files() -> dict[str, AnnData | str]:
    query, good, poor = blood()
    truth, rng = query.obs[LABEL_KEY], np.random.default_rng(0)
    for column, shuffled in (("tool_a", 0.1), ("tool_b", 0.5)):
        query.obs[column] = truth.mask(rng.random(len(truth)) < shuffled, rng.permutation(truth.to_numpy()))
    return {
        "query.h5ad": query,
        "donor1.h5ad": query[::2].copy(),
        "donor2.h5ad": query[1::2].copy(),
        "atlas.h5ad": good,
        "other.h5ad": poor,
        "tools.csv": query.obs[["tool_a", "tool_b"]].to_csv(index_label="cell"),
        "markers.tsv": pd.Series(BLOOD_MARKERS, name="gene").to_csv(sep="\t", index_label=LABEL_KEY),
    }


def _cortex_files() -> dict[str, AnnData | str]:
    human, paired = _cortex(seed=1, prefix="HGENE"), _cortex(seed=2)
    return {
        "human.h5ad": human[human.obs[LABEL_KEY] != "microglia"].copy(),
        "human_mouse.tsv": pd.DataFrame({"human": human.var_names, "mouse": paired.var_names}).to_csv(
            sep="\t", index=False
        ),
        "cortex.h5ad": _cortex(seed=3),
        "mouse.h5ad": _cortex(seed=4, depth=0.5),
        "section.h5ad": _in_tissue(_cortex(seed=5, depth=0.15)),
        "peaks.h5ad": _as_peaks(_cortex(seed=6)),
        "multiome_rna.h5ad": paired,
        "multiome_peaks.h5ad": _as_peaks(paired),
        "genes.gtf": "".join(
            f'chr1\tsimulated\tgene\t{start + 1}\t{start + GENE_LENGTH}\t.\t+\t.\tgene_id "{gene}";\n'
            for gene, start in zip(paired.var_names, _gene_starts(), strict=True)
        ),
    }


def _cortex(*, seed: int, depth: float = 1, prefix: str = "Mgene") -> AnnData:
    cells = simulate(500, seed=seed, n_genes=N_GENES)
    counts = np.random.default_rng(seed).binomial(cells.X.toarray().astype(int), depth)
    obs = cells.obs[LABEL_KEY].map(CORTEX_TYPES).to_frame()
    var = pd.DataFrame(index=[f"{prefix}{number}" for number in range(N_GENES)])
    return AnnData(csr_matrix(counts, dtype=np.float32), obs=obs, var=var)


def _in_tissue(cells: AnnData) -> AnnData:
    """A panel of genes on two sections, in which two types lie in layers and the others are scattered."""
    cells, rng = cells[:, :PANEL_GENES].copy(), np.random.default_rng(0)
    x, y = rng.random((2, cells.n_obs))
    types, section = cells.obs[LABEL_KEY], rng.integers(2, size=cells.n_obs)
    y = np.select([types == "upper neuron", types == "deep neuron"], [(1 + y) / 2, y / 2], y)
    cells.obs["section"] = np.array(["left", "right"])[section]
    cells.obsm["spatial"] = 500 * np.column_stack([x + 1.2 * section, y])
    return cells


def _as_peaks(cells: AnnData) -> AnnData:
    """A promoter and two other peaks for each gene, which are open as far as it is expressed."""
    openness = np.kron(np.sqrt(cells.X.toarray()), [0.1, 0.05, 0.05]) + np.tile([0.1, 0.01, 0.01], N_GENES)
    starts = np.add.outer(_gene_starts(), PEAK_OFFSETS).ravel()
    var = pd.DataFrame(index=[f"chr1:{start}-{start + PEAK_WIDTH}" for start in starts])
    counts = np.random.default_rng(0).poisson(openness)
    return AnnData(csr_matrix(counts, dtype=np.float32), obs=cells.obs.copy(), var=var)


def _gene_starts() -> np.ndarray:
    return GENE_SPACING * np.arange(1, N_GENES + 1)
