"""Chromatin queries from end to end, and the methods of the fast panel."""

from dataclasses import replace

import anndata
import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

import camus
from camus.compute import inverse_frequencies, leading_singular, log_tfidf, lsi, unit_rows
from camus.data import Cells, Embedding
from camus.evaluate.changes import Change, changed
from camus.evaluate.metrics import annotation_quality
from camus.plugin import EmbeddingOptions
from camus.plugin.registry import registry
from camus.run.forms import Form, run_annotator
from camus.testing import easy_chromatin_task, easy_task, run_on
from camus_plugins.annotators.bindsc import aligned
from camus_plugins.blocks.cca import canonical_vectors
from camus_plugins.catalogue.framework import SNAPATAC
from camus_plugins.catalogue.options import BindScOptions
from helpers import DATA, SNARE, accuracy, by_candidate, needs, needs_data, run_cli, saved, snare, truth_of

QUERY, REFERENCE, SETTINGS = snare()


def altered(path, key="cell_type", **change):
    return changed(anndata.read_h5ad(path), Change(**change), key, np.random.default_rng(5))


@pytest.fixture(scope="module")
def default_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("atac")
    flags = "--modality", "atac", "--label-key", "cell_type", "--genes", SETTINGS["genes"]
    assert run_cli("annotate", QUERY, "--ref", REFERENCE, *flags, "--out", out).exit_code == 0
    return camus.Result.load(out)


@needs_data
def test_the_default_run_beats_glue(default_run):
    quality = annotation_quality(truth_of(QUERY), default_run.labels["best_guess"].to_numpy())
    assert quality["accuracy"] > 0.71
    assert quality["balanced_accuracy"] > 0.42
    assert by_candidate(default_run, "status")["rna:bridge"].startswith("skipped: needs a bridge, from --bridge-rna")


@needs_data
@pytest.mark.parametrize(("method", "floor"), [("seurat", 0.56), ("bindsc", 0.58)])
def test_the_published_methods_of_the_panel(default_run, method, floor):
    assert accuracy(default_run.candidates[f"rna:{method}"], QUERY) > floor


@needs_data
@needs("seurat-r")
def test_our_seurat_agrees_with_the_authors():
    query, reference = altered(QUERY, cells=1200), altered(REFERENCE, cells=1200)
    result = camus.annotate(query, {"r": reference}, methods="seurat,seurat-r", strategies=[], **SETTINGS)
    assert np.mean(result.candidates["r:seurat"] == result.candidates["r:seurat-r"]) > 0.85


@needs_data
def test_a_bridge_helps():
    result = camus.annotate(QUERY, REFERENCE, **snare(bridge=True)[2])
    assert accuracy(result.labels["best_guess"], QUERY) > 0.74
    assert accuracy(result.candidates["rna:bridge"], QUERY) > 0.48


@needs_data
@pytest.mark.parametrize("damage", [{"reads": 0.1}, {"shuffle": True}])
def test_a_bad_bridge_loses_to_the_methods_without_one(tmp_path, default_run, damage):
    peaks = saved(altered(SNARE / "bridge_peaks.h5ad", None, **damage), tmp_path / "bridge.h5ad")
    result = camus.annotate(QUERY, REFERENCE, **snare(bridge=True)[2] | {"bridge_atac": peaks})
    assert by_candidate(result).idxmin() == "rna:bridge"
    assert accuracy(result.labels["best_guess"], QUERY) > accuracy(default_run.labels["best_guess"], QUERY) - 0.015
    assert any("the bridge was not used" in warning for warning in result.warnings) == ("shuffle" in damage)


@needs_data
@pytest.mark.parametrize(
    ("in_query", "in_reference", "floor"),
    [
        ({"drop_types": "Excitatory L2/3"}, {}, 0.6),
        ({"skew": 1.3}, {"skew": 1}, 0.6),
        ({}, {"drop_types": "Excitatory L6"}, 0.6),
    ],
)
def test_peak_match_survives_other_proportions_and_missing_types(in_query, in_reference, floor):
    query = altered(QUERY, **in_query)
    result = camus.annotate(query, altered(REFERENCE, **in_reference), methods="peak-match", **SETTINGS)
    assert accuracy(result.labels["best_guess"], query) > floor


@needs_data
@pytest.mark.parametrize(
    ("query", "inputs", "floor"),
    [
        (QUERY, {"activity": SNARE / "activity.h5ad"}, 0.66),
        (SNARE / "activity.h5ad", {"activity": SNARE / "activity.h5ad"}, 0.6),
        (QUERY, snare(bridge=True)[2], 0.66),
    ],
    ids=["peaks and activity", "activity alone", "a bridge alone"],
)
def test_without_the_positions_of_genes(query, inputs, floor):
    result = camus.annotate(query, REFERENCE, **SETTINGS | inputs | {"genes": None})
    assert accuracy(result.labels["best_guess"], QUERY) > floor


