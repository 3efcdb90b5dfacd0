"""The example's protein modality, of which the core knows nothing."""

import anndata
import mudata
import numpy as np
import pytest

import camus
import camus_example.borrowed
import camus_example.protein
from camus.plugin.registry import registry
from camus.testing import simulate
from helpers import accuracy

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


@pytest.fixture(autouse=True)
def protein_plugin():
    for module in (camus_example, camus_example.borrowed, camus_example.protein):
        registry().register(module, module.__name__)
    yield
    registry.cache_clear()


def assays(seed):
    """The genes are of other cells, so only the proteins give the right labels."""
    genes, proteins = simulate(1100, seed=seed + 10), simulate(1100, seed=seed, n_genes=40)
    genes.obs = proteins.obs.copy()
    return genes, proteins


def in_one_matrix(seed):
    genes, proteins = assays(seed)
    proteins.var_names = "anti-" + proteins.var_names
    both = anndata.concat({"Gene Expression": genes, "Antibody Capture": proteins}, axis=1, label="feature_types")
    both.obs = proteins.obs
    return both


def in_a_mudata(seed):
    return mudata.MuData(dict(zip(("rna", "prot"), assays(seed), strict=True)))


def annotate(query, reference, **settings):
    return camus.annotate(query, reference, "cell_type", methods="log-ratios", jobs=1, **settings)


@pytest.mark.filterwarnings("ignore:var_names are not unique", "ignore:Cannot join columns")
@pytest.mark.parametrize(("stored", "settings"), [(in_one_matrix, {"cells_per_part": 1000}), (in_a_mudata, {})])
def test_proteins_are_read_from_both_sides(stored, settings):
    result = annotate(stored(1), stored(2), modality="protein", **settings)
    assert accuracy(result.labels["best_guess"], assays(1)[1]) > 0.95
    assert result.run["query"]["genes"] == result.run["references"]["reference1"]["genes"] == 40


def test_the_modality_is_inferred_only_where_there_are_no_genes():
    both = in_one_matrix(1)
    assert camus.inspect(both)["modality"] == "rna"
    assert camus.inspect(both)["used"]["genes"] == 300
    assert camus.inspect(both[:, 300:].copy())["modality"] == "protein"


def test_genes_never_pass_for_proteins_nor_proteins_for_genes(query):
    both = in_one_matrix(1)
    proteins = both[:, np.arange(300, 340)].copy()
    with pytest.raises(camus.InputError, match="query marks no feature as protein"):
        annotate(query, both, modality="protein")
    with pytest.raises(camus.InputError, match="reference1 marks no feature as protein"):
        annotate(proteins, query)
    with pytest.raises(camus.InputError, match="holds protein, not genes"):
        camus.annotate(proteins, both, "cell_type", modality="rna")
    with pytest.raises(camus.InputError, match="holds protein, but a reference must hold gene expression"):
        camus.annotate(query, proteins, "cell_type")


def test_a_panel_lends_its_modality_a_method():
    annotators, protein = registry().annotators, registry().modalities["protein"]
    assert protein.runs(annotators["centroids"])
    assert not protein.runs(annotators["seurat"])
