from collections import Counter

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread

import camus
from camus.evaluate.experiments import common_rows
from camus.evaluate.preparation import prepared_rows
from camus.testing import simulate
from helpers import ROOT, needs_data, run_cli, saved

labels = st.lists(st.sampled_from("abcd"), min_size=1, max_size=30).map(lambda names: np.array(names, dtype=object))


def without(adata, name):
    return adata[adata.obs["cell_type"] != name]


def written(folder, tasks=2, **settings):
    """Each reference lacks the query's tuft cells and each query the astrocytes. One cell has no truth."""
    for seed in range(tasks):
        query = without(simulate(seed=seed, tissue=seed), "astrocyte").copy()
        query.obs.iloc[0, 0] = None
        saved(query, folder / f"query{seed}.h5ad")
        saved(without(simulate(400, seed=9, tissue=seed), "tuft cell"), folder / f"reference{seed}.h5ad")
    suite = {
        "truth_key": "cell_type",
        "config": {"label_key": "cell_type", "methods": ["stabmap", "scibet", "random"], "strategies": [], "jobs": 1},
        "tasks": [{"query": f"query{seed}.h5ad", "references": f"reference{seed}.h5ad"} for seed in range(tasks)],
    }
    (folder / "suite.yaml").write_text(yaml.safe_dump(suite | settings))
    return folder / "suite.yaml"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiments")
    switches = dict.fromkeys(("common_types", "balanced_types", "binarise", "supervised"), True)
    scaling = {"sizes": [200, 4000], "methods": ["stabmap"], "tasks": ["query0"]}
    experiments = switches | {"pairs": {"stabmap": "random"}}
    suite = written(folder, experiments=experiments, scaling=scaling, similarity="paga", diagnose=True)
    assert run_cli("benchmark", suite, "--out", folder / "out").exit_code == 0
    return folder / "out"


def test_common_and_new_types_are_marked_apart(out):
    marks = pd.read_csv(out / "metrics.csv").groupby(["condition", "method"]).mean(numeric_only=True)
    assert marks.loc[("original", "stabmap"), ["overall_accuracy", "all_overall_accuracy"]].tolist() == pytest.approx(
        [1, 0.75], abs=0.02
    )
    assert marks.loc[("original", "random"), ["entropy", "enrichment"]].tolist() == pytest.approx([1, 1 / 4], abs=1e-4)
    assert marks.loc[("original", "random"), "overall_accuracy"] == pytest.approx(1 / 4, abs=0.08)
    assert marks.loc[("common types", "random"), "overall_accuracy"] == pytest.approx(1 / 3, abs=0.08)
    assert marks.loc[["common types", "balanced types"], "entropy"].isna().all()
    assert marks.loc[("balanced types", "scibet"), "all_overall_accuracy"] > 0.98
    assert pd.read_csv(out / "ranking.csv")["method"].iloc[-1] == "random"


def test_each_experiment_is_tested_over_sources(out):
    effects = pd.read_csv(out / "effects.csv").set_index(["metric", "experiment", "method"]).sort_index()
    accuracy = effects.loc["overall_accuracy"]
    assert len(accuracy) == 4 * 3 + 2  # only stabmap can be supervised, and there is one pair
    assert (accuracy["sources"] == 2).all()
    assert accuracy.loc[("stabmap - random", "stabmap"), "difference"] == pytest.approx(0.75, abs=0.08)
    for experiment in ("binarised - original", "supervised - unsupervised"):
        assert effects.loc[("entropy", experiment, "stabmap"), "difference"] != 0


def test_diagnostics_and_the_similarity_used_are_recorded(out):
    found = pd.read_csv(out / "diagnostics.csv").iloc[0]
    assert (found["reference_only_types"], found["query_only_types"], found["similarity"]) == (0.25, 0.25, "paga")
    assert found["mismatch"] < 0.1 < found["silhouette_genes"]
    assert found["ceiling_balanced_accuracy"] > 0.98
    assert (len(pd.read_csv(out / "similarity.csv")), len(pd.read_csv(out / "types.csv"))) == (2 * 16, 2 * 3)


