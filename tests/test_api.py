import json

import anndata
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_mutual_info_score

import camus
from camus.config import load_config
from camus.plan import make_plan
from camus.plugin.registry import registry
from camus.testing import simulate
from helpers import HUMAN_MOUSE, accuracy, by_candidate, needs_data, rna, saved, truth_of

QUICK = {"methods": "profile-match,scibet"}


@needs_data
def test_mouse_pancreas_from_two_human_references():
    query, references = rna("pancreas_mouse_baron"), [rna("pancreas_human_baron"), rna("pancreas_human_enge")]
    result = camus.annotate(query, references, label_key="cell_type", orthologs=[HUMAN_MOUSE])
    assert accuracy(result.labels["best_guess"], query) > 0.96
    assert set(result.ranking["strategy"]) == {"single", "ensemble", "multi-ref", "consensus"}
    for name, score in by_candidate(result, "camus_score").items():
        assert score == pytest.approx(adjusted_mutual_info_score(result.candidates[name], result.labels["precluster"]))
    right = result.labels["best_guess"].to_numpy() == truth_of(query)
    assert result.labels["confidence"][right].mean() > result.labels["confidence"][~right].mean() + 0.1


def test_inputs_are_unchanged_and_query_labels_have_no_effect(query, reference):
    before = [adata.copy() for adata in (query, reference)]
    result = camus.annotate(query, reference, "cell_type", **QUICK)
    for adata, copy in zip((query, reference), before, strict=True):
        assert (adata.X != copy.X).nnz == 0
        assert adata.obs.equals(copy.obs)
        assert adata.var.equals(copy.var)
        assert not (adata.uns or adata.obsm)
    query.obs["cell_type"] = "wrong"
    assert camus.annotate(query, reference, "cell_type", jobs=1, **QUICK).labels.equals(result.labels)


def test_every_cell_gets_a_row_and_an_empty_one_is_unknown(query, reference):
    x = query.X.toarray()
    x[5] = 0
    query.X = x
    labels = camus.annotate(query, reference, "cell_type").labels
    assert labels["cell"].tolist() == query.obs_names.tolist()
    assert labels.iloc[5][["label", "confidence", "status"]].tolist() == ["unknown", 0, "low-count"]
    assert (labels["status"] == "ok").sum() == 299


def test_an_unusable_reference_costs_only_its_own_candidates(query, reference):
    alien, unlabelled = simulate(seed=12), simulate(seed=13)
    alien.var_names = "other" + alien.var_names
    del unlabelled.obs["cell_type"]
    result = camus.annotate(query, {"alien": alien, "good": reference, "bare": unlabelled}, "cell_type", **QUICK)
    status = by_candidate(result, "status")
    assert "only 0 genes are shared" in status["alien:scibet"]
    assert "no column 'cell_type'" in status["bare:scibet"]
    assert status.tolist()[:3] == ["ok"] * 3
    assert accuracy(result.labels["label"], query) > 0.95


def test_references_with_one_stem_are_told_apart(query, reference, tmp_path):
    (tmp_path / "sub").mkdir()
    paths = [saved(reference, tmp_path / "ref.h5ad"), saved(simulate(seed=12), tmp_path / "sub" / "ref.h5ad")]
    paths.append(saved(simulate(seed=13), tmp_path / "multi-ref.h5ad"))
    result = camus.annotate(query, [*paths, paths[0]], "cell_type", methods="scibet")
    assert list(result.run["references"]) == ["ref", "ref_2", "multi-ref_3"]


def test_the_paper_procedure_has_none_of_our_additions():
    config = make_plan(load_config(paper=True), annotate=True).config
    assert (config.score, config.preclusterer, config.harmonise) == ("camus", "scanpy", False)
    assert config.strategies == ("ensemble", "multi-ref")
    assert [name.split("-")[0] for name in config.methods] == ["came", "seurat", "scibet", "scmap", "singlecellnet"]
    assert ("seurat-r" in config.methods) == (registry().annotators["seurat-r"].unavailable() is None)


def test_a_stand_in_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("CAMUS_ENVS", str(tmp_path))
    plan = make_plan(load_config(paper=True), annotate=True)
    assert plan.config.methods[0] == "came"
    assert "came stands in for came-original" in plan.warnings[0]


