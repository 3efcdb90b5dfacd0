import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import adjusted_mutual_info_score, roc_auc_score

import camus
from camus.api import started
from camus.estimate.estimator import DEFAULT, Estimator, widening
from camus.estimate.linear import Linear, log_loss, quantile_loss
from camus.estimate.observe import PAPER_FEATURES, paper_features
from camus.estimate.paper import AUTOGLUON
from camus.estimate.validate import auroc, calibration_error
from camus.testing import simulate
from helpers import run_cli, saved

marked = st.lists(st.tuples(st.integers(0, 20).map(lambda n: n / 20), st.booleans()), min_size=2)


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """Two simulated tissues, each at four depths of noise."""
    folder, tasks = tmp_path_factory.mktemp("suite"), []
    for tissue in (0, 1):
        query, reference = (saved(simulate(200, seed=s, tissue=tissue), folder / f"{tissue}{s}.h5ad") for s in (1, 2))
        task = {"query": query.name, "references": reference.name, "source": f"tissue {tissue}"}
        tasks += [task | {"name": str(tissue)}]
        for reads in (0.1, 0.03):
            tasks += [task | {"name": f"{tissue} at {reads}", "changes": {"query": {"reads": reads}}}]
    config = {"label_key": "cell_type", "methods": ["profile-match", "scibet", "knn"], "jobs": 1}
    (folder / "suite.yaml").write_text(yaml.safe_dump({"truth_key": "cell_type", "config": config, "tasks": tasks}))
    return folder / "suite.yaml"


def test_the_shipped_estimator_is_small_plain_text():
    assert [(path.name, path.stat().st_size < 2e6) for path in DEFAULT.iterdir()] == [("estimator.json", True)]
    assert Estimator.load().validated == ("rna", "spatial")


def test_a_user_fits_and_uses_their_own(suite, query, reference, tmp_path):
    done = run_cli(
        "estimator", "train", suite, "--no-widen", "--out", tmp_path / "own", "--cache", suite.parent / "cache"
    )
    assert done.exit_code == 0
    table, validation = (pd.read_csv(tmp_path / "own" / name) for name in ("training.csv", "validation.csv"))
    assert table.columns[:13].tolist() == PAPER_FEATURES
    assert set(validation["folds"]) == {"tissues left out", "rows left out"}
    assert validation.query("references")["error"].max() < 0.15
    own, shipped = (
        camus.annotate(query, reference, "cell_type", methods="scibet", estimator=e) for e in (tmp_path / "own", None)
    )
    assert 0.85 < own.ranking["estimated_accuracy"].iloc[0] != shipped.ranking["estimated_accuracy"].iloc[0]


@pytest.mark.skipif(AUTOGLUON.missing() is not None, reason=str(AUTOGLUON.missing()))
@pytest.mark.filterwarnings("ignore")
def test_the_papers_form(suite, query, reference, tmp_path, monkeypatch):
    monkeypatch.setattr("camus.estimate.validate.ROW_FOLDS", 2)
    trained = camus.train_estimator(
        [suite], tmp_path, form="paper", widen=False, time_limit=8, cache=suite.parent / "cache"
    )
    assert len(trained.validation.query("estimator == 'paper'")) == 2
    query.obs["noise"] = np.random.default_rng(0).permutation(query.obs["cell_type"])
    good, bad = camus.rank(query, "cell_type,noise", estimator=tmp_path).ranking["estimated_accuracy"]
    assert 0 <= bad < good <= 1


def test_widening_derives_tasks_that_stay_in_their_tissue(suite):
    from camus.estimate.widen import widened
    from camus.evaluate.benchmark import plan_suite

    tasks = [(kind, task) for kind, (task, _) in widened(plan_suite(suite, camus.Config(), None))]
    assert {"wrong tissue", "types dropped", "label noise", "thinned", "gene subset"} <= {kind for kind, _ in tasks}
    assert all(task.source == f"tissue {task.query.name[0]}" for _, task in tasks)
    assert all(task.references[0].name[0] != task.query.name[0] for kind, task in tasks if kind == "wrong tissue")


def test_bad_folders_are_refused(suite, query, tmp_path):
    (tmp_path / "training.csv").write_text("mine")
    with pytest.raises(camus.InputError, match="CAMUS did not write"):
        camus.train_estimator([suite], tmp_path)
    with pytest.raises(camus.InputError, match="holds no estimator"):
        camus.rank(query, "cell_type", estimator=tmp_path)


def test_the_thirteen_features(query):
    with started(query, None, camus.Config(columns="cell_type"), annotate=False) as run:
        features, clusters = paper_features(run.contest).iloc[0], run.contest.cluster(0.6)
    shares = np.bincount(clusters) / 300
    expected = [
        300,
        adjusted_mutual_info_score(query.obs["cell_type"], clusters),
        len(shares),
        -shares @ np.log(shares),
    ]
    assert features[["cells", "score_0.6", "clusters_0.6", "entropy_0.6"]].tolist() == pytest.approx(expected)


@given(st.floats(0, 2), st.floats(0, 2))
def test_intervals_widen_only_outside_the_trained_range(first, second):
    factors = widening(pd.DataFrame({"match": sorted([first, second])}), {"match": (0.0, 1.0)})
    assert 1 <= factors[0] <= factors[1] <= 3
    assert (factors[1] == 1) == (max(first, second) <= 1) or max(first, second) == pytest.approx(1)


@given(marked.filter(lambda rows: len({mark for _, mark in rows}) == 2))
def test_auroc_equals_scikit_learns(rows):
    scores, marks = map(np.array, zip(*rows, strict=True))
    assert auroc(scores, marks) == pytest.approx(roc_auc_score(marks, scores))


@given(marked)
def test_calibration_error_lies_between_the_overall_and_the_single_gaps(rows):
    confidence, right = map(np.array, zip(*rows, strict=True))
    assert (
        abs(np.mean(confidence - right)) - 1e-9
        <= calibration_error(confidence, right)
        <= np.abs(confidence - right).mean() + 1e-9
    )


def test_linear_models_recover_odds_and_quantiles():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(3, 2, 5000)})
    model = Linear.fit(table, log_loss(rng.random(5000) < expit(table["x"].to_numpy() - 2)), ridge=0)
    assert (model.weights["x"], model.bias) == pytest.approx((1, -2), abs=0.15)
    errors = rng.random(5000) * np.exp(0.2 * table["x"].to_numpy() - 2)
    assert np.mean(
        errors < np.exp(Linear.fit(table, quantile_loss(errors, 0.9), ridge=0).predict(table))
    ) == pytest.approx(0.9, abs=0.02)
