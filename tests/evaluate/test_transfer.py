import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import balanced_accuracy_score, precision_recall_fscore_support

from camus.errors import InputError
from camus.evaluate.transfer import COMMON, SPECIFIC
from camus.metrics import entropy_and_enrichment, transfer_metrics, weighted_accuracy

REFERENCE = list("aabc")
TRUTH = list("aaabx")
TABLE = pd.DataFrame([[0.8, 0.2, 0], [0.6, 0.4, 0], [0.1, 0.2, 0.7], [0, 1, 0], [0.5, 0.5, 0]], columns=list("abc"))
SIMILARITY = pd.DataFrame([[1, 0.5, 0], [0.5, 1, 0], [0.2, 0.6, 0.9]], index=list("abx"), columns=list("abc"))

tables = arrays(np.float64, (8, 3), elements=st.integers(1, 9)).map(
    lambda x: pd.DataFrame(x / x.sum(1, keepdims=True), columns=list("abc"))
)
truths = st.lists(st.sampled_from("abcx"), min_size=8, max_size=8).filter(lambda names: 0 < names.count("x") < 8)


def test_a_worked_example():
    entropy = -(np.log(1 / 3) / 3 + 2 * np.log(2 / 3) / 3) / np.log(3)  # 0.5 / 0.5 against 0.5 / 0.25
    assert transfer_metrics(TRUTH, TABLE, REFERENCE, similarity=SIMILARITY) == pytest.approx(
        {
            "overall_accuracy": 3 / 4,
            "balanced_accuracy": (2 / 3 + 1) / 2,
            "macro_f1": (4 / 5 + 1 + 0) / 3,  # c is only predicted, and adds a zero
            "weighted_accuracy": (0.9 + 0.8 + 0.2 + 1) / 4,
            "macro_precision": 2 / 3,
            "macro_recall": (2 / 3 + 1) / 3,
            "specific_weighted_accuracy": 0.4,
            "entropy": entropy,
            "enrichment": 2 / 3,
            "entropy_enrichment_f1": 2 * entropy / 3 / (entropy + 1 / 3),
            "all_overall_accuracy": 3 / 5,
            "all_weighted_accuracy": 3.3 / 5,
            "all_macro_f1": (2 / 3 + 1) / 4,
            "all_macro_precision": (2 / 3 + 1) / 4,
            "all_macro_recall": (2 / 3 + 1) / 4,
        }
    )


def test_without_a_similarity_it_is_the_mean_probability_of_the_true_type():
    assert weighted_accuracy(TRUTH, TABLE) == pytest.approx((0.8 + 0.6 + 0.1 + 1) / 5)


@pytest.mark.parametrize("k", [2, 3, 10])
def test_the_extremes_of_entropy_and_enrichment(k):
    shares = np.arange(1, k + 1) / np.arange(1, k + 1).sum()
    undecided, certain = (list(entropy_and_enrichment(table, shares).values()) for table in ([shares], np.eye(k)))
    assert undecided == pytest.approx([1, 1 / k, 2 * (k - 1) / (2 * k - 1)])
    assert certain == pytest.approx([0, 1, 0])


def test_metrics_without_cells_to_judge_are_missing():
    only_common, only_new = (transfer_metrics([name] * 5, TABLE, REFERENCE) for name in "ax")
    assert np.isnan([only_common[name] for name in SPECIFIC] + [only_new[name] for name in COMMON]).all()
    assert np.isnan(entropy_and_enrichment([[1.0]], [1.0])["entropy_enrichment_f1"])


def test_given_labels_count_instead_of_the_likeliest_and_abstaining_is_wrong():
    marks = transfer_metrics(TRUTH, TABLE, REFERENCE, predicted=["unknown", "b", "a", "b", "a"])
    assert (marks["overall_accuracy"], marks["weighted_accuracy"]) == pytest.approx((0.5, 2.5 / 4))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"reference_labels": list("ab")}, "column 'c'"),
        ({"truth": TRUTH[:3]}, "each of the 3"),
        ({"similarity": SIMILARITY.drop("x")}, "query's 'x'"),
    ],
)
def test_inputs_that_do_not_fit_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        transfer_metrics(**{"truth": TRUTH, "probabilities": TABLE, "reference_labels": REFERENCE} | arguments)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(truths, tables)
def test_metrics_are_shares_equal_scikit_learn_and_ignore_order(truth, table):
    marks = transfer_metrics(truth, table, REFERENCE)
    assert all(0 <= value <= 1 + 1e-9 for value in marks.values())
    common = np.array(truth) != "x"
    pair = np.array(truth)[common], table.idxmax(axis=1)[common]
    macro = precision_recall_fscore_support(*pair, average="macro", zero_division=0)[:3]
    ours = [marks[name] for name in ("balanced_accuracy", "macro_precision", "macro_recall", "macro_f1")]
    assert ours == pytest.approx([balanced_accuracy_score(*pair), *macro])
    assert transfer_metrics(truth[::-1], table[::-1], REFERENCE[::-1]) == pytest.approx(marks)
