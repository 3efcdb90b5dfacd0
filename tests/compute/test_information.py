import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_mutual_info_score

import camus

pairs = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 4)), min_size=1, max_size=80).map(lambda p: np.array(p).T)


@given(pairs)
def test_equals_scikit_learn(pair):
    identical = len(set(zip(*pair, strict=True))) == len(set(pair[0])) == len(set(pair[1]))
    assert camus.score(*pair) == pytest.approx(1 if identical else adjusted_mutual_info_score(*pair), abs=1e-9)


@given(pairs, st.permutations(range(7)))
def test_is_symmetric_and_blind_to_names(pair, renaming):
    renamed = [f"type {renaming[code]}" for code in pair[0]]
    assert camus.score(pair[1], renamed) == pytest.approx(camus.score(*pair), abs=1e-9)


def test_equals_scikit_learn_on_many_cells_and_uneven_groups():
    rng = np.random.default_rng(0)
    clusters = rng.geometric(0.3, 50_000)
    labels = np.where(rng.random(50_000) < 0.4, rng.geometric(0.5, 50_000), clusters)
    assert camus.score(labels, clusters) == pytest.approx(adjusted_mutual_info_score(labels, clusters), abs=1e-9)


def test_missing_labels_are_one_more_group():
    assert camus.score(["a", "a", None, np.nan], [0, 0, 1, 1]) == 1


def test_unequal_lengths_are_refused():
    with pytest.raises(camus.InputError, match="one label and one cluster per cell"):
        camus.score([1, 2], [1])
