"""The default ATAC run on simulated cells: 100,000 peaks, about 5,000 of them open in each cell."""

import sys
import tempfile
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, vstack

from common import DATA, arguments, measured

GENES, REFERENCE = DATA / "genes" / "mm10.bed.gz", DATA / "rna" / "pancreas_mouse_baron.h5ad"
PEAKS, OPEN, BRIDGE_CELLS = 100_000, 5_000, 1_800


def simulate(folder, n_cells, rng):
    """Peaks at real genes, each following its gene's expression in mouse pancreas with noise of its own."""
    rna = anndata.read_h5ad(REFERENCE)
    genes = pd.read_csv(GENES, sep="\t", names=["chrom", "start", "end", "name", "score", "strand"])
    genes = genes[genes["name"].isin(rna.var_names)].drop_duplicates("name")
    own = genes.iloc[np.append(np.arange(len(genes)), rng.integers(len(genes), size=PEAKS - len(genes)))]
    promoter = np.arange(PEAKS) < len(genes)
    sites = np.where(own["strand"] == "+", own["start"], own["end"])
    starts = np.where(promoter, sites - 250, rng.integers(own["start"] - 20_000, own["end"] + 20_000))
    codes, types = pd.factorize(rna.obs["cell_type"])
    means = np.array(
        [np.asarray(rna[codes == code, own["name"].unique()].X.mean(axis=0))[0] for code in range(len(types))]
    )
    changes = ((means + 0.02) / (means.mean(axis=0) + 0.02))[:, pd.factorize(own["name"])[0]] ** 0.3
    rates = changes * rng.lognormal(0, 0.4, changes.shape) * rng.lognormal(np.where(promoter, 1.5, 0), 0.6)
    limits = (np.minimum(OPEN * rates / rates.sum(axis=1, keepdims=True), 0.9) * 2**16).astype(np.uint16)
    names = pd.DataFrame(index=[f"{chrom}:{s}-{s + 500}" for chrom, s in zip(own["chrom"], starts, strict=True)])

    def peaks(cells):
        parts = np.array_split(codes[cells], len(cells) // 500 + 1)
        x = vstack([csr_matrix(rng.integers(2**16, size=(len(p), PEAKS), dtype=np.uint16) < limits[p]) for p in parts])
        return anndata.AnnData(x.astype(np.float32), var=names)

    cells = rng.integers(rna.n_obs, size=n_cells)
    peaks(cells).write_h5ad(folder / "peaks.h5ad")
    peaks(np.arange(BRIDGE_CELLS)).write_h5ad(folder / "bridge_peaks.h5ad")
    anndata.AnnData(rna.X[:BRIDGE_CELLS], var=pd.DataFrame(index=list(rna.var_names))).write_h5ad(
        folder / "bridge_rna.h5ad"
    )
    return np.asarray(types)[codes[cells]]


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--cells", type=int, nargs="+", default=[12_500, 50_000])
    for n_cells in parser.parse_args().cells:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            truth = simulate(folder, n_cells, np.random.default_rng(0))
            flags = {"ref": REFERENCE, "label-key": "cell_type", "genes": GENES, "out": folder / "out"}
            flags |= {"bridge-rna": folder / "bridge_rna.h5ad", "bridge-atac": folder / "bridge_peaks.h5ad"}
            command = [sys.executable, "-m", "camus", "annotate", str(folder / "peaks.h5ad")]
            seconds, memory = measured(command + [f"--{flag}={value}" for flag, value in flags.items()])
            right = np.mean(pd.read_csv(folder / "out" / "labels.csv")["best_guess"] == truth)
            print(f"{n_cells} cells: {seconds:.0f} s, {memory:.1f} GB, accuracy {right:.3f}")
            print(pd.read_csv(folder / "out" / "ranking.csv")[["method", "seconds", "score", "status"]], flush=True)
