"""Every network on easy cells, and the chromatin panel's on real ones. Full-length training is in benchmarks/."""

from dataclasses import replace

import anndata
import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

import camus
from camus.plugin.registry import registry
from camus.testing import check_annotator, easy_chromatin_task, run_on
from helpers import needs, needs_data, snare, truth_of

pytestmark = pytest.mark.filterwarnings("ignore")

SMALL_GLUE = {"genes": 100, "components": 20, "dimensions": 16}
BRIEF = {
    "glue": {**SMALL_GLUE, "epochs": 15},
    "glue-multi": {**SMALL_GLUE, "epochs": 5},
    "scjoint": {},
    "scdart": {"epochs": 150, "width": 64, "learning_rate": 2e-3, "k": 10},
}
# These know no more than the shape of each side, so they cannot tell equally large types apart.
BY_SHAPE = ("scdart",)


def cases(methods):
    return [pytest.param(method, marks=needs(method)) for method in methods]


def first_of_each(labels, quotas):
    return np.sort(np.concatenate([np.flatnonzero(labels == label)[:n] for label, n in quotas.items()]))


def lopsided_task():
    """Two types, of which one is three times as common on both sides."""
    task, truth = easy_chromatin_task()
    known, asked = (first_of_each(labels, {0: 60, 1: 20}) for labels in (task.labels, truth))
    sides = {"reference": task.reference.take(known), "labels": task.labels[known], "query": task.query.take(asked)}
    return replace(task, **sides, bridge=None), truth[asked]


@pytest.mark.parametrize("method", cases(name for name in BRIEF if name not in BY_SHAPE))
def test_meets_the_contract(method):
    check_annotator(registry().annotators[method], **BRIEF[method])


@pytest.mark.parametrize("method", cases(BY_SHAPE))
def test_meets_the_contract_and_matches_types_by_their_size(method):
    annotator, (task, truth) = registry().annotators[method], lopsided_task()
    check_annotator(annotator, min_accuracy=0, **BRIEF[method] | {"epochs": 3})
    assert np.mean(run_on(annotator, task, **BRIEF[method]).labels == truth) > 0.9


def on_cortex(quotas, options):
    """Each method's balanced accuracy on a few types of snare_cortex."""
    *files, settings = snare(bridge=True)
    query, reference = (anndata.read_h5ad(path)[first_of_each(truth_of(path), quotas)].copy() for path in files)
    result = camus.annotate(
        query,
        {"rna": reference},
        methods=list(options),
        options=options,
        strategies=[],
        score="camus",
        jobs=1,
        **settings,
    )
    return {name: balanced_accuracy_score(truth_of(query), result.candidates[f"rna:{name}"]) for name in options}


@needs_data
@needs("glue")
@needs("scanvi")
def test_three_types_of_cortex():
    options = {
        "glue": {**SMALL_GLUE, "epochs": 20},
        "glue-multi": {**SMALL_GLUE, "epochs": 2},
        "scjoint": {"epochs": 60},
        "scanvi": {"genes": 400, "scvi_epochs": 30, "scanvi_epochs": 30},
    }
    scores = on_cortex({"Excitatory L2/3": 300, "Excitatory L6": 200, "Oligodendrocyte": 100}, options)
    floors = {"glue": 0.6, "glue-multi": 0.6, "scjoint": 0.55, "scanvi": 0.45}  # chance is a third
    assert {name: score for name, score in scores.items() if score < floors[name]} == {}


@needs_data
@needs("scdart")
def test_scdart_tells_a_common_type_of_cortex_from_a_rare_one():
    options = {"scdart": {"epochs": 80, "genes": 2000, "width": 32, "learning_rate": 3e-3}}
    assert on_cortex({"Excitatory L2/3": 400, "Oligodendrocyte": 100}, options)["scdart"] > 0.6
