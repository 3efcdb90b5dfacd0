from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import nnls
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, balanced_accuracy_score

import camus
from camus.compute import nearest
from camus.data import Cells
from camus.errors import MethodError, MethodWarning
from camus.plugin.registry import registry
from camus.testing import check_annotator, easy_chromatin_task, easy_task, run_on
from camus_plugins.annotators import conos, multimap, scmc, stabmap
from camus_plugins.annotators.liger.factors import descend, factorise
from camus_plugins.annotators.liger.quantiles import align_quantiles
from camus_plugins.annotators.multimap.layout import lay_out
from camus_plugins.annotators.scmc.clusters import consensus
from camus_plugins.blocks.centred import Centred, principal_directions
from camus_plugins.catalogue.integration import StabMapOptions
from helpers import accuracy, needs_data, snare, truth_of

METHODS = ["conos", "liger", "uinmf", "multimap", "scmc", "stabmap", "stabmap-multi"]


def sparse(values):
    return csr_array(np.asarray(values, dtype=np.float32))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.filterwarnings("ignore::camus.errors.MethodWarning")
@pytest.mark.parametrize("method", METHODS)
def test_meets_the_contract_and_labels_easy_chromatin(method):
    check_annotator(registry().annotators[method])
    task, truth = easy_chromatin_task()
    assert np.mean(run_on(registry().annotators[method], task).labels == truth) > 0.9


@pytest.mark.filterwarnings("ignore::camus.errors.MethodWarning")
@pytest.mark.parametrize("method", [name for name in METHODS if name != "scmc"])
def test_the_smallest_query_gets_labels(method):
    task = easy_chromatin_task()[0]
    task = replace(task, query=task.query.take(np.arange(10)))
    assert len(run_on(registry().annotators[method], task).labels) == 10


@needs_data
def test_snare_cortex():
    """The largest type holds 43% of the cells, so those that find more than it are also held to a mean recall."""
    query, reference, settings = snare(bridge=True)
    floors = {"conos": 0.45, "liger": 0.33, "uinmf": 0.33, "multimap": 0.48, "scmc": 0.2, "stabmap": 0.3}
    result = camus.annotate(query, reference, methods=METHODS, strategies=[], score="camus", jobs=1, **settings)
    for method, floor in (floors | {"stabmap-multi": 0.35}).items():
        assert accuracy(result.candidates[f"rna:{method}"], query) > floor, method
    recalls = {"conos": 0.28, "liger": 0.17, "uinmf": 0.17, "multimap": 0.22, "scmc": 0.1}  # chance is 0.07
    for method, floor in recalls.items():
        assert balanced_accuracy_score(truth_of(query), result.candidates[f"rna:{method}"]) > floor, method


def test_implicit_centring_gives_the_components_and_fit_of_the_dense_matrix(rng):
    x = rng.poisson(rng.gamma(1, 1, (200, 3)) @ rng.gamma(1, 1, (3, 30)))
    dense, centred = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1), Centred.scaled(sparse(x))
    overlap = PCA(3).fit(dense).components_ @ principal_directions([centred], 3, 0)
    assert np.abs(np.diag(overlap)) == pytest.approx(1, abs=1e-3)
    targets = rng.normal(size=(200, 2))
    assert centred.least_squares(targets) == pytest.approx(np.linalg.lstsq(dense, targets)[0], abs=5e-3)


def test_conos_reaches_cells_through_other_query_cells_and_gives_islands_the_prior():
    graph = np.zeros((7, 7))
    graph[0, 3] = graph[3, 4] = 1
    graph[5, 6] = 0.01
    probabilities = conos.diffuse(sparse(graph + graph.T), np.array([0, 1, 1]), 2)
    assert probabilities == pytest.approx(np.array([[1, 0], [1, 0], [1 / 3, 2 / 3], [1 / 3, 2 / 3]]))


def test_coordinate_descent_equals_scipys_non_negative_least_squares(rng):
    a, b, found = rng.normal(size=(30, 4)), rng.normal(size=(30, 6)), np.zeros((4, 6))
    descend(found, a.T @ a, a.T @ b)
    assert found == pytest.approx(np.column_stack([nnls(a, column)[0] for column in b.T]), abs=1e-3)


def test_ligers_penalty_moves_signal_from_own_factors_to_shared_ones(rng):
    genes = rng.gamma(0.5, 1, (3, 40))
    sets = [sparse(rng.dirichlet([0.3] * 3, 80) @ (genes * rng.lognormal(0, 0.3, 40))) for _ in range(2)]
    fits = [factorise(sets, 40, 3, penalty, 60, 0) for penalty in (0.01, 5)]
    loose, strict = (np.linalg.norm(fit.cells[0] @ fit.own[0]) / np.linalg.norm(sets[0].data) for fit in fits)
    assert strict < min(loose / 2, 0.1)
    assert np.corrcoef((fits[1].cells[0] @ fits[1].shared).ravel(), sets[0].toarray().ravel())[0, 1] > 0.9


