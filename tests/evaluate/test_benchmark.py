import pandas as pd
import pytest

import camus
from camus.testing import simulate
from helpers import ROOT, needs_data, run_cli, saved

SUITES = ROOT / "benchmarks" / "suites"


@pytest.fixture
def suite(tmp_path):
    for seed in range(3):
        saved(simulate(seed=seed), tmp_path / f"{seed}.h5ad")
    config = "config: {label_key: cell_type, methods: [scibet, seurat]}"
    (tmp_path / "suite.yaml").write_text(f"truth_key: cell_type\n{config}\npools:\n- files: [0.h5ad, 1.h5ad, 2.h5ad]\n")
    return tmp_path / "suite.yaml"


def test_writes_every_table_with_baselines_beside_the_result(suite, tmp_path):
    assert run_cli("benchmark", suite, "--out", tmp_path / "out").exit_code == 0
    summary, selection = (pd.read_csv(tmp_path / "out" / f"{name}.csv") for name in ("summary", "selection"))
    assert {"best_guess", "majority vote", "best fixed method"} < set(summary["result"].str.split(":").str[0])
    assert summary["accuracy"].min() > 0.95
    groups = selection.set_index(["score", "choice"])["groups"]
    assert (
        groups["camus"].to_dict() == groups["evidence"].to_dict() == {"reference": 6, "method": 6, "joint": 3, "any": 3}
    )


def test_truth_cannot_be_a_candidate(suite):
    with pytest.raises(camus.InputError, match="is the truth"):
        camus.benchmark(suite, columns=["cell_type"])


@needs_data
def test_rna_suite():
    result = camus.benchmark(SUITES / "rna.yaml")
    accuracy = result.summary.set_index(["group", "result"])["accuracy"]
    joint = result.selection.query("choice == 'joint'").set_index(["group", "score"])
    assert joint.loc[("adult", "evidence"), "groups"] == 20
    assert accuracy["adult", "best_guess"] > max(0.77, accuracy["adult", "majority vote"])
    assert joint.loc[("adult", "evidence"), "regret"] < min(0.02, joint.loc[("adult", "camus"), "regret"] / 4)
    assert joint.loc[("embryo", "evidence"), "selected"] > joint.loc[("embryo", "evidence"), "random_expected"]


@needs_data
def test_spatial_suite():
    accuracy = (
        camus.benchmark(SUITES / "spatial.yaml").tasks.query("result == 'best_guess'").set_index("task")["accuracy"]
    )
    assert accuracy["merfish_hypothalamus"] > 0.89
    assert accuracy.mean() > 0.59
