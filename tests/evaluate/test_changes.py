import numpy as np
import pytest

from camus import InputError
from camus.evaluate.changes import Change, changed
from camus.testing import simulate


def change(adata, **settings):
    return changed(adata, Change(**settings), "cell_type", np.random.default_rng(0))


def test_no_change_gives_an_equal_copy(query):
    copy = change(query)
    assert (copy.X != query.X).nnz == 0
    assert copy.obs.equals(query.obs)


def test_types_are_dropped_by_name_and_at_random(query):
    assert set(query.obs["cell_type"]) - set(change(query, drop_types="B cell").obs["cell_type"]) == {"B cell"}
    assert change(query, types=0.6).obs["cell_type"].nunique() == 3


def test_skew_keeps_every_type_in_other_proportions():
    sizes = change(simulate(2000), skew=2).obs["cell_type"].value_counts()
    assert len(sizes) == 5
    assert sizes.max() > 5 * sizes.min()


def test_thinning_keeps_its_share_of_the_counts_and_leaves_the_input(query):
    total = query.X.sum()
    assert change(query, reads=0.25).X.sum() == pytest.approx(total / 4, rel=0.02)
    assert query.X.sum() == total
    query.X.data += 0.5
    with pytest.raises(InputError, match="Only counts"):
        change(query, reads=0.5)


def test_noise_and_shuffling_move_labels_and_counts(query):
    moved = change(query, label_noise=0.5).obs["cell_type"] != query.obs["cell_type"]
    assert 0.3 < moved.mean() < 0.5
    shuffled = change(query, shuffle=True)
    assert shuffled.obs_names.equals(query.obs_names)
    assert (shuffled.X != query.X).nnz
    assert np.array_equal(shuffled.X.sum(axis=0), query.X.sum(axis=0))
