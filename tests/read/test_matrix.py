import anndata
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csc_matrix, csr_array, csr_matrix

from camus.config import Config, MatrixChoice
from camus.errors import InputError
from camus.read.dataset import read_reference
from camus.read.query import read_query
from camus.read.scales import recognise
from helpers import DATA, needs_data, saved


def read(source, **choice):
    return read_query(source, Config(query_settings=choice), allow_scaled=False, has_coordinates=False)


def per_total(x, total):
    return x / x.sum(axis=1, keepdims=True) * total


def z_scores(x):
    return (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-9)


NOISE = np.random.default_rng(0).uniform(0.85, 1.15, (300, 300))
LENGTHS = np.random.default_rng(1).lognormal(0.5, 0.7, 300)


@pytest.mark.parametrize(
    ("change", "scale"),
    [
        (lambda x: x, "counts"),
        (lambda x: x * NOISE, "counts"),
        (lambda x: np.where(NOISE > 1.05, x * 0.5, x), "counts"),
        (lambda x: per_total(x, 1e6), "normalised"),
        (lambda x: per_total(x, 1e6) / LENGTHS, "normalised"),
        (lambda x: per_total(x, 100)[:, :150], "normalised"),
        (lambda x: np.log1p(per_total(x, 1e4)), "log"),
        (lambda x: np.log1p(per_total(x, 1e4))[:, :150], "log"),
        (np.log1p, "log"),
        (lambda x: np.log2(1 + x), "log2"),
        (lambda x: np.log2(1 + per_total(x, 1e4))[:, :150], "log2"),
        (lambda x: np.log2(1 + per_total(x, 1e6) / LENGTHS), "log2"),
        (lambda x: np.log10(1 + per_total(x, 1e4)), "log10"),
        (z_scores, "scaled"),
    ],
)
def test_recognises_what_a_matrix_holds(query, change, scale):
    assert recognise(csr_array(change(query.X.toarray()).astype(np.float32))) == scale


@needs_data
@pytest.mark.parametrize("path", sorted(DATA.glob("rna/*.h5ad")), ids=lambda path: path.stem)
def test_recognises_real_files(path):
    kinds = {"counts": "counts", "rpkm": "normalised", "fpkm": "normalised", "cpm": "normalised", "lognorm": "log"}
    assert read(path).record["kind"].removesuffix("2") == kinds[anndata.read_h5ad(path, backed="r").uns["x_kind"]]


@pytest.mark.parametrize("on_disk", [False, True])
def test_prefers_counts_then_log_values_wherever_they_are(query, tmp_path, on_disk):
    def found(**choice):
        return read(saved(query, tmp_path / "q.h5ad") if on_disk else query, **choice)

    counts = query.X.toarray()
    query.X = csr_matrix(np.log1p(per_total(counts, 1e4)))
    query.raw = query.copy()
    query = query[:, :100].copy()
    query.X = z_scores(query.X.toarray())
    assert (found().record["matrix"], found().record["kind"], len(found().genes)) == ("raw", "log", 300)
    assert np.array_equal(found().cells.x.toarray(), counts)
    query.layers["spliced"] = counts[:, :100] // 2
    assert found().record["matrix"] == "raw"
    query.layers["counts"] = counts[:, :100]
    assert found().record["matrix"] == "layers/counts"
    assert found(matrix="spliced").record["matrix"] == "layers/spliced"
    assert found(matrix="raw", kind="log2").record["kind"] == "log2"
    query.X = None
    assert found().record["matrix"] == "layers/counts"


@pytest.mark.parametrize("on_disk", [False, True])
@pytest.mark.parametrize("container", [lambda x: x.toarray().astype(np.int64), csc_matrix, lambda x: x.astype(float)])
def test_containers_and_number_types_do_not_matter(query, tmp_path, container, on_disk):
    expected = read(query).fingerprint
    query.X = container(query.X)
    assert read(saved(query, tmp_path / "q.h5ad") if on_disk else query).fingerprint == expected


@given(total=st.sampled_from([100, 1e4, 1e6]), change=st.sampled_from([np.asarray, np.log1p, lambda x: np.log2(1 + x)]))
def test_counts_come_back_from_values_that_were_only_scaled(total, change):
    counts = np.random.default_rng(0).poisson(np.geomspace(0.5, 200, 30), (40, 30))
    counts[:10][counts[:10] < 3] = 0
    found = read(anndata.AnnData(change(per_total(counts, total))))
    assert (found.cells.kind, found.record["counts_recovered"]) == ("counts", True)
    assert np.array_equal(found.cells.x.toarray(), counts)


def test_values_without_steps_are_not_taken_for_counts(query):
    query.X = values = per_total(query.X.toarray(), 1e6) / LENGTHS
    assert read(query).cells.kind == "normalised"
    assert np.allclose(read(query).cells.x.toarray(), values)


def test_stored_zeros_are_dropped_from_a_copy(query):
    query.X.data[:50] = 0
    stored = query.X.nnz
    assert read(query).cells.x.nnz == stored - 50
    assert query.X.nnz == stored


def test_layers_split_by_sample_are_joined(query):
    expected, first = read(query).fingerprint, (np.arange(300) < 100)[:, None]
    query.layers = {"counts.1": query.X.toarray() * first, "counts.2": query.X.toarray() * ~first}
    query.X = None
    assert read(query).fingerprint == expected


@pytest.mark.parametrize(("value", "message"), [(np.nan, "non-finite"), (np.inf, "non-finite"), (-1, "negative")])
def test_one_bad_value_is_refused_with_its_cell(query, value, message):
    query.X.data[query.X.indptr[7]] = value
    with pytest.raises(InputError, match=f"{message}.*cell10-7"):
        read(query)


def test_a_row_on_another_scale_is_refused(query):
    x = np.log1p(per_total(query.X.toarray(), 1e4))
    x[123] = np.expm1(x[123])
    query.X = x
    with pytest.raises(InputError, match=r"too large for log values.*cell10-123"):
        read(query)


def test_no_usable_matrix_says_what_was_found(query):
    query.X = z_scores(query.X.toarray())
    with pytest.raises(InputError, match="no usable matrix: X holds scaled values"):
        read(query)
    with pytest.raises(InputError, match=r"no matrix 'counts'\. Choose one of: X"):
        read(query, matrix="counts")


def test_blank_labels_and_unused_categories_are_not_types(reference):
    types = reference.obs["cell_type"].astype("category").cat.add_categories(["unused", " ", "Unknown"])
    types.iloc[:3] = [np.nan, " ", "Unknown"]
    reference.obs["cell_type"] = types
    data = read_reference(reference, "ref", MatrixChoice(), "Cell_Type")
    assert (len(data.labels.types), len(data.cells), data.record["cells_left_out"]) == (5, 297, 3)
