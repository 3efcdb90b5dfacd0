import pytest
from hypothesis import given
from hypothesis import strategies as st

from camus.labels.spelling import are_codes, encode, spelling_keys


@pytest.mark.parametrize(
    "names",
    [
        ("T cells", "t_cell", "T-Cell", "Tcells", "T"),
        ("β cell", "Beta", "beta cells", "BetaCell"),
        ("CD4 Naive T", "naive CD4 T cells"),
        ("monocytes", "Monocyte"),
        ("microglia/macrophage", "Microglia/Macrophages"),
    ],
)
def test_spellings_of_one_name_share_a_key(names):
    assert set.intersection(*map(spelling_keys, names))


@pytest.mark.parametrize(
    "names",
    [("CD4+ T", "CD4- T"), ("CD4+ CD8- T", "CD4- CD8+ T"), ("L2/3", "L23"), ("T cell", "NK T cell"), ("a1", "a2")],
)
def test_different_types_share_none(names):
    assert not set.intersection(*map(spelling_keys, names))


@given(st.text(max_size=20))
def test_any_text_has_a_key(text):
    assert spelling_keys(text)


@given(st.lists(st.sampled_from(["a", " a", "B", "", None, "NaN", "unknown"]), min_size=1))
def test_encoding_keeps_names_and_blanks_the_rest(values):
    codes, types = encode(values)
    assert [types[code] if code >= 0 else None for code in codes] == [
        value.strip() if value in ("a", " a", "B") else None for value in values
    ]


def test_codes_are_told_from_names():
    assert are_codes(["c7", "cluster 2", "12", "CD4 T", "L5"]) == [True, True, True, False, False]
    assert are_codes(["atlas_1", "atlas_2"]) == are_codes(["A", "B"]) == [True, True]
    assert are_codes(["2-cell", "4-cell"]) == are_codes(["T", "B"]) == [False, False]
