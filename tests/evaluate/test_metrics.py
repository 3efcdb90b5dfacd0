import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel
from sklearn.metrics import accuracy_score, f1_score, recall_score

from camus.evaluate.metrics import annotation_quality, paired_p_value, selection_quality

shares = st.integers(0, 10).map(lambda tenths: tenths / 10)
groups = st.lists(st.lists(st.tuples(shares, shares), min_size=2, max_size=6), min_size=1, max_size=5)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("bcd")), min_size=1))
def test_quality_equals_scikit_learn(pairs):
    truth, predicted = np.array(pairs, dtype=object).T
    f1 = [f1_score(truth, predicted, average=average, zero_division=0) for average in ("macro", "weighted")]
    recall = recall_score(truth, predicted, labels=sorted(set(truth)), average="macro")
    expected = [accuracy_score(truth, predicted), recall, *f1]
    assert list(annotation_quality(truth, predicted).values()) == pytest.approx(expected)


@given(groups)
def test_selection_metrics_are_consistent(groups):
    groups = [tuple(np.array(group).T) for group in groups]
    quality = selection_quality(groups)
    assert quality["top_1"] == quality["best_in_top_1"] <= quality["top_2"] <= quality["top_3"]
    assert quality["regret"] == pytest.approx(quality["best"] - quality["selected"])
    assert 0 <= quality["regret"] <= quality["worst_regret"] + 1e-12
    perfect = selection_quality([(accuracies, accuracies) for _, accuracies in groups])
    assert (perfect["top_1"], perfect["regret"]) == (1, 0)


def test_the_two_readings_of_top_k_differ():
    quality = selection_quality([(np.array([3.0, 2, 1]), np.array([0.8, 0.1, 0.9]))])
    assert (quality["top_2"], quality["best_in_top_2"], quality["chance_top_2"]) == (1, 0, 2 / 3)
    assert (quality["regret"], quality["random_expected"]) == pytest.approx((0.1, 0.6))


def test_the_paired_test_equals_scipy():
    first, second = np.random.default_rng(0).random((2, 12))
    assert paired_p_value(first - second) == pytest.approx(ttest_rel(first, second).pvalue)
