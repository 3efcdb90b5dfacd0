import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from camus.data import Cells, Task
from camus.plugin.registry import registry
from camus.testing import check_annotator, run_on
from camus_plugins.annotators.pamona import connected
from camus_plugins.blocks.geometry import distance_graph, geodesics
from helpers import needs

pytestmark = needs("pamona")
METHODS = ["scot-v1", "scot-v2", "pamona"]


def three_arms(seed=0):
    """Three lineages of unequal length from one root, in two assays that share no feature."""
    rng, lengths = np.random.default_rng(seed), np.array([1, 2, 3.5])

    def places(n):
        arms = rng.choice(3, n, p=lengths / lengths.sum())
        return arms, np.eye(3)[arms] * (lengths[arms] * rng.random(n))[:, None]

    def assay(points, n_features):
        rates = 6 * np.exp(-cdist(points, places(n_features)[1], "cityblock") / 0.25)
        return Cells(csr_array(rng.poisson(rates + 0.01).astype(np.float32)))

    (labels, first), (truth, second) = places(400), places(400)
    query = Cells(csr_array((400, 0), dtype=np.float32), peaks=assay(second, 1500))
    return Task(assay(first, 1000), labels, query, []), truth


def distances(points):
    lengths = cdist(points, points).astype(np.float32)
    return lengths / 10


def clumps(sizes, seed):
    """Tight groups at the corners of a triangle with unequal sides."""
    codes = np.repeat(np.arange(len(sizes)), sizes)
    corners = np.array([[0, 0], [3, 0], [0, 7], [10, 10]])
    return codes, corners[codes] + np.random.default_rng(seed).normal(0, 0.1, (len(codes), 2))


@pytest.mark.parametrize("method", METHODS)
def test_meets_the_contract_and_stays_out_unless_named(method):
    annotator = registry().annotators[method]
    # The easy task's five types are interchangeable by shape, so accuracy is held on lineages, below.
    check_annotator(annotator, min_accuracy=0, iterations=10)
    assert annotator.only_if_named


@pytest.mark.parametrize(("method", "floor"), [("scot-v1", 0.62), ("scot-v2", 0.78), ("pamona", 0.8)])
def test_matches_lineages_by_shape_alone(method, floor):
    task, truth = three_arms()
    assert np.mean(run_on(registry().annotators[method], task).labels == truth) > floor  # the largest holds 0.54


def test_a_balanced_plan_undoes_a_rotation_and_equals_pot():
    import ot

    from camus_plugins.blocks.transport import balanced_plan

    points = np.random.default_rng(0).exponential(2, (40, 2))
    first, second = distances(points), distances(points[::-1] @ [[0.6, 0.8], [-0.8, 0.6]])
    assert np.mean(balanced_plan(first, second, 1e-3, 200).argmax(axis=1) == np.arange(40)[::-1]) > 0.8
    expected = ot.gromov.entropic_gromov_wasserstein(first.astype(float), second.astype(float), epsilon=0.02)
    assert np.abs(balanced_plan(first, second, 0.02, 200) - expected).sum() < 0.01


def test_an_unbalanced_plan_takes_mass_off_cells_without_a_counterpart():
    from camus_plugins.blocks.transport import balanced_plan, unbalanced_plan

    (ours, first), (_, second) = clumps([30, 30, 30, 10], 0), clumps([30, 30, 30], 1)
    sides = distances(first), distances(second)
    plans = *(unbalanced_plan(*sides, 0.01, rho, 200) for rho in (0.05, 100)), balanced_plan(*sides, 0.01, 200)
    loose, strict, balanced = (plan[ours == 3].sum() / plan.sum() for plan in plans)
    assert loose < 0.03
    assert (strict, balanced) == pytest.approx((0.1, 0.1), abs=0.005)


def test_a_partial_plan_leaves_out_a_type_that_one_side_lacks():
    from camus_plugins.blocks.transport import partial_plan

    (ours, first), (_, second) = clumps([30, 30, 30, 10], 0), clumps([30, 30, 30], 1)
    plan = partial_plan(distances(first), distances(second), 1, 1e-3, 200)
    assert plan.sum() == pytest.approx(0.9, abs=0.01)
    assert plan[ours == 3].sum() < 0.005


def test_islands_are_joined_by_their_closest_pair():
    points = np.array([[0.0], [1], [10], [11], [30], [31]])
    graph = distance_graph(points, 1)
    assert geodesics(graph, unreachable=2)[0, 5] == 2
    assert geodesics(connected(graph, points)) == pytest.approx(cdist(points, points))
