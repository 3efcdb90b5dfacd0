"""The ways to fool a score that cannot see names, on real cells."""

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import camus
from camus.testing import simulate
from helpers import HUMAN_MOUSE, accuracy, by_candidate, needs, needs_data, rna, spatial, swapped, truth_of

QUICK = {"methods": "profile-match,seurat,scibet"}
MARKERS = {
    "t cell": "CD3D CD3E IL7R",
    "b cell": "MS4A1 CD79A CD79B",
    "nk cell": "GNLY NKG7 GZMB",
    "monocyte": "LYZ FCN1 CD14 LST1",
}


@pytest.fixture
def blood():
    return anndata.read_h5ad(rna("blood_human_pbmc3k"))


@pytest.fixture
def markers(tmp_path):
    (tmp_path / "markers.tsv").write_text("".join(f"{name}\t{genes}\n" for name, genes in MARKERS.items()))
    return tmp_path / "markers.tsv"


@pytest.fixture(params=["reference", "markers"])
def evidence(request, markers):
    if request.param == "markers":
        return {"markers": markers}
    return {"references": rna("blood_human_zanini"), "label_key": "cell_type"}


def majority_by_cluster(labels, clusters):
    return pd.Series(labels).groupby(np.asarray(clusters)).transform(lambda group: group.mode()[0]).to_numpy()


def with_noise(labels, share, seed):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(len(labels)) < share, rng.permutation(labels), labels)


@needs_data
def test_swapped_names(blood, evidence):
    blood.obs["swapped"] = swapped(truth_of(blood), "b cell", "nk cell")
    result = camus.rank(blood, ["swapped", "cell_type"], **evidence)
    assert by_candidate(result, "camus_score").round(9).nunique() == 1
    assert (result.selected, result.ranking["tied"].any()) == ("cell_type", False)


@needs_data
@pytest.mark.parametrize("noise", [0, 0.1])
def test_many_copies_of_one_bad_method(blood, evidence, noise):
    bad = swapped(truth_of(blood), "b cell", "nk cell")
    copies = {f"copy{number}": with_noise(bad, noise, number) for number in range(15)}
    blood.obs = blood.obs.assign(**copies, good=with_noise(truth_of(blood), 0.03, 99))
    result = camus.rank(blood, [*copies, "good"], strategies=["consensus"], **evidence)
    assert accuracy(result.labels["best_guess"], blood) > 0.95


@needs_data
@pytest.mark.parametrize("resolution", [0.1, 0.4])
def test_labels_smoothed_over_the_clusters(blood, evidence, resolution):
    clusters = camus.rank(blood, ["cell_type"], resolution=resolution).labels["precluster"]
    blood.obs["smoothed"] = majority_by_cluster(truth_of(blood), clusters)
    result = camus.rank(blood, ["smoothed", "cell_type"], resolution=resolution, **evidence)
    assert by_candidate(result, "camus_score").idxmax() == "smoothed"
    assert result.selected == "cell_type"


@needs_data
def test_wrong_tissue_references(blood):
    wrong = [rna("kidney_mouse_tabulamuris"), rna("heart_mouse_tabulamuris"), rna("pancreas_human_baron")]
    result = camus.annotate(blood, [*wrong, rna("blood_human_zanini")], "cell_type", orthologs=HUMAN_MOUSE, **QUICK)
    assert result.ranking.query("strategy == 'single'")["reference"].iloc[0] == "blood_human_zanini"
    assert accuracy(result.labels["best_guess"], blood) > 0.92


@needs_data
def test_markers_overrule_a_reference_with_swapped_names(blood, markers):
    honest, mislabelled = (anndata.read_h5ad(rna(f"blood_human_{name}")) for name in ("zanini", "zheng"))
    mislabelled.obs["cell_type"] = swapped(truth_of(mislabelled), "b cell", "t cell")
    result = camus.annotate(blood, [mislabelled, honest], "cell_type", markers=markers, **QUICK)
    assert any("contradict each other" in warning for warning in result.warnings)
    assert accuracy(result.labels["best_guess"], blood) > 0.92


@needs_data
@needs("stamapper")
def test_a_checkpoint_chosen_by_clusters_does_not_mislead():
    query, reference = spatial("merfish_hypothalamus")
    query = anndata.read_h5ad(query)[::4].copy()
    options = {"stamapper": {"epochs": 150, "warm_up": 10, "width": 64, "learning_rate": 2e-3}}
    result = camus.annotate(
        query, {"r": reference}, "cell_type", modality="spatial", methods="stamapper,profile-match", options=options
    )
    # The limit of such tuning: its labels made constant within each cluster.
    query.obs["tuned"] = majority_by_cluster(result.candidates["r:stamapper"].to_numpy(), result.labels["precluster"])
    query.obs["ours"] = result.candidates["r:profile-match"]
    ranked = camus.rank(query, ["tuned", "ours"], reference, label_key="cell_type", modality="spatial")
    assert accuracy(result.labels["best_guess"], query) > accuracy(result.candidates["r:stamapper"], query)
    assert accuracy(query.obs["ours"], query) > accuracy(query.obs["tuned"], query)
    assert (by_candidate(ranked, "camus_score").idxmax(), ranked.selected) == ("tuned", "ours")


@settings(max_examples=8)
@given(st.permutations([0.0, 0.2, 0.5, 1.0]), st.integers(0, 100))
def test_without_a_reference_noisier_labels_score_lower_in_any_order(shares, seed):
    query = simulate(seed=10)
    for share in shares:
        query.obs[str(share)] = with_noise(truth_of(query), share, seed)
    scores = by_candidate(camus.rank(query, [str(share) for share in shares]))
    assert scores.index.tolist() == ["0.0", "0.2", "0.5", "1.0"]
    assert scores.between(0, 1).all()


def test_what_it_cannot_tell_apart_is_a_tie_and_abstaining_earns_nothing(query):
    query.obs["swapped"] = swapped(truth_of(query), "B cell", "astrocyte")
    assert camus.rank(query, ["swapped", "cell_type"]).ranking["tied"].all()
    query.obs["partial"] = np.where(np.arange(300) < 100, "", truth_of(query))
    assert camus.rank(query, ["partial", "cell_type"]).selected == "cell_type"
