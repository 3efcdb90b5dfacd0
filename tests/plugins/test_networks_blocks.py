"""The training loop, and the layers and losses that have a gradient of their own."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

torch = pytest.importorskip("torch")

from camus.errors import MethodError  # noqa: E402
from camus_plugins.blocks.neural.losses import mean_discrepancy  # noqa: E402
from camus_plugins.blocks.neural.sparse import Sparse  # noqa: E402
from camus_plugins.blocks.neural.training import Batches, encoded, stalled, train  # noqa: E402


def value_and_gradient(loss, *inputs):
    return loss, torch.autograd.grad(loss, inputs)


@given(st.lists(st.integers(1, 200), min_size=1, max_size=3), st.integers(2, 50))
def test_an_epoch_draws_evenly_from_every_set(sets, size):
    batches = list(Batches(sets, size))
    assert len(batches) == len(Batches(sets, size))
    for n_cells, rows in zip(sets, zip(*batches, strict=True), strict=True):
        assert {len(batch) for batch in rows} == {max(2, min(size, n_cells))}
        draws = np.bincount(np.concatenate(rows), minlength=n_cells)
        assert len(draws) == n_cells
        assert np.ptp(draws) <= 1
        assert np.sum(draws == 0) < size


def test_training_stops_when_the_loss_stalls_and_fails_when_it_diverges():
    weight, seen = torch.zeros(1, requires_grad=True), []

    def loss(batch, epoch):
        seen.append(epoch)
        return weight.sum() * batch + abs(epoch - 2)

    train(loss, torch.optim.SGD([weight]), [0], 100, stalled(3))
    assert seen == [0, 1, 2, 3, 4, 5]
    with pytest.raises(MethodError, match="diverged"):
        train(loss, torch.optim.SGD([weight]), [np.nan], 100)


def test_cells_encoded_in_random_blocks_come_back_in_order():
    np.testing.assert_array_equal(encoded(lambda rows: torch.tensor(rows)[:, None], 10_000).ravel(), range(10_000))


def test_a_sparse_product_equals_the_dense_one_in_value_and_gradient():
    torch.manual_seed(0)
    x, weights = torch.randn(20, 30) * (torch.rand(20, 30) < 0.05), torch.randn(30, 4, requires_grad=True)
    products = Sparse(csr_array(x.numpy()), "cpu") @ weights, x @ weights
    torch.testing.assert_close(*(value_and_gradient(product.square().sum(), weights) for product in products))


def test_the_mean_discrepancy_equals_its_definition_in_value_and_gradient():
    torch.manual_seed(0)
    first, second = torch.randn(20, 3, requires_grad=True), (torch.randn(30, 3) + 1).requires_grad_()
    variances = 1e-6, 0.5, 10

    def kernel(a, b):
        return sum(torch.exp(-(a[:, None] - b).square().sum(dim=2) / (2 * variance)).mean() for variance in variances)

    plain = kernel(first, first) + kernel(second, second) - 2 * kernel(first, second)
    ours = mean_discrepancy(first, second, variances)
    torch.testing.assert_close(*(value_and_gradient(loss, first, second) for loss in (ours, plain)))
