"""What is particular to each network that reads peaks."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist

from camus.data import Cells
from camus.errors import MethodError
from camus.plugin.registry import registry
from camus.testing import easy_chromatin_task, run_on
from helpers import needs

pytestmark = pytest.mark.filterwarnings("ignore")
torch = pytest.importorskip("torch")


@needs("glue")
def test_glue_graph_holds_each_link_both_ways_and_every_loop():
    from camus_plugins.annotators.glue.guidance import guidance_graph

    graph = guidance_graph(csr_array([[1, 0, 0], [1, 1, 0]]), ["p", "q"], ["a", "b", "c"])
    assert {"".join(edge) for edge in graph.edges} == {"pa", "ap", "qa", "aq", "qb", "bq", "aa", "bb", "cc", "pp", "qq"}


@needs("glue")
def test_glue_weighs_matching_clusters_alike_and_ignores_the_unmatched():
    from camus_plugins.annotators.glue.guidance import balancing_weights

    rng, types = np.random.default_rng(0), [np.repeat([0, 1, 2], [40, 20, 20]), np.repeat([0, 1], [20, 40])]
    codes = [np.eye(30)[side] + rng.normal(0, 0.02, (len(side), 30)) for side in types]
    weights = balancing_weights(codes, 0)
    shares = [np.bincount(side, weight, 3) / len(side) for side, weight in zip(types, weights, strict=True)]
    assert shares[0] == pytest.approx(shares[1], abs=0.01)
    assert shares[0][2] == 0
    assert all((side == 1).all() for side in balancing_weights([codes[0], -codes[1]], 0))


@needs("glue")
def test_glue_multi_pairs_the_bridge_cells_on_the_references_genes_in_any_order(monkeypatch):
    import scglue

    task, genes, fitted = easy_chromatin_task()[0], np.random.default_rng(0).permutation(300)[:80], []
    twins = replace(task.bridge.query, x=task.reference.x[:300, genes])
    bridge = replace(task.bridge, reference=Cells(task.reference.x[:, genes]), query=twins)
    monkeypatch.setattr(scglue.models.PairedSCGLUEModel, "fit", lambda model, sides, *_, **__: fitted.append(sides))
    run_on(registry().annotators["glue-multi"], replace(task, bridge=bridge), supervised=True)
    rna, atac = fitted[0].values()
    assert rna.obs_names.intersection(atac.obs_names).equals(rna.obs_names[301:])
    np.testing.assert_array_equal(rna.X[301:].toarray(), rna.X[:300].toarray())
    assert rna.obs[rna.uns["__scglue__"]["use_cell_type"]].notna().sum() == 301


@pytest.mark.parametrize("method", [pytest.param(name, marks=needs(name)) for name in ("glue", "scdart")])
def test_peaks_without_links_are_refused(method):
    task = easy_chromatin_task()[0]
    task = replace(task, query=replace(task.query, proximity=csr_array((900, 300), dtype=np.float32)))
    with pytest.raises(MethodError, match="have a peak"):
        run_on(registry().annotators[method], task)


@needs("glue")
def test_glue_refuses_a_handful_of_cells():
    task = easy_chromatin_task()[0]
    with pytest.raises(MethodError, match="at least 100 cells"):
        run_on(registry().annotators["glue"], replace(task, query=task.query.take(np.arange(5))))


def test_scjoint_sees_only_whether_a_gene_is_detected():
    task, scjoint = easy_chromatin_task()[0], registry().annotators["scjoint"]
    squared = replace(task, query=Cells(task.query.x.power(2)), reference=Cells(task.reference.x.power(2)))
    np.testing.assert_array_equal(*(run_on(scjoint, each, epochs=3).probabilities for each in (task, squared)))


def test_scdart_coordinates_keep_the_distances_between_rows_of_the_walks_powers():
    from camus_plugins.annotators.scdart.diffusion import TIMES, diffusion_coordinates, random_walk

    angles = np.random.default_rng(0).uniform(0, 5, 300)
    walk = random_walk(np.column_stack([np.cos(angles), np.sin(angles), angles]))
    for time, coordinates in zip(TIMES, diffusion_coordinates(walk, 0), strict=True):
        exact, ours = pdist(np.linalg.matrix_power(walk.toarray(), time)), pdist(coordinates)
        assert np.linalg.norm(ours / np.linalg.norm(ours) - exact / np.linalg.norm(exact)) < 0.12


def test_scdart_estimates_the_weight_outside_the_links_without_bias():
    from camus_plugins.annotators.scdart.training import Activity

    torch.manual_seed(0)
    links = (torch.rand(50, 100) < 0.3).float()
    activity = Activity(csr_array(links.numpy()), 16).requires_grad_(False)
    first, second, third = (layer.weight for layer in activity.layers[::3])
    exact = ((first @ second.T @ third.T).abs() * (1 - links)).sum()
    assert np.mean([activity.stray_weight() for _ in range(100)]) == pytest.approx(exact.item(), rel=0.02)


@pytest.mark.parametrize("method", [pytest.param(name, marks=needs(name)) for name in ("multivi", "cobolt")])
def test_the_sides_are_joined_only_by_the_pairing_of_the_bridge(method):
    task, truth = easy_chromatin_task()
    unpaired = replace(task.bridge.query, peaks=task.bridge.query.peaks.take(np.random.default_rng(0).permutation(300)))
    task = replace(task, bridge=replace(task.bridge, query=unpaired))
    assert np.mean(run_on(registry().annotators[method], task, epochs=10, learning_rate=3e-3).labels == truth) < 0.7


def test_cobolt_experts_multiply_as_densities_do():
    from camus_plugins.annotators.cobolt import product_of_experts

    grid, experts = np.linspace(-8, 8, 4001), [(1.0, 0.5), (-2.0, 3.0)]
    density = np.exp(-sum((grid - mean) ** 2 / (2 * variance) for mean, variance in [*experts, (0, 2)]))
    mean, log_variance = product_of_experts([(torch.tensor(m), torch.tensor(v).log()) for m, v in experts], 2)
    assert mean.item() == pytest.approx(np.average(grid, weights=density), abs=1e-4)
    assert log_variance.exp().item() == pytest.approx(np.cov(grid, aweights=density, ddof=0), abs=1e-4)


def test_mmd_ma_never_forms_the_kernel_and_gets_the_same_terms():
    from camus_plugins.annotators.mmd_ma import KernelMap

    torch.manual_seed(0)
    cells = torch.nn.functional.normalize(torch.randn(40, 6))
    side, kernel = KernelMap(cells, 3), cells @ cells.T
    codes = kernel @ side.weights
    penalty = (side.weights.T @ codes - torch.eye(3)).norm() + (codes @ codes.T - kernel).norm()
    torch.testing.assert_close((side(), side.penalty()), (codes, penalty))


def test_unioncom_recovers_the_order_of_a_shuffled_and_scaled_copy():
    from camus_plugins.annotators.unioncom.matching import soft_matching

    torch.manual_seed(0)
    points, order = torch.rand(20, 2) ** 3, torch.randperm(20)
    matching = soft_matching(
        torch.cdist(points, points)[order][:, order] * 10, torch.cdist(points, points) * 20, 1, 2000
    )
    assert (matching.argmax(dim=1) == order).float().mean() >= 0.8
    assert matching.sum(dim=1).numpy() == pytest.approx(1, abs=0.1)