@needs_data
def test_peaks_alone_are_refused_with_what_they_need():
    with pytest.raises(camus.InputError, match="from --genes or --activity"):
        camus.annotate(QUERY, REFERENCE, **SETTINGS | {"genes": None})


@needs_data
@pytest.mark.skipif(SNAPATAC.missing() is not None, reason=str(SNAPATAC.missing()))
def test_both_preclusterers_agree_and_rank_needs_no_genes():
    ours, theirs = (
        camus.rank(QUERY, "cell_type", modality="atac", preclusterer=name) for name in ("spectral", "snapatac")
    )
    assert camus.score(ours.labels["precluster"], theirs.labels["precluster"]) > 0.6
    assert by_candidate(ours, "camus_score")["cell_type"] > by_candidate(theirs, "camus_score")["cell_type"] - 0.02


@needs_data
def test_baselines_compete_only_if_named():
    query = altered(DATA / "atac" / "snare_cortex" / "peaks.h5ad", cells=500)
    named = camus.annotate(query, {"r": REFERENCE}, methods="knn,random", **SETTINGS)
    assert set(named.ranking["status"]) <= {"ok", "constant: it gives every cell the same label"}
    assert 0.15 < accuracy(named.candidates["r:random"], query) < 0.32  # the sum of the squared shares is 0.24


def test_random_draws_in_the_proportions_of_the_reference():
    task, _ = easy_task()
    prediction = run_on(registry().annotators["random"], task)
    assert np.allclose(prediction.probabilities, np.bincount(task.labels) / len(task.labels))
    assert len(np.unique(prediction.labels)) >= 5


def test_peak_match_meets_the_contract_on_chromatin_and_does_not_binarise():
    (task, truth), method = easy_chromatin_task(), registry().annotators["peak-match"]
    # Every peak is open in every cell, so only the counts tell the types apart.
    saturated = Cells(csr_array(task.query.peaks.x.toarray() + 1))
    prediction = run_on(method, replace(task, query=replace(task.query, peaks=saturated), bridge=None))
    assert np.mean(prediction.labels[:-1] == truth[:-1]) > 0.9


@pytest.mark.parametrize("k", [1, 10, 30])
def test_k_reference_cells_vote_on_an_embedding(k):
    task, _ = easy_task()
    places = Embedding(np.arange(len(task.reference))[:, None], np.zeros((len(task.query), 1)))
    prediction = run_annotator(lambda task, options: places, Form("joint"), task, EmbeddingOptions(k=k))
    assert np.allclose(prediction.probabilities[0], np.bincount(task.labels[:k], minlength=task.n_types) / k)


def test_tfidf_and_lsi_follow_their_definitions():
    x = easy_chromatin_task()[0].query.peaks.x[:-1]
    dense = x.toarray()[:, x.sum(axis=0) > 0]
    expected = np.log1p(1e4 * dense / dense.sum(axis=1, keepdims=True) * len(dense) / dense.sum(axis=0))
    assert np.allclose(log_tfidf(x, inverse_frequencies(x)).toarray()[:, x.sum(axis=0) > 0], expected, atol=1e-4)
    left = np.linalg.svd(expected, full_matrices=False)[0]
    assert abs(np.corrcoef(lsi(Cells(x))[:, 1], left[:, 1])[0, 1]) > 0.999


def test_the_randomised_svd_of_a_product():
    x, mixing = easy_task()[0].query.x, random_array((50, 301), density=0.1, rng=0, dtype=np.float32).tocsr()
    expected = np.linalg.svd((mixing @ x).toarray(), compute_uv=False)[:4]
    assert leading_singular(x, 4, mixing=mixing)[1] == pytest.approx(expected, rel=1e-3)


def test_cca_equals_the_svd_of_the_cells_by_cells_product():
    task, _ = easy_task()
    sides = [cells.x[:300].log1p() for cells in (task.reference, task.query)]
    first, second = (
        unit_rows((x - x.mean(0)) / (x.std(0, ddof=1) + 1e-9), centre=True) for x in (s.toarray() for s in sides)
    )
    left, _, right = np.linalg.svd(np.minimum(first, 10) @ np.minimum(second, 10).T)
    ours = canonical_vectors(*sides, 4)
    for found, expected in zip(ours, (left[:, :4], right[:4].T), strict=True):
        assert np.abs(np.diag(found.T @ expected)) == pytest.approx(1, abs=0.01)


def test_a_step_of_bindsc_equals_its_dense_form():
    reference, activity, peaks = (np.random.default_rng(n).normal(size=(n, 8)) for n in (40, 50, 50))
    left, right = aligned(reference, activity, peaks, BindScOptions(dimensions=3, iterations=1))
    u, _, v = np.linalg.svd(reference @ activity.T)
    assert np.allclose(left @ right.T, u[:, :3] @ v[:3], atol=1e-4)
