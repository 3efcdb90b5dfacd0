import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import camus
from camus.testing import TYPES, simulate
from camus_plugins.strategies.ensemble import average
from helpers import accuracy, by_candidate, truth_of

FIRST, SECOND = (np.array([[0.6, 0.4]]), np.array([0, 1])), (np.array([[0.2, 0.8]]), np.array([0, 2]))


def normalised(*values):
    return pytest.approx(np.array([values]) / sum(values), abs=1e-6)


def test_ensemble_averages_shared_types_and_appends_unique_ones():
    tables = [(*FIRST, 0.75), (*SECOND, 0.25)]
    assert average(tables, 3, weigh_unique=False) == normalised(0.5, 0.4, 0.8)
    assert average(tables, 3, weigh_unique=True) == normalised(0.5, 0.3, 0.2)
    assert average([(*FIRST, -0.1), (*SECOND, 0)], 3, weigh_unique=False) == normalised(0.4, 0.4, 0.8)


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=5))
def test_an_ensemble_of_copies_is_the_copy(scores):
    assert average([(*FIRST, score) for score in scores], 2, weigh_unique=False) == normalised(0.6, 0.4)


def test_each_reference_contributes_the_types_that_only_it_has(query):
    references = [simulate(seed=seed) for seed in (11, 12, 13)]
    references = [adata[np.isin(truth_of(adata), TYPES[start : start + 3])] for start, adata in enumerate(references)]
    result = camus.annotate(query, references, "cell_type", methods="profile-match,seurat,scibet")
    singles = result.ranking.query("strategy == 'single'")["candidate"]
    assert max(accuracy(result.candidates[name], query) for name in singles) <= 0.6
    assert accuracy(result.candidates["consensus"], query) > 0.97
    assert accuracy(result.candidates["multi-ref:scibet"], query) > 0.97
    assert accuracy(result.labels["label"], query) > 0.97
    assert set(result.ranking.query("strategy == 'ensemble'")["method"]) == {"profile-match", "seurat"}


def test_columns_vote_with_blanks_as_abstentions(query):
    half = np.arange(300) % 2 == 0
    query.obs["even"], query.obs["odd"] = np.where(half, truth_of(query), ""), np.where(half, None, truth_of(query))
    result = camus.annotate(query, columns=["even", "odd"])
    assert accuracy(result.candidates["consensus"], query) == 1
    assert by_candidate(result, "coverage")["even"] == 0.5


def test_the_consensus_does_not_grade_itself(query):
    rng = np.random.default_rng(0)
    columns = [f"noise{number}" for number in range(3)]
    for column in columns:
        query.obs[column] = rng.permutation(truth_of(query))
    scores = by_candidate(camus.rank(query, columns, strategies=["consensus"]))
    assert scores["consensus"] == pytest.approx(1 / len(TYPES), abs=0.06)
    assert scores.index[-1] == "consensus"
