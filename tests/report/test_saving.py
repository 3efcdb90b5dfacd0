import errno
import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import camus
from camus.csv_files import read_csv, write_csv
from camus.report import page
from camus.report.extracts import Extracts

TEXT = st.text("ab=+-@'\",\r\n\t é01.", max_size=5) | st.sampled_from(["NA", "nan", "True", "007", "1e3"])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@given(st.lists(st.tuples(TEXT, st.floats(), st.integers(-9, 9), st.booleans()), min_size=1, max_size=4), st.booleans())
def test_a_table_reads_back_as_it_was(tmp_path_factory, rows, categorical):
    table, path = pd.DataFrame(rows, columns=["text", "x", "n", "flag"]), tmp_path_factory.getbasetemp() / "table.csv"
    write_csv(table.astype({"text": "category"}) if categorical else table, path)
    pd.testing.assert_frame_equal(read_csv(path, {"text"}), table, check_exact=True)


def test_the_files_are_plain_csv_without_formulas(tmp_path):
    table = pd.DataFrame({"text": ["=1+1", "-1"], "x": [1.0, np.nan], "flag": [True, False]})
    write_csv(table, tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text() == "text,x,flag\n'=1+1,1.0,True\n-1,,False\n"


def test_a_result_reads_back_whole(saved_run, tmp_path, monkeypatch):
    monkeypatch.setattr("camus.result.PARQUET_ROWS", 100)
    saved_run[0].save(tmp_path)
    before, after = saved_run[0], camus.Result.load(tmp_path)
    for name in ("labels", "ranking", "candidates", "label_map"):
        pd.testing.assert_frame_equal(getattr(after, name), getattr(before, name))
    for name in ("cell_map", "markers"):
        pd.testing.assert_frame_equal(getattr(after.extracts, name), getattr(before.extracts, name))


@pytest.mark.parametrize("has_earlier", [False, True])
def test_ctrl_c_at_any_move_leaves_the_folder_as_it_was(result, tmp_path, monkeypatch, has_earlier):
    monkeypatch.setattr(page, "report_html", lambda result: f'<meta name="generator" content="CAMUS ">{id(result)}')
    if has_earlier:
        replace(result, ranking=result.ranking.head(2), extracts=Extracts()).save(tmp_path)
    before, move = contents(tmp_path), Path.replace
    for fatal in range(14 if has_earlier else 8):
        moves = itertools.count()

        def interrupted(source, target, moves=moves, fatal=fatal):
            move(source, target)
            if next(moves) == fatal:
                raise KeyboardInterrupt

        monkeypatch.setattr(Path, "replace", interrupted)
        with pytest.raises(KeyboardInterrupt):
            result.save(tmp_path)
        assert contents(tmp_path) == before


def test_a_full_disk_leaves_the_earlier_result(result, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    result.save(tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(OSError, match="No space"):
        replace(result, ranking=result.ranking.head(2)).save(tmp_path)
    assert contents(tmp_path) == before


def test_a_fault_in_drawing_keeps_the_result_and_leaves_nothing_stale(result, tmp_path, monkeypatch, caplog):
    result.save(tmp_path)
    monkeypatch.setattr(page, "report_html", lambda _: 1 / 0)
    replace(result, extracts=Extracts()).save(tmp_path)
    assert set(contents(tmp_path)) == {"run.json", "labels.csv", "ranking.csv", "candidates.parquet", "label_map.csv"}
    assert "no report.html" in caplog.text


@pytest.mark.parametrize("name", ["report.html", "report_map.parquet"])
def test_a_user_s_file_beside_a_result_is_never_replaced(result, tmp_path, name):
    result.save(tmp_path)
    pd.DataFrame({"mine": [1]}).to_parquet(tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(camus.InputError, match=f"{name} that CAMUS did not write"):
        result.save(tmp_path)
    assert contents(tmp_path) == before and camus.Result.load(tmp_path).selected == result.selected
