"""Speed against the originals, side by side, and growth with the number of cells."""

import sys
import tempfile
from pathlib import Path

import anndata
import numpy as np

import camus
from common import DATA, arguments, measured, resampled

SCCAMUS = """
import sys, scanpy
from scCAMUS import metric, preprocess
adata = preprocess.precluster_scRNA_scST(scanpy.read_h5ad(sys.argv[1]))
print(metric.CAMUS_prioritize(adata, sys.argv[2].split(",")))
"""
CAMUS = [sys.executable, "-m", "camus"]


def rank(args, folder):
    """Whole processes, 20 columns. --sccamus names a Python that has the authors' package."""
    for n_cells in args.cells or (10_000, 100_000):
        adata, rng = resampled("pancreas_human_baron", n_cells), np.random.default_rng(0)
        truth = adata.obs.pop("cell_type").to_numpy()
        for number in range(20):
            adata.obs[f"a{number}"] = np.where(rng.random(n_cells) < number / 25, rng.permutation(truth), truth)
        adata.write_h5ad(folder / "query.h5ad")
        columns = ",".join(adata.obs)
        ours = measured([*CAMUS, "rank", folder / "query.h5ad", "--columns", columns, "--out", folder / "out"])
        print(f"rank, {n_cells} cells: ours {ours[0]:.1f} s, {ours[1]:.2f} GB", flush=True)
        if args.sccamus:
            theirs = measured([args.sccamus, "-c", SCCAMUS, folder / "query.h5ad", columns])
            ratios = f"{theirs[0] / ours[0]:.1f}x faster in {ours[1] / theirs[1]:.2f} of the memory"
            print(f"  sccamus {theirs[0]:.1f} s, {theirs[1]:.2f} GB: {ratios}", flush=True)


def side_by_side(query, reference, methods, **settings):
    """Each method's own seconds and accuracy, one after the other, with the same threads."""
    truth, seconds = query.obs["cell_type"].astype(str).to_numpy(), []
    for method in methods:
        result = camus.annotate(query, reference, "cell_type", methods=[method], strategies=[], **settings)
        seconds.append(result.ranking["seconds"].iloc[0])
        accuracy = np.mean(result.labels["best_guess"].to_numpy() == truth)
        print(f"{method}, {query.n_obs} cells: {seconds[-1]:.2f} s, accuracy {accuracy:.3f}", flush=True)
    if len(methods) == 2:
        print(f"  {seconds[1] / seconds[0]:.1f}x faster")


def seurat(args, folder):
    query, reference = resampled("blood_human_pbmc3k", 10_000), resampled("blood_human_zheng", 10_000)
    side_by_side(query, reference, ["seurat", "seurat-r"], jobs=args.jobs)


def came(args, folder):
    query, reference = (anndata.read_h5ad(DATA / "rna" / f"pancreas_{s}_baron.h5ad") for s in ("mouse", "human"))
    orthologs = DATA / "orthologs" / "human_mouse.tsv.gz"
    side_by_side(query, reference, ["came", "came-original"], orthologs=orthologs, jobs=args.jobs)


def rctd(args, folder):
    """300 genes and 15 types: cortex cells, thinned as the query."""
    source = anndata.read_h5ad(DATA / "spatial" / "starmap_visual" / "rna.h5ad")[:, :300]
    largest = source.obs["author_label"].value_counts().index[:15]
    source = source[source.obs["author_label"].isin(largest)].copy()
    source.obs["cell_type"], rng = source.obs["author_label"].astype(str), np.random.default_rng(0)
    for n_cells in args.cells or (10_000, 30_000, 100_000):
        rows = rng.integers(source.n_obs, size=n_cells)
        query = anndata.AnnData(
            source.X[rows], obs={"cell_type": source.obs["cell_type"].to_numpy()[rows]}, var=source.var
        )
        query.X.data = rng.binomial(query.X.data.astype(np.int64), 0.8).astype(np.float32)
        side_by_side(query, source, ["rctd"], modality="spatial", jobs=args.jobs)


if __name__ == "__main__":
    benchmarks = {function.__name__: function for function in (rank, seurat, came, rctd)}
    parser = arguments(__doc__)
    parser.add_argument("what", choices=benchmarks)
    parser.add_argument("--cells", type=int, nargs="+")
    parser.add_argument("--sccamus", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmarks[args.what](args, Path(folder))
