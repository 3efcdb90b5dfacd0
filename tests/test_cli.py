import json

import pandas as pd
import pytest

from camus.demo import run_demo
from helpers import accuracy, run_cli, saved

LABELS = ["cell", "label", "best_guess", "confidence", "novelty", "status", "precluster"]
RANKING = ["candidate", "reference", "method", "strategy", "camus_score", "score", "estimated_accuracy"]
RANKING += ["estimate_low", "estimate_high", "selected", "status", "seconds"]
ANNOTATE = "annotate", "query.h5ad", "--ref", "ref.h5ad", "--label-key", "cell_type", "--out", "out"


@pytest.fixture(autouse=True)
def files(query, reference, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(query, "query.h5ad")
    saved(reference, "ref.h5ad")


def test_annotate_writes_its_files_and_resumes(query, tmp_path):
    assert run_cli(*ANNOTATE).exit_code == 0
    labels, ranking = pd.read_csv("out/labels.csv"), pd.read_csv("out/ranking.csv")
    assert list(labels)[:7] == LABELS
    assert list(ranking)[:12] == RANKING
    assert accuracy(labels["label"], query) > 0.95
    assert list(pd.read_parquet("out/candidates.parquet")) == ["cell", *ranking["candidate"]]
    run = json.loads((tmp_path / "out" / "run.json").read_text())
    assert (run["format_version"], run["query"]["matrix"], run["references"]["ref"]["shared_genes"]) == (1, "X", 300)
    cached = {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/cache/*")}
    assert run_cli(*ANNOTATE).exit_code == 0
    assert cached == {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/cache/*")}
    assert pd.read_csv("out/labels.csv").equals(labels)


def test_yaml_defines_panels_and_references_and_flags_override_it(reference, tmp_path):
    (tmp_path / "sub").mkdir()
    reference.obs.columns = ["kind"]
    saved(reference, "sub/other.h5ad")
    text = "panel: mine\npanels: {mine: [scibet]}\nseed: 1\nreferences:\n  atlas: {path: other.h5ad, label_key: kind}\n"
    (tmp_path / "sub" / "c.yaml").write_text(text)
    assert run_cli(*ANNOTATE, "--config", "sub/c.yaml", "--seed", 2, "--strategies", "").exit_code == 0
    assert set(pd.read_csv("out/ranking.csv")["candidate"]) == {"ref:scibet", "atlas:scibet"}
    assert json.loads((tmp_path / "out" / "run.json").read_text())["config"]["seed"] == 2


@pytest.mark.parametrize(
    ("flags", "config", "message"),
    [
        (["--ref", "gone.h5ad"], "", "File not found: gone.h5ad"),
        (["--orthologs", "gone.tsv"], "", "File not found: gone.tsv"),
        (["--label-key", "kind"], "", "no column 'kind' in obs. Its columns: cell_type"),
        (["--batch-key", "donor"], "", "no column 'donor'"),
        (["--columns", "mine"], "", "no column 'mine'"),
        (["--methods", "seurt"], "", "Unknown rna method 'seurt'. Choose from"),
        (["--methods", "rctd"], "", "Unknown rna method 'rctd'"),
        (["--panel", "quick"], "", "Unknown panel"),
        (["--panel", "fast", "--methods", "scmap"], "", "not both"),
        (["--modality", "protein"], "", "Unknown modality"),
        (["--score", "best"], "", "Unknown score"),
        (["--paper", "--score", "evidence"], "", "Drop either"),
        (["--matrix", "raw"], "", "no matrix 'raw'"),
        (["--jobs", "0"], "", "jobs"),
        (["--resolution", "high"], "", "resolution"),
        (["--model", "query.h5ad"], "", "model file"),
        (["--out", "query.h5ad"], "", "is a file"),
        ([], "sead: 1", "unknown key 'sead'. Known keys: seed"),
        ([], "options: {scmap: {cutoff: 1}}", "options of scmap: unknown key 'cutoff'"),
        ([], "options: {scmap: {threshold: 7}}", "threshold"),
        ([], "references: {rfe: {label_key: x}}", "no such reference"),
        ([], "[1, 2", "Cannot read c.yaml"),
    ],
)
def test_bad_input_gets_one_message_before_any_work(tmp_path, flags, config, message):
    (tmp_path / "c.yaml").write_text(config)
    done = run_cli(*ANNOTATE, "--config", "c.yaml", *flags)
    assert (done.exit_code, len(done.output.splitlines())) == (2, 1)
    assert message in done.output
    assert not (tmp_path / "out").exists()


def test_a_file_that_is_no_h5ad_is_refused(tmp_path):
    (tmp_path / "query.h5ad").write_text("cell,gene")
    done = run_cli(*ANNOTATE)
    assert done.exit_code == 2
    assert "Cannot read query.h5ad as .h5ad" in done.output


@pytest.mark.parametrize("flags", [[], ["--markers", "out/labels.csv"]])
def test_a_users_own_file_is_never_replaced(tmp_path, flags):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "labels.csv").write_text("B cell,GENE1")
    assert run_cli(*ANNOTATE, *flags).exit_code == 2
    assert (tmp_path / "out" / "labels.csv").read_text() == "B cell,GENE1"


@pytest.mark.usefixtures("faulty_plugin")
def test_status_1_when_no_candidate_succeeded():
    done = run_cli(*ANNOTATE, "--methods", "raises")
    assert done.exit_code == 1
    assert "ref:raises: RuntimeError: no luck" in done.output


def test_rank_says_what_it_cannot_see():
    done = run_cli("rank", "query.h5ad", "--columns", "cell_type", "--out", "out")
    assert done.exit_code == 0
    assert "Without a reference or markers" in done.output


def test_the_demo_prefers_the_good_reference():
    result, true = run_demo()
    table = result.ranking.set_index("candidate").assign(accuracy=pd.Series(true))
    good, poor = (table[table.index.str.startswith(name)] for name in ("good", "poor"))
    assert good["score"].max() > poor["score"].max() + 0.2
    assert table["accuracy"].iloc[0] > 0.8 > 0.5 > poor["accuracy"].max()


def test_the_demo_writes_into_a_new_folder(tmp_path):
    (tmp_path / "camus-demo").mkdir()
    (tmp_path / "camus-demo-2").write_text("mine")
    done = run_cli("demo")
    assert done.exit_code == 0
    assert "camus-demo-3" in done.output
    assert len(pd.read_csv("camus-demo-3/labels.csv")) == 234
    assert (tmp_path / "camus-demo-3" / "report.html").is_file()
    assert not list((tmp_path / "camus-demo").iterdir())
    assert (tmp_path / "camus-demo-2").read_text() == "mine"


def test_the_demo_says_when_it_cannot_create_its_folder(tmp_path, monkeypatch):
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir("gone")
    (tmp_path / "gone").rmdir()
    done = run_cli("demo")
    assert done.exit_code == 2
    assert "Cannot create camus-demo here" in done.output