def test_scaling_gives_each_run_its_own_peak(out):
    runs = pd.read_csv(out / "scaling.csv")
    assert runs[["cells", "repeated", "status"]].to_numpy().tolist() == [[200, False, "ok"], [4000, True, "ok"]]
    assert runs["peak_megabytes"][1] > runs["peak_megabytes"][0] > 10
    slope = np.log(runs["peak_megabytes"][1] / runs["peak_megabytes"][0]) / np.log(20)
    assert pd.read_csv(out / "exponents.csv")["peak_megabytes"].tolist() == pytest.approx([slope])


def test_every_figure_is_drawn(out):
    assert all(imread(out / f"{name}.png").std() > 0.05 for name in ("ranking", "metrics", "effects", "scaling"))


def test_a_users_similarity_and_the_preparation_apply(tmp_path):
    suite = written(tmp_path, tasks=1, similarity="alike.csv", prepare=True, unranked=["random"])
    reference = without(simulate(400, seed=9), "tuft cell").copy()
    reference.obs.iloc[:9, 0] = "rare"
    saved(reference, tmp_path / "reference0.h5ad")
    names = simulate().obs["cell_type"].unique()
    pd.DataFrame(0.5, index=names, columns=names).to_csv(tmp_path / "alike.csv")
    result = camus.benchmark(suite)
    assert result.metrics["weighted_accuracy"].tolist() == pytest.approx([0.5] * 3)
    assert result.diagnostics["reference_only_types"].tolist() == [0.25]
    assert set(result.ranking["method"]) == {"stabmap", "scibet"}


def test_a_suite_of_columns_has_nothing_to_compare_and_keeps_no_old_figure(tmp_path):
    query = simulate()
    query.obs["mine"] = query.obs["cell_type"]
    saved(query, tmp_path / "query.h5ad")
    (tmp_path / "ranking.png").touch()
    suite = written(tmp_path, tasks=0, config={"columns": ["mine"]})
    suite.write_text(suite.read_text().replace("tasks: []", "tasks: [{query: query.h5ad}]"))
    result = camus.benchmark(suite, out=tmp_path)
    assert (result.candidates["accuracy"].tolist(), len(result.ranking)) == ([1], 0)
    assert not list(tmp_path.glob("*.png"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"experiments": {"pairs": {"stabmap": "stapmab"}}}, "method 'stapmab'"),
        ({"scaling": {"tasks": ["other"]}}, "task 'other'"),
        ({"scaling": {"sizes": [10**9]}}, "sizes"),
        ({"similarity": "missing.csv"}, "missing.csv"),
        ({"similarity": "similarity.csv"}, "would replace the input"),
    ],
)
def test_a_bad_suite_is_refused_before_anything_runs(settings, message, tmp_path):
    (tmp_path / "similarity.csv").write_text(",a\na,1\n")
    with pytest.raises(camus.InputError, match=message):
        camus.benchmark(written(tmp_path, tasks=1, **settings), out=tmp_path)
    assert not (tmp_path / "cache").exists()


@given(labels, labels)
def test_common_keeps_every_shared_cell_and_balanced_the_smaller_count(first, second):
    shared = set(first) & set(second)
    for side, rows in zip((first, second), common_rows(first, second, balanced=False, seed=0), strict=True):
        assert side[rows].tolist() == [name for name in side if name in shared]
    ours, theirs = common_rows(first, second, balanced=True, seed=0)
    assert Counter(first[ours]) == Counter(second[theirs]) == Counter(first) & Counter(second)


def test_the_preparation_of_a_worked_example():
    codes = np.repeat([-1, 0, 1, 2, 3], [50, 9, 80, 9920, 30_000])
    assert np.bincount(codes[prepared_rows(codes, 0)]).tolist() == [0, 80, 4960, 15_000]


@needs_data
def test_the_suite_of_all_tools_on_two_of_them():
    result = camus.benchmark(ROOT / "benchmarks" / "suites" / "atac-tools.yaml", methods=["conos", "knn"], jobs=1)
    assert result.ranking["method"].tolist() == ["conos", "knn"]
    found = result.diagnostics.iloc[0]
    assert (found["similarity"], found["query_only_types"]) == ("paga", 0)
    assert "peaks - activity" in set(result.effects["experiment"])
