import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import camus
from camus.genes.matching import match_genes
from camus.genes.names import GeneNames
from camus.genes.repair import repaired
from camus.read.features import assays_in
from helpers import accuracy

SYMBOLS = ["CD3D", "HLA-DRA", "MARCH3", "SEPT2", "DEC1", "7SK"]
IDS = [f"ENSG{number:011d}" for number in range(6)]


def with_dates(*dates):
    return ["CD3D", "HLA-DRA", *dates, "7SK"]


@pytest.mark.parametrize(
    "names",
    [
        with_dates("3-Mar", "2-Sep", "1-Dec"),
        with_dates("Mar-03", "Sep-02", "Dec-01"),
        with_dates("03. Mrz", "02. Sep", "01. Dez"),
        with_dates("2021-03-03 00:00:00", "2021-09-02", "2021-12-01"),
        with_dates("3/3/2021", "9/2/2021", "12/1/2021"),
        with_dates("44258", "44441", "44531"),
        with_dates("MARCHF3", "SEPTIN2", "DEC1"),
        ["CD3D", "HLA.DRA", "X3.Mar", "X2.Sep", "X1.Dec", "X7SK"],
        [f"GRCh38_{symbol}" for symbol in SYMBOLS],
        [f"{gene_id}.4_{symbol}" for gene_id, symbol in zip(IDS, SYMBOLS, strict=True)],
        [f"{symbol}|{gene_id}" for gene_id, symbol in zip(IDS, SYMBOLS, strict=True)],
    ],
)
def test_each_spelling_finds_its_gene(names):
    links = match_genes(GeneNames.of(SYMBOLS), GeneNames.from_var(pd.DataFrame(index=names), None, "data")).links
    assert [side.tolist() for side in links.nonzero()] == [list(range(6))] * 2


def test_a_date_that_two_genes_share_is_settled_only_by_alphabetical_order():
    ordered = ["MAPK1", "MAPK3", "MAPT", "1-Mar", "2-Mar", "1-Mar", "10-Mar", "2-Mar"]
    assert repaired(ordered)[3:] == ["MARC1", "MARC2", "MARCH1", "MARCH10", "MARCH2"]
    assert repaired(["ACTB", "1-Mar", "CD4", "1-Mar"]) == ["ACTB", "", "CD4", ""]


@given(st.lists(st.text("ENSG0139-./_ XMarSep", max_size=12), max_size=6))
def test_any_names_keep_their_number(names):
    assert len(repaired(names)) == len(names)


def test_real_names_are_left_alone():
    names = ["Sep15", "Marc1", "mar", "Dec1", "1110002E22Rik", "AL627309.1", "14-3-3zeta", "5-HT2A", "128up", "Oct4"]
    assert repaired(names) == names


def test_features_that_are_not_genes():
    others = ["ERCC-00002", "Blank-12", "BLANK_0006", "NegControlProbe_00042", "CD3_TotalSeqB", "__no_feature"]
    var = pd.DataFrame({"feature_type": "protein_coding"}, index=["ERCC1", "BLNK", "NEGR1", *others])
    assert var.index[assays_in(var)["genes"]].tolist() == ["ERCC1", "BLNK", "NEGR1"]


def test_short_genes_with_coordinates_are_not_peaks():
    var = pd.DataFrame({"chrom": "2L", "start": [100, 900, 2000], "end": [700, 1500, 2900]}, ["RpL3", "CG123", "wg"])
    assert list(assays_in(var)) == ["genes"]
    assert list(assays_in(var.set_axis(["peak1", "peak2", "peak3"]))) == ["peaks"]


def test_a_table_of_ids_leads_into_a_table_of_orthologues(query, reference, tmp_path):
    query.var_names = [f"ENSMUSG{number:011d}.3" for number in range(300)]
    (tmp_path / "ids.tsv").write_text("".join(f"ENSMUSG{n:011d}\tm{n}\n" for n in range(300)))
    (tmp_path / "pairs.tsv").write_text("".join(f"GENE{n}\tm{n}\n" for n in range(300)))
    tables = [tmp_path / "pairs.tsv", tmp_path / "ids.tsv"]
    result = camus.annotate(query, reference, "cell_type", orthologs=tables, methods="scibet", jobs=1)
    assert result.run["references"]["reference1"]["shared_genes"] == 300
    assert accuracy(result.labels["label"], query) > 0.95
