import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import camus
from camus.errors import InputError
from camus.labels.spelling import encode
from camus.read.columns import batches_in, labels_in, with_tables
from helpers import accuracy, run_cli, saved

OBS = pd.DataFrame(index=["AAAC-1", "AAAG-1", "AAAT-1"])


def joined(tmp_path, *texts, obs=OBS):
    paths = [tmp_path / f"{number}.csv" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    return labels_in(with_tables(obs, paths, ["cell_type"], "data"), "cell_type", "data").named().tolist()


@pytest.mark.parametrize(
    "text",
    [
        ",cell_type\nAAAC-1,T cell\nAAAG-1,\nAAAT-1,B\n",
        '"cell_type"\n"AAAT.1"\t"B"\n"AAAC.1"\t"T cell"\n"AAAG.1"\tNA\n',
        "\ufeffMy labels;;\n;;\nCell Type;n;Barcode\nB;1;AAAT\nB;2;CCCC\nT cell;3;AAAC\n",
        '"","barcode","cell_type"\n"1","AAAC-1","T cell"\n"2","AAAT-1","B"\n',
        "cell,cell_type\nAAAC-1,T cell\nAAAC-1,T cell\nAAAT-1,B\n",
    ],
)
def test_a_table_of_labels_in_every_layout(tmp_path, text):
    assert joined(tmp_path, text) == ["T cell", "", "B"]


@given(st.permutations(range(3)))
def test_the_order_of_a_tables_rows_does_not_matter(tmp_path_factory, order):
    text = "cell,cell_type\n" + "".join(f"{OBS.index[row]},{'ABC'[row]}\n" for row in order)
    assert joined(tmp_path_factory.getbasetemp(), text) == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["cell,cell_type\nx,A\ny,B\nz,C\n"], "lists the cells of data"),
        (["cell,cell_type\nAAAC-1,A\nAAAC-1,B\nAAAT-1,C\n"], "'AAAC-1' more than once"),
        (["cell,cell_type\nAAAC-1,A\nAAAT-1,B\n", "cell,cell_type\nAAAC-1,B\nAAAT-1,B\n"], "different 'cell_type'"),
        (["cell,kind\nAAAC-1,A\nAAAT-1,B\n"], "no column 'cell_type'"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, texts, message):
    with pytest.raises(InputError, match=message):
        joined(tmp_path, *texts)


def test_rows_counted_from_one_do_not_label_cells_counted_from_zero(tmp_path):
    with pytest.raises(InputError, match="lists the cells"):
        joined(tmp_path, ",cell_type\n1,A\n2,B\n3,C\n", obs=pd.DataFrame(index=["0", "1", "2"]))


def test_repeated_barcodes_are_joined_only_in_the_same_order(tmp_path):
    obs = pd.DataFrame(index=["a", "a", "b"])
    assert joined(tmp_path, "cell,cell_type\na,A\na,B\nb,C\n", obs=obs) == ["A", "B", "C"]
    with pytest.raises(InputError, match="more than once"):
        joined(tmp_path, "cell,cell_type\nb,C\na,A\n", obs=obs)


def test_tables_label_a_reference_and_give_rank_its_columns(query, reference, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reference.obs[::-1].to_csv("types.tsv", sep="\t")
    pd.DataFrame({"good": query.obs["cell_type"]}).to_csv("good.csv")
    pd.DataFrame({"poor": np.roll(query.obs["cell_type"], 1)}, query.obs_names).to_csv("poor.csv")
    reference.to_df().T.to_csv("ref.csv")
    tables = "--labels", "good.csv", "--labels", "poor.csv", "--ref", "ref.csv", "--ref-labels", "types.tsv"
    done = run_cli(
        "rank", saved(query, "q.h5ad"), *tables, "--label-key", "cell_type", "--columns", "poor,good", "--out", "o"
    )
    assert done.exit_code == 0
    result = camus.Result.load("o")
    assert (result.selected, result.run["references"]["ref"]["types"]) == ("good", 5)
    assert accuracy(result.labels["best_guess"], query) == 1


def test_one_label_in_several_encodings_is_one_type():
    codes, types = encode(["naïve", unicodedata.normalize("NFD", "naïve "), "naïve".encode(), "#N/A", np.float32(2)])
    assert (codes.tolist(), types) == ([0, 0, 0, -1, 1], ["naïve", "2"])


@pytest.mark.parametrize("blank", [np.nan, None, " "])
def test_a_blank_batch_is_refused_by_name(blank):
    with pytest.raises(InputError, match="batch column 'donor' is blank in 1 cells"):
        batches_in(OBS.assign(donor=["a", blank, "b"]), "donor", "data")
