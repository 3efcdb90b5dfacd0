import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

from camus.compute import adapted_correlation, column_moments, fit_components, log_normalised, nearest, sample_per_group
from camus.data import Cells, Memo, step
from camus.testing import simulate


@pytest.mark.parametrize("n_cells", [100, 1500])
def test_components_equal_dense_pca_of_capped_z_scores(n_cells):
    x = log_normalised(Cells(csr_array(simulate(n_cells, n_genes=500).X)))
    dense = x.toarray().astype(np.float64)
    assert np.allclose(column_moments(x), [dense.mean(axis=0), dense.var(axis=0, ddof=1)], atol=1e-5)
    scaled = np.minimum((dense - dense.mean(axis=0)) / np.maximum(dense.std(axis=0, ddof=1), 1e-9), 2)
    expected = PCA(4, svd_solver="full").fit_transform(scaled)
    assert np.allclose(np.abs(fit_components(x, 4, cap=2).project(x)), np.abs(expected), atol=0.02)


def test_the_index_for_large_searches_finds_nearly_all_neighbours():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(25_000, 10)) + 4 * rng.normal(size=(20, 10))[rng.integers(20, size=25_000)]
    found, exact = nearest(points, points, 10)[0][:200], cdist(points[:200], points).argsort(axis=1)[:, :10]
    assert np.mean([np.isin(a, b).mean() for a, b in zip(found, exact, strict=True)]) > 0.97


@given(st.lists(st.integers(0, 4), min_size=1, max_size=60).map(np.array), st.integers(1, 8))
def test_sampling_caps_each_group(codes, limit):
    rows = sample_per_group(codes, limit, np.random.default_rng(0))
    assert np.array_equal(np.bincount(codes[rows]), np.minimum(np.bincount(codes), limit))
    assert len(set(rows)) == len(rows)


def test_correlation_survives_a_shift_per_gene_and_a_lopsided_query():
    rng = np.random.default_rng(0)
    means, truth = rng.exponential(size=(4, 200)), np.repeat([0, 1], [190, 10])
    x = means[truth] + 2 * rng.random(200) + rng.exponential(size=(200, 200))
    correlation = adapted_correlation(csr_array(x.astype(np.float32)), means, np.ones(200))
    assert np.mean(correlation.argmax(axis=1) == truth) > 0.97


def test_a_step_is_computed_once_for_all_who_share_its_folder(tmp_path):
    calls = []

    @step
    def scaled(cells, factor=2):
        calls.append(factor)
        return cells.x.data * factor

    first, second = (Cells(csr_array(np.eye(3)), memo=Memo(tmp_path)) for _ in range(2))
    assert scaled(first).tolist() == scaled(second, factor=2).tolist() == [2, 2, 2]
    assert scaled(second, 3).tolist() == [3, 3, 3]
    assert calls == [2, 3]
    assert not scaled(first).flags.writeable
