import re
import shlex

import numpy as np
import pytest

import camus
from camus.errors import MethodError, MethodWarning
from camus.examples import write_examples
from camus.plugin.registry import registry
from camus.testing import check_annotator, easy_task, run_on
from camus_r import r_annotator
from helpers import ROOT, accuracy, needs, run_cli, saved

EXAMPLE = ROOT / "plugins" / "example" / "camus_example" / "correlation.R"
CODE_LIKE = '"); stop("ran"); ("`\\'

needs_r = needs("seurat-r")


@pytest.fixture
def script(tmp_path):
    def write(body, arguments="", before="", name="mine.R"):
        (tmp_path / name).write_text(f"{before}\nannotate <- function(reference, labels, query{arguments}) {{{body}}}")
        return tmp_path / name

    return write


@needs_r
def test_the_example_meets_the_contract():
    check_annotator(EXAMPLE)


@needs_r
def test_the_manual_s_command_runs(tmp_path, monkeypatch):
    page = (ROOT / "docs" / "own-methods.md").read_text(encoding="utf-8")
    assert EXAMPLE.read_text() in page
    monkeypatch.chdir(tmp_path)
    write_examples(tmp_path)
    (tmp_path / EXAMPLE.name).write_text(EXAMPLE.read_text())
    assert run_cli(*shlex.split(re.search("^camus (annotate .*)", page, re.MULTILINE)[1])).exit_code == 0
    assert accuracy(camus.Result.load("with-r").candidates["atlas:correlation.R"], tmp_path / "query.h5ad") > 0.7


@needs_r
def test_a_config_names_a_script_whose_edits_reach_the_cache_and_like(script, query, reference, tmp_path):
    config, reference = tmp_path / "config.yaml", saved(reference, tmp_path / "r.h5ad")
    config.write_text("methods: [scibet, mine.R]\noptions: {mine.R: {types: 2}}\nlabel_key: cell_type\njobs: 1")
    script("rep_len(levels(labels)[1:types], ncol(query))", ", types")
    assert camus.annotate(query, reference, config=config, out=tmp_path / "o").candidates["r:mine.R"].nunique() == 2
    script("rep_len(levels(labels)[0:types + 1], ncol(query))", ", types")
    again = camus.annotate(query, like=tmp_path / "o", cache=tmp_path / "o" / "cache", jobs=1)
    assert again.candidates["r:mine.R"].nunique() == 3


@needs_r
def test_text_stays_text(script):
    task = easy_task()[0]
    task.genes[0] = CODE_LIKE
    body = (
        "given <- list(...); warning(rownames(query)[1], '|', names(given), '|', given[[1]][2]); rep(NA, ncol(query))"
    )
    with pytest.warns(MethodWarning, match=re.escape("|".join([CODE_LIKE] * 3))):
        labels = run_on(
            r_annotator(script(body, ", ...", name="a'); b.R")), task, **{CODE_LIKE: ["", CODE_LIKE]}
        ).labels
    assert set(labels) == {-1}


@needs_r
def test_probabilities_are_placed_by_the_names_of_their_rows_and_columns(script):
    body = (
        "p <- seq_len(ncol(query)) / 1000; data.frame(t3 = p, t1 = 1 - p, row.names = colnames(query))[ncol(query):1, ]"
    )
    table = run_on(r_annotator(script(body)), easy_task()[0]).probabilities
    assert np.allclose(table[0], [0, 0.999, 0, 0.001, 0, 0])


@needs_r
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("stop('no luck')", "no luck"),
        ("labels[1:3]", "each of the 301 query cells, not 3"),
        ("rep(1, ncol(query))", "'1', which is not among levels"),
        ("matrix(1, ncol(query), 6)", "must be named by levels"),
        ("}; annotate <- {NULL", "must define annotate"),
        ("(", "unexpected"),
    ],
)
def test_a_faulty_script_is_told_why(script, body, message):
    with pytest.raises(MethodError, match=message):
        run_on(r_annotator(script(body)), easy_task()[0])


@needs_r
def test_a_missing_package_is_named_before_the_script_runs(script):
    annotator = r_annotator(script("", before="# library(unused)\nsuppressMessages(library(no.such))"))
    assert "needs R with no.such" in annotator.unavailable()


def test_a_missing_script_and_two_of_one_name_are_refused(script, query, reference, tmp_path):
    with pytest.raises(camus.InputError, match="Cannot read the script"):
        camus.annotate(query, reference, "cell_type", methods=[tmp_path / "gone.r"])
    (tmp_path / "other").mkdir()
    with pytest.raises(camus.InputError, match="Two scripts are called"):
        camus.annotate(query, reference, "cell_type", methods=[script(""), script("", name="other/mine.R")])


def test_both_seurats_take_the_same_options():
    ours, theirs = (registry().annotators[name].options.model_json_schema() for name in ("seurat", "seurat-r"))
    assert ours["properties"] == theirs["properties"]
