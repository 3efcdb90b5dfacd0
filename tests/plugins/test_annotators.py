import anndata
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array
from scipy.stats import rankdata

import camus
from camus.compute import unit_rows
from camus.plugin.registry import registry
from camus.testing import check_annotator, simulate
from camus_plugins.annotators.scmap import _similarities
from camus_plugins.catalogue.annotators import ANNOTATORS
from helpers import HUMAN_MOUSE, accuracy, by_candidate, needs, needs_data, rna, spatial, truth_of

BRIEF = {
    "came": {"epochs": 120, "warm_up": 60, "learning_rate": 2e-3},
    "stamapper": {"epochs": 200, "warm_up": 10, "width": 128, "learning_rate": 2e-3, "min_training_accuracy": 0},
    "scanvi": {"scvi_epochs": 20, "scanvi_epochs": 15},
    "tangram": {"epochs": 200},
    "scmap": {"threshold": 0},
    "bridge": {"dimensions": 10},  # five types fill four; it weighs all the others as much
}
CONTRACTED = [*(method.name for method in ANNOTATORS if method.name not in ("came-original", "random")), "seurat-r"]


def case(method, *values):
    return pytest.param(method, *values, marks=needs(method), id=method)


def alone(method, query, reference, options=None, **settings):
    options = {method: BRIEF.get(method, {}) | (options or {})}
    result = camus.annotate(
        query, reference, "cell_type", methods=[method], options=options, score="camus", jobs=1, **settings
    )
    return accuracy(result.labels["best_guess"], query)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", [case(name) for name in CONTRACTED])
def test_meets_the_contract(method):
    check_annotator(registry().annotators[method], **BRIEF.get(method, {}))


@needs_data
@pytest.mark.parametrize(
    ("method", "floor"),
    [
        case("profile-match", 0.96),
        case("seurat", 0.9),
        case("scibet", 0.68),
        case("singlecellnet", 0.7),
        case("came", 0.88),
    ],
)
def test_human_to_mouse_pancreas(method, floor):
    assert alone(method, rna("pancreas_mouse_baron"), rna("pancreas_human_baron"), orthologs=HUMAN_MOUSE) > floor


@needs_data
@pytest.mark.parametrize(
    ("method", "floor", "options"),
    [
        case("singler", 0.85, None),
        case("celltypist", 0.6, None),
        case("scmap", 0.8, None),
        case("came-original", 0.4, {"epochs": 150}),  # it moves widely with the seed; chance is 0.17
    ],
)
def test_between_human_pancreas_studies(method, floor, options):
    assert alone(method, rna("pancreas_human_enge"), rna("pancreas_human_lawlor"), options) > floor


@needs_data
@pytest.mark.parametrize(
    ("method", "floor"), [case("rctd", 0.6), case("stamapper", 0.55), case("scanvi", 0.65), case("tangram", 0.4)]
)
def test_merfish(method, floor):
    query, reference = spatial("merfish_hypothalamus")
    assert alone(method, anndata.read_h5ad(query)[::4].copy(), reference, modality="spatial") > floor


@needs("came")
def test_came_trains_in_mini_batches(query, reference):
    assert alone("came", query, reference, {"batch_cells": 128, "epochs": 60, "checkpoint": "last"}) > 0.9


@needs("came")
def test_came_attention_equals_a_masked_softmax_in_value_and_gradient():
    import torch
    from scipy.sparse import csr_array

    from camus_plugins.annotators.came.edges import Edges
    from camus_plugins.annotators.came.network import Attention

    torch.manual_seed(0)
    mask, attention = torch.rand(30, 20) < 0.5, Attention(8, 3, 4).eval()
    genes, cells = torch.randn(20, 8, requires_grad=True), torch.randn(30, 8, requires_grad=True)
    votes, states = (genes @ attention.gene_map.T).view(20, 3, 4), (cells @ attention.cell_map.T).view(30, 3, 4)
    keys = (votes * attention.gene_key).sum(2)[None] + (states * attention.cell_key).sum(2)[:, None]
    weights = torch.nn.functional.leaky_relu(keys, 0.2).masked_fill(~mask[..., None], -torch.inf).softmax(dim=1)
    plain = attention.norm(torch.einsum("cgh,ghk->ck", weights, votes) / 3) + attention.bias
    ours, probe = attention(genes, cells, Edges(csr_array(mask.numpy()), "cpu")), torch.randn(30, 4)
    gradients = [torch.autograd.grad((logits * probe).sum(), [genes, cells]) for logits in (ours, plain)]
    torch.testing.assert_close((ours, gradients[0]), (plain, gradients[1]), atol=1e-3, rtol=1e-3)


def test_rctd_likelihood_and_solver_agree_with_direct_computation():
    from scipy.optimize import minimize
    from scipy.stats import poisson

    from camus_plugins.annotators.rctd.likelihood import Likelihood, _noise_density
    from camus_plugins.annotators.rctd.solver import fit_weights

    rng, noise = np.random.default_rng(0), np.arange(-20, 20, 0.004)
    density = _noise_density(noise / 0.5) / _noise_density(noise / 0.5).sum()
    profiles = rng.dirichlet(np.full(40, 0.5), 3).astype(np.float32)
    counts = rng.poisson(300 * np.array([0.7, 0.3, 0]) @ profiles).astype(np.int32)

    def loss(weights):
        return -np.log(poisson.pmf(counts[:, None], np.outer(300 * weights @ profiles, np.exp(noise))) @ density).sum()

    likelihood = Likelihood(np.arange(counts.max() + 1), 0.5)
    weights = fit_weights(likelihood, counts[None], np.float32([300]), profiles, np.full((1, 3), 1 / 3))
    assert likelihood.total(counts[None], 300 * weights @ profiles)[0] == pytest.approx(loss(weights[0]), abs=0.02)
    assert loss(weights[0]) < minimize(loss, np.full(3, 1 / 3), bounds=[(1e-6, 5)] * 3).fun + 0.05


@needs("celltypist")
def test_a_pretrained_celltypist_model_competes_across_gene_spellings(query, reference, tmp_path):
    import celltypist

    training = simulate(seed=12)
    x = np.log1p(training.X.toarray() / training.X.sum(axis=1).A * 1e4)
    names = [name.upper() + "s" for name in truth_of(training)]
    celltypist.train(x, names, training.var_names.str.title(), check_expression=False).write(
        str(tmp_path / "atlas.pkl")
    )
    result = camus.annotate(query[:, 20:], reference, "cell_type", methods="scibet", models=[tmp_path / "atlas.pkl"])
    assert by_candidate(result)["atlas:pretrained"] > 0.9
    assert accuracy(result.candidates["atlas:pretrained"], query) > 0.95


@given(arrays(np.float32, (7, 12), elements=st.sampled_from([0, 0, 0, 0.5, 1.25, 3])))
def test_scmap_similarities_of_sparse_cells_are_the_usual_ones(x):
    cells, centroids = x[:4], x[4:]
    ranks = [rankdata(side, axis=1) for side in (cells, centroids)]
    views = [(cells, centroids, False), (cells, centroids, True), (*ranks, True)]
    expected = [unit_rows(a.astype(float), centre=c) @ unit_rows(b.astype(float), centre=c).T for a, b, c in views]
    assert np.allclose(_similarities(csr_array(cells), csr_array(centroids)), expected, atol=1e-5)
