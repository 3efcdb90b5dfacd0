import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

from camus.compute import nearest, neighbour_average
from camus.errors import InputError
from camus.evaluate.diagnostics import silhouette
from camus.evaluate.similarity import connectivities, read_similarity
from camus.metrics import combined_similarity, composition, cross_omics_similarity, separation, type_similarity
from camus.testing import easy_chromatin_task, simulate

labels = st.lists(st.sampled_from("abcd"), max_size=20).map(lambda names: ["a", *names])


def square(names, values):
    return pd.DataFrame(values, index=list(names), columns=list(names))


def test_the_similarity_of_a_worked_example():
    rna = square("abr", [[1, 0.2, 0.7], [0.2, 1, 0.1], [0.7, 0.1, 1]])
    atac = square("abxy", [[1, 0.4, 0.8, 0.1], [0.4, 1, 0.5, 0.3], [0.8, 0.5, 1, 0], [0.1, 0.3, 0, 1]])
    expected = [[1, 0.3, 0.7], [0.3, 1, 0.1], [0.8, 0.5, (0.8 * 0.7 + 0.5 * 0.1) / 2], [0.1, 0.3, 0]]
    assert combined_similarity(rna, atac).loc[list("abxy"), list("abr")].to_numpy() == pytest.approx(np.array(expected))


def test_connectivities_equal_scanpys_paga():
    import scanpy

    rng = np.random.default_rng(0)
    codes = rng.choice(4, 200, p=[0.4, 0.3, 0.2, 0.1])
    points = rng.normal(size=(200, 2)) + codes[:, None]
    edges = neighbour_average(nearest(points, points, 10)[0][:, 1:], 200).sign()
    graphs = dict.fromkeys(("distances", "connectivities"), csr_matrix(edges))
    adata = AnnData(obs=pd.DataFrame({"type": pd.Categorical(codes)}, index=map(str, range(200))), obsp=graphs)
    adata.uns["neighbors"] = {"params": {"n_neighbors": 10}}
    scanpy.tl.paga(adata, "type")
    assert connectivities(edges, codes) == pytest.approx(adata.uns["paga"]["connectivities"].toarray())


def test_halves_of_one_type_are_the_most_similar_and_the_seed_decides_the_rest():
    sides = [simulate(seed=seed) for seed in (0, 1)]
    names = [
        np.where((side.obs["cell_type"] == "B cell") & (np.arange(300) % 2), "twin", side.obs["cell_type"])
        for side in sides
    ]
    first, again = (type_similarity(sides[0].X, names[0], sides[1].X, names[1]) for _ in range(2))
    assert first.equals(again)
    assert np.diag(first) == pytest.approx(1)
    assert first.loc["twin"].drop("twin").idxmax() == "B cell"


def test_a_similarity_file_keeps_names_as_text(tmp_path):
    (tmp_path / "s.csv").write_text("\ufeff,1, NA\r\n1,1,0.5\r\nNA ,0.5,1\r\n")
    assert read_similarity(tmp_path / "s.csv").loc["NA"].to_dict() == {"1": 0.5, "NA": 1}


@pytest.mark.parametrize("text", ["", ",a\na,2\n", ",a\na,high\n", ",a\na,1\na,1\n", ";a\na;1\n"])
def test_a_bad_similarity_file_is_refused(text, tmp_path):
    (tmp_path / "s.csv").write_text(text)
    with pytest.raises(InputError, match=r"s\.csv"):
        read_similarity(tmp_path / "s.csv")


def test_the_composition_of_a_worked_example():
    there, back = 0.75 * np.log(1.5) + 0.25 * np.log(0.5), 0.5 * np.log(2 / 3) + 0.5 * np.log(2)
    found = composition(list("aaabrrrs"), list("abx"))
    assert list(found.values()) == pytest.approx([2 / 4, 4 / 8, 1 / 3, 1 / 3, there, back, (there + back) / 2])
    assert np.isnan(composition(["a"], ["b"])["discrepancy"])


@given(labels, labels)
def test_discrepancy_mirrors_and_vanishes_for_equal_proportions(first, second):
    assert composition(first, second)["discrepancy"] == pytest.approx(composition(second, first)["discrepancy_reverse"])
    assert composition(first, second)["discrepancy"] > -1e-12
    assert list(composition(first, first * 2).values()) == pytest.approx([0] * 7)


def test_cross_omics_similarity_of_a_worked_example():
    rna, activity = [[5, 0, 0], [1, 1, 0], [9, 9, 9]], [[2, 0, 0], [0, 3, 3], [7, 0, 0]]
    assert cross_omics_similarity(rna, list("abr"), activity, list("aba")).to_dict() == pytest.approx(
        {"a": 1, "b": -0.5}
    )


def test_cross_omics_similarity_on_many_genes_finds_the_type_that_differs():
    first, second, other = (simulate(100, seed=seed, n_genes=2500, tissue=seed // 2) for seed in range(3))
    names = second.obs["cell_type"].to_numpy()
    x = np.where((names == "B cell")[:, None], other.X.toarray(), second.X.toarray())
    found = cross_omics_similarity(first.X, first.obs["cell_type"], x, names)
    assert found["B cell"] < 0.2 < 0.8 < found.drop("B cell").min()


def test_the_silhouette_of_a_worked_example():
    points = np.array([[0.0], [1], [4], [5]])
    assert silhouette(points, np.array(list("aabb"))) == pytest.approx((3.5 / 4.5 + 2.5 / 3.5) / 2)
    assert np.isnan(silhouette(points, np.array(list("aaaa"))))


def test_true_types_separate_on_peaks_genes_and_umap_and_shuffled_ones_do_not():
    task, truth = easy_chromatin_task()
    genes, peaks, truth = task.query.x[:-1], task.query.peaks.x[:-1], truth[:-1]
    assert separation(genes, truth, space="umap") > separation(genes, truth) > 0.3
    assert separation(peaks, truth, peaks=True) > 0.05 > 0 > separation(peaks, truth[::-1], peaks=True)
