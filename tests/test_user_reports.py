"""Faults that users of other annotation tools have reported, where no other test holds CAMUS to the right value."""

import anndata
import numpy as np
import pytest
from scipy.sparse import csr_array, csr_matrix

import camus
from camus.config import Config, MatrixChoice
from camus.read.dataset import read_reference
from camus.read.query import read_query
from camus.testing import simulate
from helpers import accuracy, truth_of

pytestmark = pytest.mark.filterwarnings("ignore:.*names are not unique")
QUICK = {"label_key": "cell_type", "methods": "profile-match,scibet", "jobs": 1}


@pytest.fixture(scope="module")
def clean():
    return camus.annotate(simulate(seed=10), simulate(seed=11), **QUICK).labels["label"].tolist()


def test_repeated_genes_are_summed_and_counted(query, reference, clean):
    x = query.X.toarray()
    halves = np.hstack([x[:, :5] // 2, x[:, 5:], x[:, :5] - x[:, :5] // 2])
    repeated = anndata.AnnData(halves, query.obs, {"var_names": [*query.var_names, *query.var_names[:5]]})
    result = camus.annotate(repeated, reference, **QUICK)
    assert result.labels["label"].tolist() == clean
    assert [result.run["references"]["reference1"][key] for key in ("shared_genes", "genes_merged")] == [300, 5]


def test_log_values_of_any_total_and_mixed_number_types_give_the_same_labels(query, reference, clean):
    x = query.X.toarray().astype(np.float64)
    query.X = np.log1p(x / x.sum(axis=1, keepdims=True) * np.median(x.sum(axis=1)))
    reference.X = reference.X.astype(np.int64)
    assert camus.annotate(query, reference, **QUICK).labels["label"].tolist() == clean


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint64, np.float16, np.float64])
def test_any_number_type_and_wide_indices_give_the_same_matrix(query, dtype):
    query.X = x = csr_array(query.X.minimum(200))
    expected = read_query(query, Config()).fingerprint
    x.indices, x.indptr = x.indices.astype(np.int64), x.indptr.astype(np.int64)
    for layout in (x, np.asfortranarray(x.toarray().astype(dtype))):
        query.X = layout
        assert read_query(query, Config()).fingerprint == expected


def test_a_lazy_array_is_refused_by_name(query):
    query.X = query.X.toarray().view(type("Array", (np.ndarray,), {"__module__": "dask.array.core"}))
    with pytest.raises(camus.InputError, match="dask array"):
        read_query(query, Config())


def test_one_cell_types_repeated_barcodes_and_empty_cells_pass_the_default_panel(query, reference):
    types = truth_of(reference)
    reference = reference[(types != "tuft cell") | (np.cumsum(types == "tuft cell") == 1)].copy()
    reference.obs_names = ["same"] * reference.n_obs
    query.obs_names = [f"barcode{number % 100}" for number in range(300)]
    query.X = csr_matrix(query.X.multiply((np.arange(300) != 7)[:, None]))
    result = camus.annotate(query, reference, "cell_type", jobs=1)
    assert result.labels["cell"].tolist() == query.obs_names.tolist()
    assert result.labels["label"].iloc[7] == "unknown"
    assert (result.ranking["status"] == "ok").all()
    assert result.run["references"]["reference1"]["types"] == 5
    common = truth_of(query) != "tuft cell"
    assert accuracy(result.labels["best_guess"][common], query[common]) > 0.95


def test_a_one_cell_query_is_told_the_minimum(query):
    with pytest.raises(camus.InputError, match="1 cells; clustering needs at least 10"):
        read_query(query[:1], Config())


def test_a_reference_of_one_cell_per_type_is_used(query, reference):
    tiny = reference[~reference.obs["cell_type"].duplicated().to_numpy()]
    assert len(read_reference(tiny, "tiny", MatrixChoice(), "cell_type").cells) == 5
    assert accuracy(camus.annotate(query, tiny, **QUICK).labels["best_guess"], query) > 0.9


def test_a_few_cells_among_empty_droplets_are_found(query):
    x = csr_matrix(
        (query.X[:20].data, query.X[:20].indices, [0, 0, *query.X[:20].indptr, *[query.X[:20].nnz] * 19_978]),
        (20_000, 300),
    )
    found = read_query(anndata.AnnData(x, var=query.var), Config())
    assert (found.cells.kind, len(found.cells), found.cells.x.sum()) == ("counts", 20_000, query.X[:20].sum())
