import numpy as np
import pytest

import camus
from camus.testing import simulate
from helpers import accuracy, by_candidate, needs

pytestmark = pytest.mark.usefixtures("faulty_plugin")


def test_each_failure_costs_only_its_candidate(query, reference):
    methods = "raises,crashes,hangs,constant,loses_cells,writes,absent,scibet"
    result = camus.annotate(query, {"r": reference}, "cell_type", methods=methods, strategies=[], timeout=8, jobs=2)
    reasons = {
        "raises": "RuntimeError: no luck",
        "crashes": "crashed: Segmentation fault",
        "hangs": "timed out after 8 s",
        "constant": "constant",
        "loses_cells": "one type code",
        "writes": "read-only",
        "absent": "pip install no-such-package",
    }
    for method, reason in reasons.items():
        assert reason in by_candidate(result, "status")[f"r:{method}"]
    assert result.ranking["candidate"].tolist()[:2] == ["r:scibet", "r:constant"]
    assert result.ranking["selected"].tolist() == [True] + [False] * 7
    assert "r:constant: gave up" in result.warnings


@needs("seurat-r")
def test_a_crash_of_r_costs_only_its_candidate(query, reference):
    result = camus.annotate(query, {"r": reference}, "cell_type", methods="crashes_r,scibet", jobs=1)
    assert by_candidate(result, "status").to_dict() == {
        "r:scibet": "ok",
        "r:crashes_r": "crashed: Killed (out of memory?)",
    }


@pytest.mark.parametrize("methods", ["raises", "constant,raises"])
def test_no_usable_candidate_is_an_error_with_the_reasons(query, reference, methods):
    with pytest.raises(camus.NoResultError, match="no luck"):
        camus.annotate(query, reference, "cell_type", methods=methods)


def test_an_embedding_of_a_sample_labels_every_cell(query, reference):
    assert accuracy(camus.annotate(query, reference, "cell_type", methods="embeds").labels["label"], query) > 0.95


def test_inductive_methods_label_in_blocks(reference):
    query = simulate(9000, seed=10)
    assert accuracy(camus.annotate(query, reference, "cell_type", methods="scibet").labels["label"], query) > 0.99


def test_adding_a_reference_changes_no_other_job_and_the_cache_is_reused(query, reference, tmp_path):
    def run(references, **settings):
        result = camus.annotate(
            query, references, "cell_type", methods="singlecellnet", strategies=[], cache=tmp_path, **settings
        )
        return result, {path: path.stat().st_mtime_ns for path in tmp_path.glob("*.npz")}

    first, files = run({"a": reference})
    second, more_files = run({"b": simulate(seed=12), "a": reference})
    assert files.items() < more_files.items()
    assert first.run["seeds"]["jobs"].items() < second.run["seeds"]["jobs"].items()
    next(iter(files)).write_bytes(b"cut short")
    assert run({"a": reference})[0].candidates.equals(first.candidates)
    assert len(run({"a": reference}, seed=1)[1]) == 3
    assert len(run({"a": reference}, options={"singlecellnet": {"trees": 5}})[1]) == 4
    reference.obs["cell_type"] = np.roll(reference.obs["cell_type"], 1)
    assert len(run({"a": reference})[1]) == 5


def test_a_method_that_needs_counts_is_skipped_on_log_values(query, reference):
    query.X = query.X.log1p()
    result = camus.annotate(query, {"r": reference}, "cell_type", modality="spatial", query_settings={"kind": "log"})
    assert by_candidate(result, "status")["r:rctd"] == "skipped: needs counts, and query holds log values"
    assert accuracy(result.labels["label"], query) > 0.95
