import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import ttest_1samp

from camus.evaluate.transfer import COMMON
from camus.metrics import ceilings, effect_tests, rank_methods, scaled_scores, scaling_exponent


def table(rows):
    return pd.DataFrame(rows, columns=["task", "method", *COMMON])


EXAMPLE = table(
    [
        ("one", "a", 0.9, 0.8, 0.5, 0.3),
        ("one", "b", 0.7, 0.4, 0.5, 0.5),
        ("one", "c", 0.5, 0.3, 0.5, 0.2),
        ("one", "baseline", 0.1, 0.0, 0.5, 0.1),
        ("two", "a", 0.2, 0.2, 0.2, 0.2),
        ("two", "b", 0.4, 0.4, 0.4, 0.4),
        ("two", "c", *[np.nan] * 4),
    ]
)


def test_the_ranking_of_a_worked_example():
    one = [(1 + 1 + 0.5 + 0.5) / 4, (0.75 + 0.5 + 0.5 + 1) / 4, (0.5 + 0.375 + 0.5 + 0.25) / 4, 0.5 / 4]
    assert scaled_scores(EXAMPLE)["score"].tolist() == pytest.approx([*one, 0, 1, np.nan], nan_ok=True)
    ranking = rank_methods(EXAMPLE)
    assert ranking["method"].tolist() == ["b", "c", "a", "baseline"]
    assert ranking["score"].tolist() == pytest.approx([(one[1] + 1) / 2, one[2], one[0] / 2, one[3]])
    assert ranking[["rank", "cases", "top_three"]].to_numpy().tolist() == [[1, 2, 2], [2, 1, 1], [3, 2, 2], [4, 1, 0]]


def test_leaving_out_the_baseline_changes_the_scale():
    assert scaled_scores(EXAMPLE, exclude=["baseline"])["score"][2] == pytest.approx(0.5 / 4)


def test_the_ceiling_is_each_metrics_best():
    assert ceilings(EXAMPLE)[COMMON].to_numpy().tolist() == [[0.9, 0.8, 0.5, 0.5], [0.4] * 4]


@given(arrays(np.float64, (5, 4), elements=st.integers(0, 16)), st.integers(1, 8))
def test_scores_are_shares_ignore_units_and_respect_dominance(values, factor):
    first, second = (
        scaled_scores(table([("t", str(i), *row) for i, row in enumerate(x)]))["score"]
        for x in (values, factor * values + 3)
    )
    assert first.between(0, 1).all()
    assert first.tolist() == pytest.approx(second.tolist())
    assert first[0] >= first[1] or (values[0] < values[1]).any()


def effects(sources, values):
    return effect_tests(
        pd.DataFrame({"experiment": "e", "method": "m", "metric": "x", "source": sources, "difference": values})
    ).iloc[0]


def test_tasks_of_one_source_count_once():
    found = effects(list("aaabc"), [0.1, 0.2, 0.3, 0.25, 0.18])
    assert (found["cases"], found["sources"], found["significant"]) == (5, 3, True)
    assert (found["difference"], found["p_value"]) == pytest.approx((0.21, ttest_1samp([0.2, 0.25, 0.18], 0).pvalue))


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=9))
def test_one_source_is_never_significant(values):
    found = effects(["a"] * len(values), values)
    assert np.isnan(found["p_value"])
    assert not found["significant"]


@given(st.floats(0, 3), st.floats(0.01, 100))
def test_a_power_law_gives_its_exponent_whatever_failed(power, factor):
    sizes = np.array([1000.0, 3000, 5000, 50_000])
    assert scaling_exponent(sizes, [*factor * sizes[:3] ** power, np.nan]) == pytest.approx(power, abs=1e-6)
    assert np.isnan(scaling_exponent(sizes[:2], [factor, np.nan]))
