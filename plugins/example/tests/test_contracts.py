import pytest

from camus.testing import check_annotator, check_modality, simulate
from camus_example.protein import PROTEIN


def stained(seed):
    adata = simulate(seed=seed, n_genes=40)
    adata.var["feature_types"] = "Antibody Capture"
    return adata


@pytest.mark.parametrize("method", ["centroids", "svm", "log-ratios"])
def test_annotator(method):
    check_annotator(method)


def test_modality():
    check_modality(PROTEIN, stained(1), stained(2))