@pytest.mark.parametrize("modality", ["rna", "spatial"])
def test_the_fast_panel_needs_only_the_base_install(modality):
    assert not any(method.requires for method in make_plan(load_config(modality=modality), annotate=True).methods)


def test_the_resolution_search_aims_at_the_number_of_labels(query):
    query.obs["many"] = [f"type {number % 12}" for number in range(300)]
    fixed, searched = (camus.rank(query, ["many"], resolution=value).labels["precluster"] for value in (None, "search"))
    assert fixed.nunique() == 5
    assert abs(searched.nunique() - 12) <= 2


def test_rank_takes_scaled_values_and_ranks_only_the_columns(query):
    x = query.X.log1p().toarray()
    query.X = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-9)
    query.obs["cell"], query.obs["flat"], query.obs["blank"] = np.roll(truth_of(query), 1), "one", None
    result = camus.rank(query, ["blank", "flat", "cell", "cell_type"])
    assert result.ranking["candidate"].tolist() == ["cell_type", "column:cell", "flat", "blank"]
    assert accuracy(result.labels["label"], query) == 1


def test_awkward_text_survives_saving_loading_and_h5ad(query, reference, tmp_path):
    names = ["=1+1", 'a,"b"\nc', "L2/3 IT", "007", "'@home"]
    reference.obs["cell_type"] = np.array(names, dtype=object)[pd.factorize(reference.obs["cell_type"])[0]]
    query.obs_names = ["NA", "-1", "=cmd", "001", *query.obs_names[4:]]
    result = camus.annotate(query, reference, "cell_type", out=tmp_path / "out", **QUICK)
    assert set(result.labels["label"]) == set(names)
    assert not pd.read_csv(tmp_path / "out" / "labels.csv", dtype=str)["label"].str.startswith("=").any()
    loaded = camus.Result.load(tmp_path / "out")
    for table in ("labels", "ranking", "candidates", "label_map"):
        pd.testing.assert_frame_equal(getattr(loaded, table), getattr(result, table))
    assert loaded.run == result.run

    reordered = query[::-1].copy()
    loaded.add_to(reordered)
    stored = anndata.read_h5ad(saved(reordered, tmp_path / "q.h5ad")).obs
    assert stored["camus_label"].tolist()[::-1] == result.labels["label"].tolist()
    with pytest.raises(camus.InputError, match="already has"):
        loaded.add_to(reordered)
    with pytest.raises(camus.InputError, match="not the cells"):
        loaded.add_to(reference)


def test_the_recorded_config_repeats_the_run(query, reference):
    result = camus.annotate(query, reference, "cell_type", seed=3, options={"scibet": {"genes": 50}}, **QUICK)
    again = camus.annotate(query, reference, config=camus.Config(**result.run["config"]))
    assert again.labels.equals(result.labels)
    assert again.run["seeds"] == result.run["seeds"]


def test_a_result_of_a_later_format_is_refused(query, tmp_path):
    run = camus.rank(query, ["cell_type"], out=tmp_path).run
    (tmp_path / "run.json").write_text(json.dumps(run | {"format_version": 99}))
    with pytest.raises(camus.InputError, match="newer CAMUS"):
        camus.Result.load(tmp_path)


def test_the_paper_procedure_ranks_by_the_papers_score_and_keeps_abstentions(query, reference):
    result = camus.annotate(query, [reference, simulate(seed=12)], "cell_type", paper=True, methods="seurat,scmap")
    usable = result.ranking.query("status == 'ok'")
    assert usable["score"].equals(usable["camus_score"])
    assert usable["score"].is_monotonic_decreasing
    assert set(result.ranking["strategy"]) == {"single", "ensemble", "multi-ref"}
    assert result.labels["best_guess"].equals(result.candidates[result.selected])
    assert by_candidate(result, "coverage")["reference1:scmap"] < 1


def test_the_smallest_query_is_labelled_with_confidence(query, reference):
    labels = camus.annotate(query[:10], reference, "cell_type", **QUICK).labels
    assert accuracy(labels["label"], query[:10]) == 1
    assert labels["confidence"].median() > 0.6


def test_a_query_with_nothing_to_use_is_refused(query):
    query.obs["blank"] = None
    with pytest.raises(camus.InputError, match="every label in blank is blank"):
        camus.rank(query, ["blank"])
    with pytest.raises(camus.InputError, match="not a ndarray"):
        camus.rank(query.X.toarray(), ["blank"])
