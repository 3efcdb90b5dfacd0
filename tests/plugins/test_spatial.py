import anndata
import numpy as np
import pytest
from scipy.sparse import csr_array

import camus
from camus.data import Cells
from camus.testing import simulate
from camus_plugins.blocks.space import spatial_neighbours
from helpers import accuracy, needs_data, rna, spatial, truth_of


def test_overlap_is_judged_as_a_share_of_the_panel():
    query, reference = simulate(seed=1, n_genes=3000)[:, :40].copy(), simulate(seed=2, n_genes=3000)
    assert accuracy(camus.annotate(query, reference, "cell_type", modality="spatial").labels["label"], query) > 0.85
    with pytest.raises(camus.InputError, match="--modality spatial"):
        camus.annotate(query, reference, "cell_type")
    query.var_names = [*query.var_names[:5], *("probe" + query.var_names[5:])]
    with pytest.raises(camus.InputError, match="only 5 genes"):
        camus.annotate(query, reference, "cell_type", modality="spatial")


def test_cells_with_few_counts_are_labelled(query, reference):
    query.X.data = np.random.default_rng(0).binomial(query.X.data.astype(int), 0.04).astype(np.float32)
    result = camus.annotate(query, reference, "cell_type", modality="spatial")
    assert (result.candidates != "unknown").all(axis=None)
    assert accuracy(result.labels["label"], query) > 0.85


def test_types_that_the_panel_cannot_separate_are_reported(query, reference):
    types = truth_of(reference)
    reference.obs["cell_type"] = np.where((types == "B cell") & (np.arange(300) % 2 == 0), "twin", types)
    result = camus.annotate(query, {"r": reference}, "cell_type", modality="spatial", methods="scibet")
    pairs = {(row["type"], row["taken_for"]) for row in result.run["references"]["r"]["inseparable_types"]}
    assert pairs == {("B cell", "twin"), ("twin", "B cell")}
    assert any("cannot separate" in warning for warning in result.warnings)


def test_neighbours_stay_within_a_section():
    sections = np.append(np.arange(40) % 2, 2)
    cells = Cells(csr_array((41, 1)), batch=sections, coordinates=np.random.default_rng(0).random((41, 2)))
    cell, other = spatial_neighbours(cells, 5).nonzero()
    assert len(cell) == 200
    assert (sections[cell] == sections[other]).all()
    assert (cell != other).all()


def test_broken_coordinates_are_refused(query, reference):
    query.obsm["spatial"] = np.full((300, 2), np.nan)
    with pytest.raises(camus.InputError, match="two or three finite numbers"):
        camus.annotate(query, reference, "cell_type", modality="spatial")


@needs_data
def test_space_helps_in_layered_cortex_and_shuffled_coordinates_do_no_harm():
    query, reference = spatial("starmap_visual")
    query = anndata.read_h5ad(query)

    def run():
        result = camus.annotate(query, reference, "cell_type", modality="spatial", methods="profile-match")
        return accuracy(result.labels["best_guess"], query)

    with_space = run()
    query.obsm["spatial"] = np.random.default_rng(0).permutation(query.obsm["spatial"])
    shuffled = run()
    del query.obsm["spatial"]
    without = run()
    assert with_space > without + 0.02
    assert shuffled > without - 0.01


@needs_data
@pytest.mark.parametrize("kept", [["t cell"], ["monocyte"], ["b cell", "nk cell"]])
def test_a_query_of_nearly_one_type_is_not_spread_over_the_reference(kept):
    query = anndata.read_h5ad(rna("blood_human_pbmc3k"))
    query = query[np.isin(truth_of(query), kept) | (np.arange(query.n_obs) % 100 == 0)].copy()
    result = camus.annotate(query, rna("blood_human_zanini"), "cell_type")
    assert accuracy(result.labels["best_guess"], query) > 0.9
