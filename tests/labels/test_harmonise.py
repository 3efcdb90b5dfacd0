import numpy as np
import pytest

import camus
from camus.testing import TYPES, simulate
from helpers import HUMAN_MOUSE, accuracy, needs_data, rna, saved, truth_of

QUICK = {"methods": "profile-match,scibet"}


def renamed(seed, names):
    adata = simulate(seed=seed)
    adata.obs["cell_type"] = adata.obs["cell_type"].map(dict(zip(TYPES, names, strict=True)))
    return adata


def types_of(result, source):
    rows = result.label_map[result.label_map["source"] == source]
    return dict(zip(rows["label"], rows["type"], strict=True))


@pytest.mark.parametrize(
    ("names", "how"),
    [
        (["Astrocytes", "b_cells", "L2-3 IT", "Beta", "TUFT"], "spelling"),
        (["c3", "c0", "c4", "c1", "c2"], "expression"),
    ],
)
def test_every_candidate_uses_one_name_per_type(query, reference, names, how):
    result = camus.annotate(query, {"named": reference, "other": renamed(12, names)}, "cell_type", **QUICK)
    assert types_of(result, "other") == dict(zip(names, TYPES, strict=True))
    assert set(result.label_map["matched_by"]) == {how}
    assert {"ensemble", "multi-ref", "consensus"} < set(result.ranking["strategy"])
    assert min(accuracy(labels, query) for _, labels in result.candidates.iloc[:, 1:].items()) > 0.95


def test_the_same_code_may_mean_different_types(query):
    references = {"a": renamed(11, ["c0", "c1", "c2", "c3", "c4"]), "b": renamed(12, ["c1", "c2", "c3", "c4", "c0"])}
    result = camus.annotate(query, references, "cell_type", **QUICK)
    assert types_of(result, "a")["c0"] == types_of(result, "b")["c1"]
    assert camus.score(result.labels["label"], truth_of(query)) > 0.95


def test_the_paper_procedure_matches_only_identical_names(query, reference):
    other = renamed(12, [name.upper() for name in TYPES])
    result = camus.annotate(query, [reference, other], "cell_type", methods="scibet", paper=True, preclusterer="leiden")
    assert result.label_map["type"].nunique() == 9  # L2/3 IT is the same in capitals


def test_a_written_map_can_be_corrected_in_place_and_is_final(query, reference, tmp_path):
    references = [saved(reference, tmp_path / "a.h5ad"), saved(renamed(12, "12345"), tmp_path / "b.h5ad")]
    camus.annotate(query, references, "cell_type", out=tmp_path / "out", **QUICK)
    path = tmp_path / "out" / "label_map.csv"
    corrected = path.read_text().replace("b,1,astrocyte,", "b,1,mine,").replace(",B cell,,", ",B cell,immune,")
    path.write_text(corrected)
    result = camus.annotate(query, references, "cell_type", out=tmp_path / "out", label_map=path, **QUICK)
    assert path.read_text() == corrected
    assert types_of(result, "b")["1"] == "mine"
    assert types_of(result, "a")["astrocyte"] == "astrocyte"
    assert set(result.labels["parent"][result.labels["label"] == "B cell"]) == {"immune"}


def test_columns_are_ranked_at_a_common_depth(query, reference, tmp_path):
    (tmp_path / "tree.tsv").write_text("label\tparent\nastrocyte\tbrain\nL2/3 IT\tbrain\n")
    fine = truth_of(query)
    query.obs["coarse"] = np.where(np.isin(fine, ["astrocyte", "L2/3 IT"]), "brain", fine)
    result = camus.rank(
        query, ["coarse", "cell_type"], reference, label_key="cell_type", label_map=tmp_path / "tree.tsv"
    )
    assert result.ranking["tied"].all()
    assert result.selected == "cell_type"
    assert accuracy(result.labels["best_guess"], query) > 0.97


@needs_data
def test_a_coarse_reference_does_not_make_subtypes_worse():
    query, fine = rna("blood_human_pbmc3k"), rna("blood_human_zheng")
    config = camus.Config(label_key="cell_type", references={fine.stem: {"label_key": "cell_type_fine"}})
    alone = camus.annotate(query, fine, config=config, **QUICK)
    coarse = [rna("blood_human_zanini"), rna("blood_mouse_tabulamuris10x")]
    joined = camus.annotate(query, [fine, *coarse], config=config, orthologs=HUMAN_MOUSE, **QUICK)
    before, after = (accuracy(result.labels["best_guess"], query, "cell_type_fine") for result in (alone, joined))
    assert after > before - 0.01 > 0.7
    assert set(joined.labels["parent"][joined.labels["label"].isin(["cd4 t cell", "cd8 t cell"])]) == {"t cell"}


@needs_data
def test_authors_own_labels_are_matched_and_nested():
    references = [rna("pancreas_human_baron"), rna("pancreas_mouse_tabulamuris"), rna("pancreas_human_lawlor")]
    result = camus.annotate(rna("pancreas_human_enge"), references, "author_label", orthologs=HUMAN_MOUSE, **QUICK)
    baron, mouse, lawlor = (types_of(result, path.stem) for path in references)
    assert baron["beta"] == mouse["type B pancreatic cell"] == lawlor["Beta"]
    assert baron["alpha"] == mouse["pancreatic A cell"] != baron["delta"]
    assert baron["ductal"] == mouse["pancreatic ductal cell"]
    parents = dict(zip(result.label_map["type"], result.label_map["parent"], strict=True))
    assert parents["activated_stellate"] == parents["quiescent_stellate"] == lawlor["Stellate"]


def test_marker_types_are_matched_and_the_rest_is_unused(query, reference, tmp_path):
    path = tmp_path / "markers.csv"
    path.write_text("Astrocytes,GENE1\nnaive B cell,GENE2\nhepatocyte,GENE3\n")
    result = camus.rank(query, ["cell_type"], markers=path)
    assert types_of(result, "(markers)") == {"Astrocytes": "astrocyte", "naive B cell": "B cell"}
    assert "unused: hepatocyte" in result.warnings[0]
    path.write_text("astrocyte,B cell\nGENE1,GENE2\n")
    by_column = camus.rank(query, ["cell_type"], markers=path)
    assert types_of(by_column, "(markers)") == {"astrocyte": "astrocyte", "B cell": "B cell"}
