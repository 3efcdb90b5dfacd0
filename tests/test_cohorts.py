import json
import shutil

import anndata
import numpy as np
import pandas as pd
import pytest

import camus
from camus.config import Config
from camus.read.query import read_query
from camus.testing import simulate
from helpers import accuracy, run_cli, saved

pytestmark = pytest.mark.filterwarnings("ignore:.*names are not unique")
QUICK = "--methods", "profile-match,scibet", "--jobs", 1


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_samples_are_stacked_on_the_genes_that_all_have(query):
    other = query[100:, :9:-1].copy()
    other.var = pd.DataFrame({"symbol": other.var_names}, index=[f"ENSG{n:011d}" for n in range(290)])
    query.obs["lane"], other.obs["lane"] = ["a", "b"] * 150, "a"
    data = read_query(
        {"x": query[:99], "one cell": query[99], "y": other}, Config(batch_key="lane", columns="cell_type")
    )
    assert (data.cells.x != query.X[:, 10:]).nnz == 0
    assert data.genes.spellings[0].names.tolist() == query.var_names[10:].tolist()
    assert data.columns["cell_type"].named().tolist() == query.obs["cell_type"].tolist()
    assert np.bincount(data.cells.batch).tolist() == [50, 49, 1, 200]


def test_samples_that_are_not_one_query_are_refused(query):
    other = query.copy()
    other.var_names = other.var_names.str.title()
    with pytest.raises(camus.InputError, match="one species"):
        read_query([query, other], Config())
    query.var_names = other.var_names = [f"chr1:{n}000-{n}500" for n in range(1, 301)]
    assert read_query([query, other], Config(), assay="peaks").cells.x.shape == (600, 300)
    with pytest.raises(camus.InputError, match="different peaks"):
        read_query([query, other[:, 1:]], Config(), assay="peaks")


def test_one_winner_labels_every_sample_and_the_h5ad_reads_back(query, reference):
    names = ["=1+1", "<script>", "L2/3 IT", "β", "007"]
    for adata in (query, reference):
        adata.obs["cell_type"] = adata.obs["cell_type"].map(
            dict(zip(sorted(set(adata.obs["cell_type"])), names, strict=True))
        )
    query.obs_names = [f"cell{n % 150}" for n in range(300)]
    query[150:].to_df().assign(**{"G1/S": "G1"}).to_csv("b.csv")
    files = saved(query[:150], "a.h5ad"), "b.csv", "--ref", saved(reference, "ref.h5ad")
    done = run_cli("annotate", *files, "--label-key", "cell_type", "--out", "out", "--h5ad", *QUICK)
    assert done.exit_code == 0
    assert "Modality: rna" in done.output
    result, written = camus.Result.load("out"), anndata.read_h5ad("out/annotated.h5ad")
    assert result.labels["sample"].tolist() == ["a"] * 150 + ["b"] * 150
    assert accuracy(result.labels["label"], query) > 0.95
    assert written.obs["camus_label"].tolist() == result.labels["label"].tolist()
    assert (written[:, query.var_names].X != query.X).nnz == 0
    second = query[150:].copy()
    result.add_to(second, sample="b")
    assert accuracy(second.obs["camus_label"], second) > 0.95


def test_the_annotated_copy_keeps_everything_and_replaces_only_its_own(query, tmp_path):
    query.uns["note"], query.obsm["X_umap"] = "mine", np.ones((300, 2))
    before = saved(query, tmp_path / "q.h5ad").read_bytes()
    command = "--columns", "cell_type", "--h5ad", "--out"
    for _ in range(2):
        assert run_cli("rank", "q.h5ad", *command, "out").exit_code == 0
    written = anndata.read_h5ad("out/annotated.h5ad")
    assert (written.uns["note"], list(written.obsm)) == ("mine", ["X_umap"])
    assert accuracy(written.obs["camus_label"], query) == 1
    assert "would replace the input" in run_cli("rank", "out/annotated.h5ad", *command, "out").output
    shutil.copy("q.h5ad", "out/annotated.h5ad")
    assert "did not write" in run_cli("rank", "q.h5ad", *command, "out").output
    assert (tmp_path / "q.h5ad").read_bytes() == (tmp_path / "out" / "annotated.h5ad").read_bytes() == before


def test_like_repeats_a_choice_on_new_samples_from_anywhere(query, reference, tmp_path, monkeypatch):
    other = simulate(seed=12)
    other.obs["cell_type"] = other.obs["cell_type"].replace({"astrocyte": "glia"})
    (tmp_path / "map.csv").write_text("label,type\nglia,star\nastrocyte,star\n")
    references = "--ref", saved(reference, "ref.h5ad"), "--ref", saved(other, "other.h5ad"), "--label-key", "cell_type"
    chosen = "--select", "other:scibet", "--label-map", "map.csv", "--strategies", "", "--out", "first"
    assert run_cli("annotate", saved(query, "q.h5ad"), *references, *chosen, *QUICK).exit_code == 0
    (tmp_path / "map.csv").unlink()
    (tmp_path / "later").mkdir()
    monkeypatch.chdir("later")
    new = simulate(seed=13)
    result, first = camus.annotate(new, like="../first", jobs=1), camus.Result.load("../first")
    assert result.selected == first.selected == "other:scibet"
    assert result.run["config"]["novelty_threshold"] == first.run["config"]["novelty_threshold"]
    assert np.mean(result.labels["best_guess"] == new.obs["cell_type"].replace({"astrocyte": "star"})) > 0.95

    (tmp_path / "ref.h5ad").unlink()
    with pytest.raises(camus.InputError, match="Give it again with --ref"):
        camus.annotate(new, like="../first")
    assert camus.annotate(new, reference, like="../first", jobs=1).labels.equals(result.labels)
    reference.X.data[0] += 1
    with pytest.raises(camus.InputError, match="ref is not what it was"):
        camus.annotate(new, reference, like="../first")
    with pytest.raises(camus.InputError, match="replace the run that it follows"):
        camus.annotate(new, reference, like="../first", out="../first")
    assert json.loads((tmp_path / "first" / "run.json").read_text()) == first.run