def test_quantile_alignment_undoes_a_monotone_distortion(rng):
    larger = np.repeat(np.eye(2), 200, axis=0) * 5 + rng.random((400, 2))
    kept, aligned = align_quantiles(larger, larger[::2] ** 2)
    assert kept is larger
    assert np.abs(aligned - larger[::2]).max() < 0.15


def test_uinmf_splits_cells_that_only_unshared_features_tell_apart(rng):
    codes = np.arange(100) % 2
    shared, unshared = np.ones((100, 10)), np.eye(2)[codes].repeat(20, axis=1) * 3
    cells = factorise([sparse(shared), sparse(np.hstack([shared, unshared]))], 10, 2, 5, 30, 0).cells[1]
    assert adjusted_rand_score(codes, cells.argmax(axis=1)) == 1
    with pytest.warns(MethodWarning, match="LIGER's model"):
        run_on(registry().annotators["uinmf"], easy_task()[0], sweeps=1)


def test_multimap_takes_each_edge_from_the_right_space_and_shares_neighbours_by_size(rng):
    own, shared = ((rng.normal(size=(90, 3)), rng.normal(size=(30, 3))) for _ in range(2))
    graph = multimap.joint_graph(own, shared, 12).toarray()
    assert graph[np.arange(90), nearest(own[0], own[0], 2)[0][:, 1]] == pytest.approx(1)
    assert graph[np.arange(90), 90 + nearest(shared[1], shared[0], 1)[0][:, 0]] == pytest.approx(1)
    assert (np.count_nonzero(graph[90:, :90], axis=1) >= 9).all()
    assert np.count_nonzero(graph[90:, 90:]) <= 2 * 2 * 30


def test_the_layout_keeps_communities_apart(rng):
    codes = np.arange(200) % 4
    graph = rng.random((200, 200)) < np.where(codes[:, None] == codes, 0.2, 0.002)
    points = lay_out(sparse(graph | graph.T), 100, 0.25, 200, 0)
    assert np.mean(codes[nearest(points, points, 10)[0]] == codes[:, None]) > 0.98


def test_scmc_drops_the_direction_between_matched_clusters(rng):
    cells = rng.normal(0, 0.1, (80, 3)) + np.tile([[0, 0, 0], [3, 0, 0]], (40, 1))
    cells[40:, 1] += 10  # the platform's effect is larger than that of type
    differences = cells[:40] - cells[40:]
    assert abs(scmc.corrected_directions(cells, differences, 0, 1)[1, 0]) > 0.99
    assert abs(scmc.corrected_directions(cells, differences, 1, 1)[0, 0]) > 0.99


def test_scmc_pairs_only_similar_clusters():
    similarity, first, second = np.array([[0.2, 0.9], [0.3, 0.1]]), np.array([0, 1, 0, 0]), np.array([1, 0, -1, 1])
    assert scmc.matched_cells(similarity, first, second, 0.6).tolist() == [[0, 2], [0, 3]]
    with pytest.raises(MethodError, match="unrelated"):
        scmc.matched_cells(similarity, first, second, 0.95)


def test_the_consensus_outvotes_a_stray_partition_also_beyond_the_linked_sample(rng):
    codes = np.arange(4500) % 3
    partitions = np.column_stack([*[codes] * 29, rng.integers(4, size=4500)])
    assert adjusted_rand_score(codes, consensus(partitions, 0)) == 1


def test_stabmap_carries_scores_over_a_chain_whose_ends_share_nothing(rng):
    latent, (genes, peaks) = rng.normal(size=(3, 300, 4)), rng.normal(size=(2, 4, 20))
    hops = [(latent[0] @ genes, latent[1] @ genes), (latent[1] @ peaks, latent[2] @ peaks)]
    chain = [tuple(Centred.scaled(sparse(side)) for side in hop) for hop in hops]
    carried = stabmap.carry(latent[0], chain, StabMapOptions(dimensions=4), 0)
    assert np.corrcoef(carried.ravel(), latent[2].ravel())[0, 1] > 0.98


def test_stabmap_lets_only_a_genes_first_peak_stand_for_it(rng):
    task, truth = easy_chromatin_task()
    peaks = task.query.peaks.x.toarray()
    for others in (1, 2):
        peaks[:, others::3] = rng.permutation(peaks[:, others::3])
    task = replace(task, query=replace(task.query, peaks=Cells(sparse(peaks))))
    assert np.mean(run_on(registry().annotators["stabmap"], task).labels == truth) > 0.9


def test_supervised_stabmap_finds_types_that_the_components_miss():
    task, truth = easy_task()
    annotator = registry().annotators["stabmap"]
    plain, supervised = (run_on(annotator, task, dimensions=1, supervised=flag).labels for flag in (False, True))
    assert np.mean(supervised == truth) > 0.95 > 0.85 > np.mean(plain == truth)
