import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camus.errors import InputError
from camus.genes.names import GeneNames
from camus.labels.markers import read_markers
from camus.labels.user_map import Rule, read_label_map
from camus.read import tables
from camus.read.tables import escape, read_rows, unescape

cell = st.text("abcXYZ019 /+-β", min_size=1, max_size=8).map(str.strip).filter(bool)


@given(
    rows=st.lists(st.tuples(cell, cell).map(list), min_size=1, max_size=8),
    separator=st.sampled_from("\t,;"),
    newline=st.sampled_from(["\n", "\r\n"]),
    above=st.sampled_from(["", "\ufeff", "My table\n\n", "# a, b\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    padded=st.booleans(),
)
def test_a_table_reads_the_same_however_it_was_saved(
    tmp_path_factory, rows, separator, newline, above, quoting, padded
):
    text = io.StringIO()
    written = [*([*row, ""] for row in rows), ["", "", ""]] if padded else rows
    csv.writer(text, delimiter=separator, lineterminator=newline, quoting=quoting).writerows(written)
    path = tmp_path_factory.getbasetemp() / "table.txt.gz"
    path.write_bytes(gzip.compress((above + text.getvalue()).encode()))
    assert read_rows(path) == rows


@given(st.text("'=+-@\t1.a", max_size=6))
def test_escaped_text_is_no_formula_and_comes_back(text):
    assert unescape(escape(text)) == text
    assert not escape(text).startswith(("=", "@", "\t", "+a", "-a"))


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "two columns"), (b"\xff\xfe\x00a", "UTF-8"), (b"a\tb\n" * 50, "over the limit")]
)
def test_unreadable_tables_are_refused(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(tables, "MAX_CHARACTERS", 100)
    (tmp_path / "t.tsv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_rows(tmp_path / "t.tsv")


@pytest.mark.parametrize(
    "text",
    [
        "cell_type\tgene\nT cell\tCD3D\nT cell\tCD3E\nB cell\tMS4A1\n",
        "Markers\n\nGene;Cell Type;note\nCd3d;T cell;x\ncd3e;T cell;\nMs4a1;B cell;y\n",
        "T cell\tCD3D, CD3E\nB cell\tMS4A1, ABSENT\n",
        "type,markers\nT cell,CD3D,CD3E\nB cell,MS4A1\n",
        "T cell,B cell\nCD3D,MS4A1\nCD3E,\n",
        "type,gene\nT\xa0cell,CD3D\n,CD3E\nB cell,MS4A1\n",
        '"avg_log2FC" "cluster" "gene"\n"a" 2 "T cell" "CD3D"\n"b" 1 "T cell" "CD3E"\n"c" -2 "B cell" "CD3E"\n'
        '"d" 3 "B cell" "MS4A1"\n',
        "CD3D,T cell\nCD3E,T cell\nMS4A1,B cell\n",
    ],
)
def test_marker_tables_in_every_layout(tmp_path, text):
    (tmp_path / "m.tsv").write_text(text)
    markers = read_markers(tmp_path / "m.tsv", GeneNames.of(["ACTB", "CD3D", "CD3E", "MS4A1"]), [])
    assert {name: genes.tolist() for name, genes in markers.items()} == {"T cell": [1, 2], "B cell": [3]}


def test_label_maps_rename_or_nest(tmp_path):
    path = tmp_path / "map.csv"
    path.write_text("Label,Type\nc7,T cell\n")
    assert read_label_map(path) == [Rule("", "c7", "T cell", "")]
    path.write_text("parent\tlabel\nT cell\tCD4\n")
    assert read_label_map(path) == [Rule("", "CD4", "CD4", "T cell")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("c7,T cell\n", "needs a header"),
        ("label,type\n", "no rows"),
        ("label,type\nc7,T\nc7,B\n", "two different rows"),
        ("label,parent\na,b\nb,a\n", "own ancestor"),
        ("label,type,parent\na,T,x\nb,T,y\n", "two parents"),
    ],
)
def test_ambiguous_label_maps_are_refused(tmp_path, text, message):
    (tmp_path / "map.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_label_map(tmp_path / "map.csv")
