"""What a run says about itself, on real cells."""

import anndata
import numpy as np
import pytest
from scipy.sparse import vstack

import camus
from camus.estimate.validate import auroc, calibration_error
from camus.testing import simulate
from helpers import DATA, HUMAN_MOUSE, accuracy, needs_data, rna, run_cli, saved, snare, spatial, truth_of

QUICK = {"methods": "profile-match,seurat,scibet", "label_key": "cell_type", "orthologs": HUMAN_MOUSE}
CYCLE = "MKI67 TOP2A STMN1 TUBB TUBA1B HMGB2 PCNA TYMS UBE2C BIRC5 RRM2 CENPF NUSAP1 H2AFZ"
INTERFERON = "ISG15 IFI6 MX1 IFIT1 IFIT3 OAS1 IFI44L RSAD2 ISG20 IRF7 LY6E IFITM3 STAT1 XAF1"


def without(name, cell_type):
    reference = anndata.read_h5ad(rna(name))
    return reference[reference.obs["cell_type"] != cell_type].copy()


@pytest.fixture(scope="module")
def pancreas():
    return camus.annotate(rna("pancreas_mouse_baron"), rna("pancreas_human_baron"), **QUICK)


@pytest.fixture
def blood():
    return anndata.read_h5ad(rna("blood_human_pbmc3k"))


@needs_data
def test_every_candidate_has_an_estimate_near_its_accuracy(pancreas):
    ranking = pancreas.ranking
    true = np.array([accuracy(pancreas.candidates[name], rna("pancreas_mouse_baron")) for name in ranking["candidate"]])
    assert np.median(np.abs(ranking["estimated_accuracy"] - true)) < 0.065
    assert ((ranking["estimate_low"] <= true) & (true <= ranking["estimate_high"])).all()
    assert pancreas.verdict["estimate_validated"]


@needs_data
def test_confidence_is_the_chance_of_being_right(pancreas):
    labels = pancreas.labels
    right = labels["best_guess"].to_numpy() == truth_of(rna("pancreas_mouse_baron"))
    assert calibration_error(labels["confidence"].to_numpy(), right) < 0.075
    assert auroc(labels["confidence"].to_numpy(), right) > 0.85
    assert labels["confidence"].mean() == pytest.approx(pancreas.ranking["estimated_accuracy"].iloc[0], abs=0.02)


@needs_data
def test_known_types_are_kept_at_every_depth_and_in_every_sizeable_type(pancreas):
    query = anndata.read_h5ad(rna("pancreas_mouse_baron"))
    cells = pancreas.labels.assign(depth=np.asarray(query.X.sum(axis=1)).ravel())
    cells = cells[cells["best_guess"].to_numpy() == truth_of(query)].assign(lost=lambda c: c["label"] == "unknown")
    quartiles = np.searchsorted(cells["depth"].quantile([0.25, 0.5, 0.75]), cells["depth"])
    assert cells.groupby(quartiles)["lost"].mean().max() < 0.08
    assert cells.groupby("best_guess")["lost"].agg(["mean", "size"]).query("size >= 50")["mean"].max() < 0.15


@needs_data
@pytest.mark.parametrize("removed", ["delta cell", "ductal cell"])
def test_a_type_that_the_reference_lacks_becomes_unknown(removed):
    query = rna("pancreas_mouse_baron")
    result = camus.annotate(query, without("pancreas_human_baron", removed), **QUICK)
    labels, novel = result.labels, truth_of(query) == removed
    unknown = labels["label"].to_numpy() == "unknown"
    assert auroc(labels["novelty"].to_numpy(), novel) > 0.9
    assert unknown[novel].mean() > 0.7
    assert unknown[labels["best_guess"].to_numpy() == truth_of(query)].mean() < 0.05
    assert set(labels["status"][unknown]) == {"novel"}
    assert "unknown" not in set(labels["best_guess"])
    assert result.verdict["outcome"] == "review"
    assert labels["best_guess"][novel].mode()[0] in result.verdict["review"]


@needs_data
@pytest.mark.parametrize("programme", [CYCLE, INTERFERON], ids=["cycling", "stimulated"])
def test_cells_in_another_state_are_not_novel(blood, programme):
    rng, x = np.random.default_rng(0), blood.X.tolil()
    changed = (truth_of(blood) == "t cell") & (rng.random(blood.n_obs) < 0.25)
    block = np.ix_(np.flatnonzero(changed), np.flatnonzero(blood.var_names.isin(programme.split())))
    x[block] = x[block].toarray() + rng.poisson(8, x[block].shape)
    blood.X = x.tocsr()
    labels = camus.annotate(blood, [rna("blood_human_zanini"), rna("blood_human_zheng")], **QUICK).labels
    assert np.mean(labels["label"][changed] == "t cell") > 0.88


