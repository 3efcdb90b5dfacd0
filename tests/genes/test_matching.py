import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import camus
from camus.genes.features import shared_features
from camus.genes.matching import BY_FOLDED_NAME, match_genes
from camus.genes.names import GeneNames, Spelling
from camus.genes.orthologs import PairTable
from helpers import DATA, accuracy, needs_data, rna


def table(pairs, name="table"):
    return PairTable(name, tuple(Spelling(column) for column in zip(*pairs, strict=True)))


def groups(reference, query, *tables):
    features = shared_features([match_genes(GeneNames.of(reference), GeneNames.of(query), tables)])
    named = [*zip(reference, features.references[0], strict=True), *zip(query, features.query, strict=True)]
    return sorted(sorted(name for name, code in named if code == feature) for feature in range(len(features)))


PAIRS = [("INS", "i1"), ("INS", "i2"), ("A1", "a"), ("A2", "a"), ("B1", "x"), ("B2", "x"), ("B2", "y"), ("C", "gone")]


@given(st.permutations(PAIRS), st.booleans())
def test_many_to_many_pairs_are_summed_whatever_the_order_of_rows_and_columns(pairs, flipped):
    found = groups(
        ["INS", "A1", "A2", "B1", "B2", "C"], ["i1", "i2", "a", "x", "y"], table([p[:: 1 - 2 * flipped] for p in pairs])
    )
    assert found == [["A1", "A2", "a"], ["B1", "B2", "x", "y"], ["INS", "i1", "i2"]]


def test_paralogues_with_namesakes_stay_apart():
    pairs = [("CD3D", "Cd3d"), ("CD3G", "Cd3g"), ("CD3D", "Cd3g"), ("INS", "Ins1")]
    found = groups(["CD3D", "CD3G", "INS"], ["Cd3d", "Cd3g", "Ins1"], table(pairs))
    assert found == [["CD3D", "Cd3d"], ["CD3G", "Cd3g"], ["INS", "Ins1"]]


def test_each_table_is_used_where_it_fits():
    tables = table([("A", "m1"), ("B", "m2")], "mouse"), table([("z1", "A"), ("z2", "B")], "fish")
    rules = [
        match_genes(GeneNames.of(names), GeneNames.of("AB"), tables).rule for names in (["m1", "m2"], ["z1"], "AB")
    ]
    assert rules == ["table mouse", "table fish", "names"]


def test_versions_duplicates_dashes_and_case():
    reference = ["ENSG00000131584.19", "ENSG00000131584.19_PAR_Y", "AL627309.1", "a_b", "Dl", "dl"]
    assert groups(reference, ["ENSG00000131584", "AL627309.2", "a-b", "Dl", "dl"]) == [
        ["Dl", "Dl"],
        ["ENSG00000131584", "ENSG00000131584.19", "ENSG00000131584.19_PAR_Y"],
        ["a-b", "a_b"],
        ["dl", "dl"],
    ]


def test_symbols_are_found_in_a_column_of_var(query, reference):
    query.var = pd.DataFrame({"feature_name": query.var_names}, index=[f"ENSG{i:011d}" for i in range(300)])
    result = camus.annotate(query, reference, "cell_type", methods="scibet")
    assert result.run["references"]["reference1"]["gene_names_from"]["query"] == "feature_name"
    assert accuracy(result.labels["label"], query) > 0.95


def test_matching_by_case_is_reported(query, reference):
    query.var_names = query.var_names.str.title()
    result = camus.annotate(query, reference, "cell_type", methods="scibet")
    assert any(BY_FOLDED_NAME in warning for warning in result.warnings)


@pytest.mark.parametrize(("pattern", "cause"), [("ENSG{:011d}", "Ensembl ids"), ("other{}", "different species")])
def test_a_tiny_overlap_is_refused_with_its_cause(query, reference, pattern, cause):
    query.var_names = [*query.var_names[:3], *(pattern.format(i) for i in range(297))]
    with pytest.raises(camus.InputError, match=f"only 3 genes are shared.*{cause}.*--orthologs"):
        camus.annotate(query, reference, "cell_type")


@needs_data
def test_fly_against_mouse_without_a_table_is_refused():
    with pytest.raises(camus.InputError, match="different species"):
        camus.annotate(rna("intestine_fly_fca"), rna("intestine_mouse_tabulamuris"), "cell_type")


@needs_data
def test_the_full_table_keeps_more_markers_than_symbols_do():
    def kept(**settings):
        result = camus.annotate(
            rna("blood_zebrafish_tang"), rna("blood_human_pbmc3k"), "cell_type", methods="scibet", **settings
        )
        return pd.Series(result.run["references"]["blood_human_pbmc3k"]["markers_kept"]).mean()

    assert kept(orthologs=DATA / "orthologs" / "human_zebrafish.tsv.gz") > kept() + 0.15
