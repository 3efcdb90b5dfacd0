import json
import subprocess
import sys
import threading

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import camus
from camus.errors import MethodWarning
from camus.plan import make_plan
from camus.plugin import Annotator, as_annotator
from camus.plugin.fingerprint import fingerprint
from camus.testing import check_annotator, easy_task, run_on
from helpers import accuracy, run_cli, saved

NOTEBOOK = """
import numpy as np
from camus.plugin.fingerprint import fingerprint
SKIPPED = {"MALAT1", "XIST", "NEAT1", "ACTB"}
class Nearest:
    power = 2
    def fit(self, x, y):
        self.x, self.y = x, y
    def predict(self, x):
        return self.y[helper(x @ self.x.T) ** self.power]
def helper(similarity, axis=1):
    return np.argmax(similarity, axis) if SKIPPED else helper(similarity)
print(fingerprint(Nearest()))
"""


def names(methods, **settings):
    return [method.name for method in make_plan(camus.Config(methods=methods, **settings), annotate=True).methods]


@pytest.mark.parametrize(
    "method",
    [
        GaussianNB,
        SVC(),
        make_pipeline(StandardScaler(), ExtraTreesClassifier(20)),
        lambda reference, labels, query: labels[np.argmax(query @ reference.T, axis=1)],
        as_annotator("sklearn.linear_model:RidgeClassifier"),
    ],
)
def test_classifiers_and_functions_meet_the_contract(method):
    check_annotator(method, min_accuracy=0.8)


def test_a_function_gets_the_best_markers_with_their_names_and_the_seed():
    task = easy_task()[0]

    def probe(reference, labels, query, genes, seed):
        columns = [task.genes.index(gene) for gene in genes]
        assert (query.shape, seed) == ((301, 12), task.seed)
        assert np.array_equal(query > 0, task.query.x[:, columns].toarray() > 0)
        return query @ np.array([reference[labels == code].mean(axis=0) for code in range(5)] + [np.zeros(12)]).T

    assert np.mean(run_on(as_annotator(probe), task, genes=12).labels == easy_task()[1]) > 0.9


def test_a_classifier_that_does_not_converge_says_so():
    with pytest.warns(MethodWarning, match="failed to converge"):
        run_on(as_annotator(LogisticRegression(max_iter=1)), easy_task()[0])


def test_a_pipeline_s_version_holds_no_memory_address():
    first, second = (as_annotator(make_pipeline(FunctionTransformer(lambda x: x), SVC())) for _ in range(2))
    assert first.versions() == second.versions()


def test_methods_get_free_names():
    def knn(reference, labels, query): ...

    given = ["knn", knn, SVC(), SVC(C=2), lambda r, labels, q: q, {"mine": SVC(), "scmap": "scmap"}, "knn"]
    assert names(given) == ["knn", "knn-2", "SVC", "SVC-2", "lambda", "mine", "scmap"]
    assert names(make_pipeline(StandardScaler(), SVC())) == ["Pipeline"]
    assert names(np.array(["knn", "scmap"])) == names("knn, scmap,") == ["knn", "scmap"]
    assert names(None, panel="mine", panels={"mine": ["knn", SVC()]}, modality="atac") == ["knn", "SVC"]


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ([LinearRegression()], "LinearRegression is not a classifier"),
        ([KMeans()], "KMeans is not a classifier"),
        ([StandardScaler()], "StandardScaler is not a classifier"),
        ([lambda query: query], r"function of \(reference, labels, query\)"),
        ([3], "int cannot be a method"),
        ({"Consensus": SVC()}, "'Consensus' is taken"),
        ({"other": "scmap"}, "keeps its own name"),
        ([lambda r, labels, q, lock=threading.Lock(): q], "cannot be sent to a worker"),  # noqa: B008
        ([Annotator(name="only", summary="", code=len, form="joint", modalities=("atac",))], "not for rna data"),
    ],
)
def test_what_cannot_be_a_method_is_refused(methods, message, query, reference):
    with pytest.raises(camus.InputError, match=message):
        camus.annotate(query, reference, "cell_type", methods=methods)


def test_a_run_is_cached_saved_and_repeated(query, reference, tmp_path):
    out, reference, classifier = tmp_path / "out", saved(reference, tmp_path / "r.h5ad"), LogisticRegression()

    def run(shift, **settings):
        def shifted(reference, labels, query):
            return (labels[np.argmax(query @ reference.T, axis=1)] + shift) % 5

        methods = ["scibet", classifier, {"mine": shifted}]
        return camus.annotate(query, reference, "cell_type", methods=methods, out=out, jobs=1, **settings)

    def entries():
        return len(list((out / "cache").glob("*.npz")))

    assert accuracy(run(0).candidates["r:mine"], query) > 0.9
    assert not hasattr(classifier, "coef_")
    run(0)
    assert entries() == 3
    classifier.set_params(C=0.5)
    assert accuracy(run(1).candidates["r:mine"], query) < 0.1
    assert entries() == 5

    record = json.loads((out / "run.json").read_text())
    assert record["config"]["methods"] == ["scibet", "python:LogisticRegression", "python:mine"]
    assert "C=0.5" in record["versions"]["methods"]["LogisticRegression"][0]
    refused = run_cli("annotate", saved(query, tmp_path / "q.h5ad"), "--like", out, "--out", tmp_path / "again")
    assert refused.exit_code == 2
    assert "methods=['scibet', {'LogisticRegression': ...}, {'mine': ...}]" in refused.output
    again = camus.annotate(query, like=out, methods=["scibet", classifier, {"mine": GaussianNB()}], jobs=1)
    assert again.selected == camus.Result.load(out).selected


def test_a_fingerprint_follows_a_notebook_s_code_but_not_its_session(monkeypatch):
    def in_a_session(code, hash_seed):
        monkeypatch.setenv("PYTHONHASHSEED", str(hash_seed))
        return subprocess.check_output([sys.executable, "-c", code], text=True)

    edits = [("power = 2", "power = 3"), ("axis=1", "axis=0"), ("argmax", "argmin"), ("XIST", "TSIX")]
    first = in_a_session(NOTEBOOK, 1)
    assert in_a_session("\n# moved down\n" + NOTEBOOK, 2) == first
    assert first not in [in_a_session(NOTEBOOK.replace(*edit), 1) for edit in edits]


def test_a_fingerprint_follows_the_modules_that_a_worker_would_import(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "lab_method.py").write_text("def method(reference, labels, query):\n    import lab_helper\n")
    (tmp_path / "lab_helper.py").write_text("K = 1")
    from lab_method import method

    def fingerprints():
        return fingerprint(method), as_annotator("lab_method:method").versions()[1]

    before = fingerprints()
    assert fingerprints() == before
    (tmp_path / "lab_helper.py").write_text("K = 2")
    assert not set(fingerprints()) & set(before)