@needs_data
def test_doublets_and_sparse_cells_are_told_from_novel_ones(blood):
    rng, truth = np.random.default_rng(0), truth_of(blood)
    first, second, thin = (blood.X[np.flatnonzero(truth == name)[:40]] for name in ("b cell", "monocyte", "t cell"))
    thin.data = rng.binomial(thin.data.astype(int), 0.04).astype(np.float32)
    query = anndata.AnnData(vstack([blood.X, first + second, thin], format="csr"), var=blood.var)
    labels = camus.annotate(query, rna("blood_human_zanini"), **QUICK).labels
    singles, doublets, sparse = np.split(labels["status"].to_numpy(), [blood.n_obs, blood.n_obs + 40])
    assert np.mean(doublets == "mixed") > 0.4
    assert np.mean(sparse == "low-count") > 0.9
    assert np.mean(np.isin(singles, ["mixed", "low-count"])) < 0.03


@needs_data
@pytest.mark.parametrize("query", ["blood_human_pbmc3k", "blood_human_zheng"])
def test_a_kidney_reference_for_blood_is_not_accepted(query):
    """The kidney has leukocytes, so every cell finds a relative."""
    result = camus.annotate(rna(query), rna("kidney_mouse_tabulamuris"), "cell_type", orthologs=HUMAN_MOUSE)
    assert result.verdict["outcome"] != "accept"


@needs_data
def test_a_good_reference_is_accepted():
    result = camus.annotate(rna("pancreas_human_enge"), rna("pancreas_human_baron"), **QUICK)
    assert result.verdict["outcome"] == "accept"


@needs_data
@pytest.mark.parametrize("reference", ["pancreas_human_xin", "brain_human_darmanis"])
def test_an_unrelated_tissue_gives_no_confident_labels(blood, reference):
    result = camus.annotate(blood, rna(reference), **QUICK)
    wrong = result.labels["best_guess"].to_numpy() != truth_of(blood)
    assert result.verdict["outcome"] == "no reference fits"
    assert np.mean(result.labels["confidence"][wrong] > 0.8) < 0.05
    assert np.mean(result.labels["label"][wrong] == "unknown") > 0.7


@needs_data
def test_chromatin_too_sparse_to_annotate_says_so():
    task, settings = DATA / "atac" / "scicar_kidney", snare()[2]
    result = camus.annotate(task / "peaks.h5ad", task / "rna.h5ad", **settings)
    assert (result.verdict["outcome"], result.verdict["estimate_validated"]) == ("no reference fits", False)
    assert "not validated" in result.verdict["message"]
    assert result.labels["confidence"].mean() < 0.4


@needs_data
def test_in_spatial_data_novel_cells_are_flagged_and_keep_their_label():
    query, reference = spatial("osmfish_cortex")
    labels = camus.annotate(query, reference, "cell_type", modality="spatial", methods="profile-match").labels
    novel = labels[labels["status"] == "novel"]
    assert len(novel) > 200
    assert novel["label"].equals(novel["best_guess"])


def test_rejection_can_be_turned_off_and_the_paper_has_none(query, reference):
    reference = reference[reference.obs["cell_type"] != "B cell"].copy()
    runs = [{}, {"reject": False}, {"novelty_threshold": 1}, {"paper": True, "preclusterer": "leiden"}]
    labels = [camus.annotate(query, reference, "cell_type", methods="seurat", **own).labels for own in runs]
    novel = truth_of(query) == "B cell"
    assert [round(np.mean(own["label"][novel] == "unknown")) for own in labels] == [1, 0, 0, 0]
    assert [round(np.mean(own["status"][novel] == "novel")) for own in labels] == [1, 1, 0, 1]
    assert labels[0]["entropy"][novel].mean() > labels[0]["entropy"][~novel].mean()
    assert labels[0]["enrichment"].between(0.25, 1).all()


def test_the_command_ends_with_the_verdict(query, reference, tmp_path):
    files = saved(query, tmp_path / "q.h5ad"), "--ref", saved(reference, tmp_path / "r.h5ad")
    output = run_cli(
        "annotate", *files, "--label-key", "cell_type", "--methods", "seurat", "--out", tmp_path / "o"
    ).output
    assert output.splitlines()[-1].startswith("Verdict: Accept. Estimated accuracy 9")
    assert camus.Result.load(tmp_path / "o").verdict["outcome"] == "accept"


def test_rank_estimates_each_column_and_keeps_a_type_that_only_the_user_has(query, reference):
    rng = np.random.default_rng(0)
    query.obs["noisy"] = np.where(rng.random(300) < 0.5, rng.permutation(truth_of(query)), truth_of(query))
    blind = camus.rank(query, "cell_type,noisy")
    assert blind.ranking["estimated_accuracy"].tolist() == pytest.approx([0.9, 0.55], abs=0.15)
    assert (blind.verdict["outcome"], blind.labels["novelty"].isna().all()) == ("review", True)
    lacking = reference[reference.obs["cell_type"] != "B cell"].copy()
    assert accuracy(camus.rank(query, "cell_type", lacking, label_key="cell_type").labels["label"], query) > 0.97


def test_a_result_stored_without_a_verdict_still_opens(query, tmp_path):
    result = camus.rank(simulate(), "cell_type")
    del result.run["verdict"]
    result.labels = result.labels.drop(columns=["entropy", "enrichment"])
    result.save(tmp_path)
    assert camus.Result.load(tmp_path).verdict is None
