import html
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import camus
from camus.plugin.registry import registry
from camus.report.extracts import Extracts
from camus.report.methods import CAMUS_PAPER, CHROMATIN_PAPER, methods_text
from camus.report.page import report_html
from camus.report.summary import Summary
from camus.testing import simulate
from helpers import needs_data, run_cli, snare


def sections(page):
    return set(re.findall(r'<section id="(\w+)"', page))


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


def test_the_command_rebuilds_the_same_page_from_the_folder_alone(saved_run, tmp_path):
    folder = shutil.copytree(saved_run[1], tmp_path / "moved")
    (folder / "report.html").unlink()
    assert run_cli("report", folder).exit_code == 0
    assert (folder / "report.html").read_bytes() == (saved_run[1] / "report.html").read_bytes()


def test_the_command_refuses_what_is_no_result_and_spares_other_files(saved_run, tmp_path):
    (tmp_path / "mine.html").write_text("mine")
    assert run_cli("report", tmp_path).exit_code == 2
    assert run_cli("report", saved_run[1], "--out", tmp_path / "mine.html").exit_code == 2
    assert run_cli("report", saved_run[1], "--out", tmp_path / "mine.html" / "below.html").exit_code == 2
    assert (tmp_path / "mine.html").read_text() == "mine"


def test_a_result_stored_without_extracts_or_verdict_gets_the_other_panels(result):
    whole = sections(report_html(result))
    del result.run["verdict"]
    assert whole - sections(report_html(replace(result, extracts=Extracts()))) == {"map", "markers"}


def test_plotly_accepts_every_figure(result):
    plots = data_of(report_html(result))["plots"]
    assert all(go.Figure(figure).data for variants in plots.values() for figure in variants)


def test_failures_and_their_reasons_are_named(result):
    page = html.unescape(report_html(result))
    failed = result.ranking[result.ranking["reference"] == "broken"]
    assert "2 of the candidates failed" in page
    assert all(text in page for text in [*failed["candidate"], *failed["status"]])


def test_the_methods_cite_what_ran_and_nothing_else(result):
    paragraph, works = methods_text(Summary(result))
    assert works == [CAMUS_PAPER, registry().annotators["scibet"].citation]
    assert "440 cells from 2 samples" in paragraph and result.selected in paragraph and "broken" not in paragraph


def test_a_notebook_shows_the_verdict_as_text(result, awkward):
    shown = result._repr_html_()
    assert "<script" not in shown and result.verdict["message"] in html.unescape(shown)
    assert all(name in html.unescape(shown) for name in awkward)


@pytest.mark.parametrize("scaled", [False, True])
def test_ten_cells_and_one_column_have_a_report(scaled, caplog):
    query = simulate(10)
    if scaled:
        query.X = (query.X.toarray() - 1.5) / 3
    found = sections(report_html(camus.rank(query, "cell_type")))
    assert "map" in found and "disputes" not in found and ("markers" in found) != scaled
    assert not caplog.records


@needs_data
def test_a_chromatin_report_shows_gene_activity_and_cites_the_benchmark():
    query, reference, settings = snare()
    page = report_html(camus.annotate(query, reference, methods="peak-match", jobs=1, **settings))
    assert {"map", "markers"} <= sections(page) and "Query (gene activity)" in page and CHROMATIN_PAPER in page


def test_the_page_of_a_huge_result_stays_under_10_mb(result):
    rng, n_cells = np.random.default_rng(0), 30_000  # nothing on the page grows beyond the map's 16,000 cells
    types = [f"a long name of a cortical type {number}" for number in range(200)]
    names = [f"reference_number_{row}:method_{column}" for row in range(30) for column in range(5)]

    def labels():
        return pd.Categorical.from_codes(rng.integers(200, size=n_cells), types)

    table = result.labels.sample(n_cells, replace=True, random_state=0)
    table = table.assign(label=labels(), best_guess=labels(), precluster=rng.integers(300, size=n_cells))
    table["sample"] = rng.integers(1000, size=n_cells).astype(str)
    ranking = result.ranking.iloc[[0] * 150].assign(candidate=names, strategy="single", selected=np.arange(150) == 0)
    candidates = pd.DataFrame({"cell": table["cell"].to_numpy(), **{name: labels() for name in names}})
    sources = [f"reference_number_{row}" for row in range(30)]
    label_map = pd.DataFrame(
        [(source, f"{name} in {source}", name, "", "expression") for source in sources for name in types],
        columns=result.label_map.columns,
    )
    markers = pd.MultiIndex.from_product([["", "b"], types, [f"GENE{number}" for number in range(800)]])
    markers = markers.to_frame(index=False, name=["reference", "group", "gene"]).astype("category")
    own = np.arange(len(markers)) % 800 // 4 == np.arange(len(markers)) // 800 % 200
    markers = markers.assign(level=rng.random(len(own)), detected=rng.random(len(own)), place=own * 1, chosen_by="")
    cell_map = pd.DataFrame({"row": range(16_000), "x": rng.random(16_000), "y": rng.random(16_000), "section": ""})
    page = report_html(camus.Result(table, ranking, candidates, label_map, result.run, Extracts(cell_map, markers)))
    assert len(page.encode()) < 9_500_000
    assert len(data_of(page)["map"]["views"]) > 100 and len(data_of(page)["plots"]["markers"]) == 13
