import re

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_mutual_info_score

import camus
from camus.config import Config, MatrixChoice
from camus.pipeline import Run
from camus.read.dataset import read_reference
from camus.read.matrix import Matrix
from camus.read.query import open_query, read_query
from camus.run.executor import Executor, Failure, finished
from camus.testing import simulate
from helpers import DATA, SNARE, accuracy, by_candidate, needs_data

QUICK = {"methods": "scibet,profile-match", "cells_per_part": 1000, "jobs": 1}


@pytest.fixture(scope="module")
def large():
    """Sorted by type, so that consecutive cells are no sample of it."""
    cells = simulate(2500, seed=10)
    return cells[np.argsort(cells.obs["cell_type"].to_numpy(), kind="stable")].copy()


@given(n_cells=st.integers(10, 20_000), size=st.integers(1000, 5000))
def test_parts_hold_each_cell_once_and_span_the_query(n_cells, size):
    config = Config(cells_per_part=size)
    with open_query(anndata.AnnData(np.ones((n_cells, 1))), config) as query:
        parts = [part.rows for part in query.parts("genes", config)] or [np.arange(n_cells)]
    assert np.array_equal(np.sort(np.concatenate(parts)), np.arange(n_cells))
    assert all(min(n_cells, size / 3) <= len(rows) <= size + 200 for rows in parts)
    assert all(rows[0] < 0.02 * n_cells and rows[-1] >= 0.98 * n_cells - 1 for rows in parts)


@pytest.mark.parametrize("layout", ["csr", "csc", "dense", "log", "zarr", "backed", "cohort"])
def test_a_part_is_the_same_cells_in_any_layout(large, layout, tmp_path, monkeypatch):
    monkeypatch.setattr("camus.read.stored.SMALL_VALUES", 0)
    stored, source = large.copy(), tmp_path / "q.h5ad"
    scaled = large.X.multiply(1e4 / large.X.sum(axis=1).reshape(-1, 1)).tocsr().log1p()
    stored.X = {"csc": large.X.tocsc(), "dense": large.X.toarray(), "log": scaled}.get(layout, large.X)
    stored.write_h5ad(source)
    if layout == "zarr":
        stored.write_zarr(source := tmp_path / "q.zarr")
    elif layout == "backed":
        source = anndata.read_h5ad(source, "r")
    elif layout == "cohort":  # the tiny sample is absent from some parts
        source = [large[:1200].copy(), large[1200:1202].copy(), large[1202:, ::-1].copy()]
    config = Config(cells_per_part=1000, columns="cell_type")
    with open_query(source, config) as query:
        for part in query.parts("genes", config):
            data, expected = read_query(part, config), large[part.rows]
            assert (data.cells.kind, (data.cells.x != expected.X).nnz) == ("counts", 0)
            assert data.cell_names.equals(expected.obs_names)
            assert data.columns["cell_type"].named().tolist() == expected.obs["cell_type"].tolist()


def test_a_run_in_parts_gives_one_whole_result(large, reference, tmp_path, monkeypatch):
    large.write_h5ad(tmp_path / "q.h5ad")
    asked, read = [], Matrix.read
    monkeypatch.setattr(Matrix, "read", lambda self, rows: asked.append(len(rows)) or read(self, rows))
    references = {"a": reference, "b": simulate(seed=12)}
    result = camus.annotate(tmp_path / "q.h5ad", references, "cell_type", out=tmp_path / "o", **QUICK)
    assert result.run["parts"] == 3
    assert max(asked) <= 1000
    assert result.labels["cell"].tolist() == result.candidates["cell"].tolist() == large.obs_names.tolist()
    assert min(accuracy(labels, large) for _, labels in result.candidates.iloc[:, 1:].items()) > 0.98
    assert accuracy(result.labels["label"], large) > 0.97
    assert result.verdict["outcome"] == "accept"
    assert adjusted_mutual_info_score(result.labels["precluster"], large.obs["cell_type"]) > 0.97
    for name, score in by_candidate(result, "camus_score").items():
        assert score == pytest.approx(camus.score(result.candidates[name], result.labels["precluster"]))

    entries = {path: path.stat().st_mtime_ns for path in (tmp_path / "o" / "cache").glob("*.npz")}
    # The last entry is the last part's; without it and a job of the first part, only those two are done again.
    lost = min(entries, key=entries.get), max(entries, key=entries.get)
    for path in lost:
        path.unlink()
        del entries[path]
    judged, judge = [], Run.result
    monkeypatch.setattr(Run, "result", lambda self: judged.append(1) or judge(self))
    again = camus.annotate(large, references, "cell_type", cache=tmp_path / "o" / "cache", **QUICK | {"jobs": 2})
    pd.testing.assert_frame_equal(again.labels, result.labels)
    pd.testing.assert_frame_equal(again.candidates, result.candidates)
    assert all(path.exists() for path in lost) and entries == {path: path.stat().st_mtime_ns for path in entries}
    assert len(judged) == 2
    stricter = camus.annotate(
        large, references, "cell_type", cache=tmp_path / "o" / "cache", novelty_threshold=0, **QUICK
    )
    assert np.mean(stricter.labels["label"] == "unknown") > 0.9


