from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.neighbors import kneighbors_graph

import camus
from camus.report import gather
from camus.report.layout import contracted, graph_layout, sample_keeping_rare
from camus.report.maps import CellMap
from camus.report.summary import Summary
from camus.testing import TYPES, simulate
from helpers import HUMAN_MOUSE, needs_data, rna


def test_a_sample_keeps_rare_labels_and_its_size():
    groups = np.repeat([0, 1, 2], [100_000, 50, 1])
    rows = sample_keeping_rare(groups, 1000, np.random.default_rng(0))
    assert np.bincount(groups[rows]).tolist() == [969, 30, 1]


def test_the_layout_of_a_thin_sample_keeps_neighbours_together():
    rng = np.random.default_rng(0)
    groups = rng.integers(8, size=4000)
    graph = kneighbors_graph(rng.normal(size=(8, 10))[groups] * 3 + rng.normal(size=(4000, 10)), 10)
    rows = sample_keeping_rare(groups, 400, rng)
    places = graph_layout(contracted(csr_array(graph + graph.T), rows), rng)
    cells, neighbours = kneighbors_graph(places, 5).nonzero()
    assert np.mean(groups[rows][cells] == groups[rows][neighbours]) > 0.97


def test_a_graph_without_edges_has_a_layout():
    places = graph_layout(contracted(csr_array((20, 20)), np.arange(10)), np.random.default_rng(0))
    assert places.shape == (10, 2) and np.isfinite(places).all()


def test_sections_are_named_undistorted_and_apart(tissue):
    query, result = tissue
    cells = CellMap(Summary(result))
    assert list(cells.sections.index) == ["front", "middle", "back"]
    spans = pd.Series(cells.x).groupby(query.obs["slice"].to_numpy(), sort=False).agg(["min", "max"])
    assert (np.diff(spans.to_numpy().ravel()) > 0).all()
    assert np.corrcoef(cells.y[:100], query.obsm["spatial"][:100, 1])[0, 1] == pytest.approx(1)


def test_the_samples_of_a_cohort_and_the_planes_of_a_stack_are_sections(tissue):
    query = tissue[0]
    cohort = camus.rank({"a": query[:150].copy(), "b": query[150:].copy()}, "cell_type")
    assert cohort.extracts.cell_map["section"].tolist() == ["a"] * 150 + ["b"] * 150
    stack = query.copy()
    stack.obsm["spatial"] = np.column_stack([query.obsm["spatial"], np.repeat([0, 0.5], 150)])
    assert list(camus.rank(stack, "cell_type").extracts.cell_map["section"].unique()) == ["z = 0", "z = 0.5"]


def test_the_map_of_a_query_in_parts_points_into_the_whole():
    query = simulate(2000, n_genes=100)
    query.obsm["spatial"] = np.random.default_rng(0).random((2000, 2))
    cells = camus.rank(query, "cell_type", cells_per_part=1000).extracts.cell_map
    assert len(cells) < 2000 and np.array_equal(cells[["x", "y"]], query.obsm["spatial"][cells["row"]])


def test_markers_expose_swapped_names_and_their_numbers_are_the_cells(tmp_path):
    query, reference = simulate(seed=1), simulate(seed=2)
    query.obs["mine"] = query.obs["cell_type"].replace({TYPES[0]: TYPES[1], TYPES[1]: TYPES[0]})
    (tmp_path / "markers.tsv").write_text(f"cell_type\tgene\n{TYPES[4]}\tGENE7\n", encoding="utf-8")
    result = camus.rank(query, "mine", reference, label_key="cell_type", markers=tmp_path / "markers.tsv")
    types, table = result.types, result.extracts.markers
    assert (types.loc[types.index.isin(TYPES[:2]), "markers_seen"] == "").all()
    assert (types.loc[list(TYPES[2:4]), "markers_missing"] == "").all()
    assert set(table["gene"][table["chosen_by"] == "user"]) == {"GENE7"}
    for name, side in (("", query), ("reference1", reference)):
        row = table[(table["reference"] == name) & (table["group"] == TYPES[2]) & (table["place"] == 1)].iloc[0]
        cells = side[side.obs["cell_type"] == TYPES[2]].to_df()
        assert row["detected"] == pytest.approx((cells[row["gene"]] > 0).mean(), abs=0.02)
        assert row["mean"] == pytest.approx(np.log1p(1e4 * cells[row["gene"]] / cells.sum(axis=1)).mean(), abs=0.05)


@needs_data
def test_markers_cross_species():
    query = anndata.read_h5ad(rna("pancreas_mouse_baron"))
    result = camus.rank(query, "cell_type", rna("pancreas_human_enge"), label_key="cell_type", orthologs=HUMAN_MOUSE)
    seen = result.types["markers_seen"]
    assert "Gcg" in seen.filter(like="alpha").iloc[0] and "Sst" in seen.filter(like="delta").iloc[0]


def test_novel_cells_get_genes_of_their_own(result):
    group = Summary(result).novel_groups.iloc[0]
    assert group["cells"] >= 30 and len(group["genes"].split(", ")) == 4


def test_votes_name_the_rival_but_not_a_parent_an_abstention_or_an_ignorant_reference(result, awkward):
    first, second, third = awkward[:3]
    guess, voters = result.labels["best_guess"], Summary(result).voters
    changed = guess.replace({first: second, second: "parent", third: "unknown"})
    candidates = result.candidates.assign(**dict.fromkeys(voters["candidate"], guess))
    candidates[voters["candidate"][voters["reference"] == "b"].iloc[0]] = changed
    label_map = result.label_map.assign(parent=np.where(result.label_map["type"] == second, "parent", ""))
    types = replace(result, candidates=candidates, label_map=label_map).types
    assert types["rival"][types["rival"] != ""].to_dict() == {first: second}
    assert types.loc[[first, second, third], "agreement"].tolist() == [0.75, 1, 1]
    label_map = label_map[(label_map["source"] != "b") | (label_map["type"] != first)]
    assert replace(result, candidates=candidates, label_map=label_map).types.loc[first, "agreement"] == 1


def test_a_fault_in_one_extract_costs_only_that(monkeypatch, caplog, query):
    monkeypatch.setattr(gather, "cell_map", lambda *_: 1 / 0)
    extracts = camus.rank(query, "cell_type").extracts
    assert extracts.cell_map is None and extracts.markers is not None and "no cell map" in caplog.text
