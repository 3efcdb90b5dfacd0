import anndata
import numpy as np
import pytest

import camus
from camus.testing import TYPES, simulate

AWKWARD = ["</script><script>alert(1)</script>", "=1+1", "<b>2024-01</b> &amp;", "$x$ \\frac %{y}", '_β "cell", é']


def renamed(adata):
    adata.obs["cell_type"] = adata.obs["cell_type"].map(dict(zip(TYPES, AWKWARD, strict=True)))
    adata.var_names = [f"<i>${name}$" for name in adata.var_names]
    return adata


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def saved_run(tmp_path_factory):
    """A cohort with awkward names, a type that the references lack, a rival column and an unusable reference."""
    folder = tmp_path_factory.mktemp("report")
    strangers = simulate(200, seed=5, tissue=1)
    query = renamed(anndata.concat([simulate(400, seed=1), strangers[strangers.obs["cell_type"] == TYPES[0]]]))
    query.obs["<u>mine"] = query.obs["cell_type"].replace({AWKWARD[0]: AWKWARD[1]})
    cohort = {"<s>day 1": query[::2].copy(), "007": query[1::2].copy()}
    broken = simulate(50, seed=4)
    broken.var_names = [f"other{number}" for number in range(broken.n_vars)]
    references = {"<em>a": renamed(simulate(seed=2)), "b": renamed(simulate(seed=3)), "broken": broken}
    settings = {"methods": "profile-match,scibet", "strategies": "consensus", "columns": "<u>mine", "jobs": 1}
    return camus.annotate(cohort, references, "cell_type", out=folder, **settings), folder


@pytest.fixture
def result(saved_run):
    return camus.Result.load(saved_run[1])


@pytest.fixture(scope="session")
def tissue():
    """Three sections on the same coordinates."""
    query = simulate(300, seed=1)
    query.obsm["spatial"] = np.random.default_rng(0).uniform(0, 100, (300, 2))
    query.obs["slice"] = np.repeat(["front", "middle", "back"], 100)
    return query, camus.rank(query, "cell_type", batch_key="slice")
