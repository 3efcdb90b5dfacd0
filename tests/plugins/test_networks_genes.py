"""What is particular to each network that reads only genes."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from camus.compute import log_normalised
from camus.data import Cells
from camus.plugin.registry import registry
from camus.testing import easy_task
from helpers import needs

pytestmark = pytest.mark.filterwarnings("ignore")
torch = pytest.importorskip("torch")


def test_scgcn_links_cells_of_a_type_and_never_two_of_the_reference():
    from camus_plugins.annotators.scgcn import cell_graph

    task, truth = easy_task()
    graph, types = cell_graph(log_normalised(task.reference), log_normalised(task.query)), np.append(task.labels, truth)
    first, second = graph.nonzero()
    assert abs(graph - graph.T).max() < 1e-6
    assert np.linalg.eigvalsh(graph.toarray()).max() == pytest.approx(1, abs=1e-5)
    assert np.array_equal(first[np.maximum(first, second) < 301], range(301))
    assert np.mean((types[first] == types[second])[first != second]) > 0.7


@needs("scvi")
def test_scvi_gives_an_empty_cell_the_mean_code_and_keeps_the_others_in_place():
    task, scvi = easy_task()[0], registry().annotators["scvi"]
    task = replace(task, query=Cells(csr_array(np.vstack([np.zeros((1, 300), "f"), task.reference.x.toarray()]))))
    codes = scvi.load()(task, scvi.options(epochs=1))
    np.testing.assert_allclose(codes.query[1:], codes.reference, atol=1e-5)  # its encoder does not see the batch
    np.testing.assert_allclose(codes.query[0], codes.reference.mean(axis=0), atol=1e-5)


def test_scalex_decoder_absorbs_a_shift_of_one_side_but_not_of_some_of_its_cells():
    from camus_plugins.blocks.neural.autoencoder import Decoder

    torch.manual_seed(0)
    decoder, (first, second), values = Decoder(4, 10, n_sides=2), torch.randn(2, 20, 4), torch.rand(40, 10)
    plain, shifted, torn = (decoder([first, second + by], values).item() for by in (0, 5, 5 * (second[:, :1] > 0)))
    assert shifted == pytest.approx(plain, abs=1e-5)
    assert torn != pytest.approx(plain, abs=1e-3)


def test_uniport_transport_pairs_near_cells_and_moves_less_of_an_outlier():
    from camus_plugins.annotators.uniport import unbalanced_plan

    reference = torch.eye(4)[:3]
    plan = unbalanced_plan(torch.cdist(torch.cat([reference[[2, 0, 1]], 2 * torch.eye(4)[3:]]), reference) ** 2)
    assert plan[:3].argmax(dim=1).tolist() == [2, 0, 1]
    assert plan[3].sum() < 0.75 * plan[:3].sum(dim=1).min()


def test_scdml_merges_the_clusters_that_share_neighbours_as_far_as_the_eigengap():
    from camus_plugins.annotators.scdml import merged

    types = np.repeat([0, 1, 2], [4, 3, 3])
    groups = merged(np.where(types[:, None] == types, 50.0, 1), np.full(10, 20), None)
    np.testing.assert_array_equal(groups[:, None] == groups, types[:, None] == types)


def test_scdml_loss_is_the_mean_over_hard_triplets():
    from camus_plugins.annotators.scdml import hard_triplet_loss

    torch.manual_seed(0)
    codes, clusters = torch.randn(12, 3), torch.arange(12) % 3
    d, triplets = torch.cdist(codes, codes), np.ndindex(12, 12, 12)
    gaps = np.array([d[a, p] - d[a, n] for a, p, n in triplets if a != p and clusters[a] == clusters[p] != clusters[n]])
    assert hard_triplet_loss(codes, clusters).item() == pytest.approx(gaps[gaps > 0].mean() + 0.2, abs=1e-5)