def test_equal_parts_do_not_share_their_files(reference):
    cells = simulate(1000, seed=10)
    tripled = cells[np.arange(1000).reshape(200, 1, 5).repeat(3, axis=1).ravel()].copy()
    result = camus.annotate(tripled, reference, "cell_type", **QUICK)
    assert accuracy(result.labels["best_guess"], tripled) > 0.99
    assert not [warning for warning in result.warnings if "failed" in warning]


def test_a_type_that_only_a_later_part_has_is_found(large, reference, tmp_path):
    kinds = large.obs["cell_type"].to_numpy()
    common, rare = large[kinds != kinds[-1]], large[kinds == kinds[-1]]
    query = anndata.concat([common[:4], rare[:4], common[4:]])
    result = camus.annotate(query, reference, "cell_type", **QUICK)
    assert result.labels["best_guess"].iloc[4:8].tolist() == [kinds[-1]] * 4
    for _ in range(2):  # the change is in a later part only, which must not come from the cache
        ranked = camus.rank(query, "cell_type", cells_per_part=1000, cache=tmp_path)
        assert ranked.labels["best_guess"].tolist() == query.obs["cell_type"].tolist()
        query.obs.loc[query.obs_names[7], "cell_type"] = kinds[0]


def test_a_bad_value_in_a_later_part_is_refused(large, reference, tmp_path):
    broken = large.copy()
    broken.X.data[broken.X.indptr[5]] = np.nan
    with pytest.raises(camus.InputError, match=f"non-finite.*{large.obs_names[5]}"):
        camus.annotate(broken, reference, "cell_type", out=tmp_path, **QUICK)
    assert not (tmp_path / "labels.csv").exists()


def test_a_winner_that_fails_on_a_later_part_is_replaced_there(large, reference, monkeypatch):
    submit, seen = Executor.submit, []

    def flaky(self, job):
        seen.append(job.code)
        fails = "scibet" in job.code and seen.count(job.code) == 2
        return finished(Failure("no luck")) if fails else submit(self, job)

    monkeypatch.setattr(Executor, "submit", flaky)
    result = camus.annotate(large, {"r": reference}, "cell_type", select="r:scibet", **QUICK)
    assert accuracy(result.labels["best_guess"], large) > 0.99
    assert by_candidate(result, "coverage")["r:scibet"] == pytest.approx(2 / 3, abs=0.05)
    assert any(
        re.fullmatch("r:scibet failed on 8.. of the cells, which r:profile-match labelled: no luck", text)
        for text in result.warnings
    )


def test_large_types_of_references_are_sampled_alone_and_stacked(query, large, tmp_path):
    large.write_h5ad(tmp_path / "r.h5ad")
    data = read_reference(tmp_path / "r.h5ad", "r", MatrixChoice(), "cell_type", per_type=40)
    assert np.bincount(data.labels.codes).tolist() == [40] * 5
    assert (data.cells.x != large[data.cell_names].X).nnz == 0
    assert (data.record["cells"], data.record["cells_used"], data.record["cells_left_out"]) == (2500, 200, 0)
    result = camus.annotate(query, [large, simulate(seed=12)], "cell_type", reference_cells_per_type=40, **QUICK)
    assert accuracy(result.candidates["multi-ref:scibet"], query) > 0.98


@needs_data
def test_parts_of_real_cells_are_about_as_accurate_as_the_whole():
    query, reference = (DATA / "rna" / f"blood_human_{name}.h5ad" for name in ("pbmc3k", "zheng"))
    whole, parts = (
        camus.annotate(query, reference, "cell_type", **QUICK | {"cells_per_part": n}) for n in (9999, 1000)
    )
    assert np.mean(whole.labels["best_guess"] == parts.labels["best_guess"]) > 0.97
    assert camus.score(whole.labels["precluster"], parts.labels["precluster"]) > 0.7


@needs_data
def test_chromatin_in_parts_finds_its_activity_by_name():
    peaks, activity = (anndata.read_h5ad(SNARE / f"{name}.h5ad") for name in ("peaks", "activity"))
    settings = {"activity": SNARE / "activity.h5ad", "methods": "peak-match", "cells_per_part": 2000, "jobs": 1}
    result = camus.annotate(peaks[::-1].copy(), SNARE / "rna.h5ad", "cell_type", **settings)
    assert result.run["parts"] == 2
    assert accuracy(result.labels["best_guess"], activity[::-1]) > 0.6
