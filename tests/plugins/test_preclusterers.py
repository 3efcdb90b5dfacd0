import anndata
import numpy as np
import scanpy as sc
from scipy.sparse import csr_array

import camus
from camus.data import Cells
from camus_plugins.blocks.batches import without_batches
from camus_plugins.blocks.graphs import fuzzy_graph, leiden, leiden_neighbourhood
from camus_plugins.blocks.variable_genes import dispersed_genes
from helpers import needs_data, rna


def test_graph_weights_equal_scanpy():
    adata = anndata.AnnData(np.random.default_rng(0).normal(size=(400, 10)).astype(np.float32))
    sc.pp.neighbors(adata, n_neighbors=10, use_rep="X")
    assert abs(fuzzy_graph(adata.X, 10) - adata.obsp["connectivities"]).max() < 1e-3


def test_identical_cells_give_a_finite_graph():
    assert np.isfinite(fuzzy_graph(np.zeros((30, 3)), 10).data).all()


@needs_data
def test_variable_genes_equal_scanpy():
    adata = anndata.read_h5ad(rna("pancreas_mouse_baron"))
    ours = dispersed_genes(Cells(csr_array(adata.X, dtype=np.float32)), 3000)
    sc.pp.normalize_total(adata, target_sum=1e4)
    sc.pp.log1p(adata)
    assert (
        sc.pp.highly_variable_genes(adata, n_top_genes=3000, inplace=False)["highly_variable"].iloc[ours].mean() > 0.99
    )


@needs_data
def test_the_two_preclusterers_agree_as_scanpy_does_with_itself():
    def clusters(name, seed):
        return camus.rank(rna("pancreas_human_baron"), ["cell_type"], preclusterer=name, seed=seed).labels["precluster"]

    paper = clusters("scanpy", 0)
    assert camus.score(clusters("leiden", 0), paper) > camus.score(clusters("scanpy", 1), paper) - 0.05


def test_batches_are_removed_and_a_type_of_one_batch_stays_apart():
    rng = np.random.default_rng(0)
    types, batch = rng.integers(4, size=900), rng.integers(3, size=900)
    batch[types == 3] = 0
    points = rng.normal(size=(900, 20)) + rng.normal(0, 3, (4, 20))[types] + rng.normal(0, 1.2, (3, 20))[batch]
    before, after = (leiden(fuzzy_graph(x, 10), 0)(0.2) for x in (points, without_batches(points, batch)))
    assert camus.score(before, types) < 0.8
    assert camus.score(after, types) > 0.95
    assert without_batches(points, np.zeros(900, int)) is points


@needs_data
def test_a_cohorts_clusters_follow_types_and_not_studies():
    files = [rna(f"blood_human_{study}") for study in ("pbmc3k", "zanini")]
    labels = camus.rank(files, ["cell_type"]).labels
    assert camus.score(labels["precluster"], labels["sample"]) < 0.1
    assert camus.score(labels["precluster"], labels["best_guess"]) > 0.7


def test_rough_clusters_of_a_large_graph_are_nearly_the_exact_ones(monkeypatch):
    monkeypatch.setattr("camus_plugins.blocks.graphs.EXACT_CELLS", 1000)
    rng = np.random.default_rng(0)
    points = rng.normal(0, 2, (12, 10))[rng.integers(12, size=3000)] + rng.normal(size=(3000, 10))
    found = leiden_neighbourhood(fuzzy_graph(points, 10), 0)
    assert min(camus.score(found.rough(r), found.cluster(r)) for r in (0.2, 0.8)) > 0.95
