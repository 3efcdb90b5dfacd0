"""Every network on easy cells, and the chromatin panel's on real ones. Full-length training is in benchmarks/."""

from dataclasses import replace

import anndata
import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

import camus
from camus.compute import nearest
from camus.plugin.registry import registry
from camus.testing import check_annotator, easy_chromatin_task, easy_task, run_on
from helpers import needs, needs_data, snare, truth_of

pytestmark = pytest.mark.filterwarnings("ignore")

SMALL_GLUE = {"genes": 100, "components": 20, "dimensions": 16}
BRIEF = {
    "glue": {**SMALL_GLUE, "epochs": 15},
    "glue-multi": {**SMALL_GLUE, "epochs": 5},
    "scjoint": {},
    "scdart": {"epochs": 150, "width": 64, "learning_rate": 2e-3, "k": 10},
    "scgcn": {},
    "scvi": {"epochs": 20},
    "multivi": {"epochs": 10, "learning_rate": 3e-3},
    "cobolt": {"epochs": 25, "learning_rate": 5e-3},
    "scalex": {"epochs": 20, "width": 64, "learning_rate": 3e-3},
    "uniport": {"epochs": 40, "width": 64, "learning_rate": 3e-3},
    "scdml": {"epochs": 5},
    "cross-modal-ae": {"epochs": 200, "width": 64, "dimensions": 4, "learning_rate": 0.02},
    "mmd-ma": {"epochs": 1000, "k": 10},
    "unioncom": {"iterations": 1000, "perplexity": 10, "k": 10},
}
# These know no more than the shape of each side, so they cannot tell equally large types apart.
BY_SHAPE = "scdart", "mmd-ma", "unioncom", "cross-modal-ae"


def cases(methods):
    return [pytest.param(method, marks=needs(method)) for method in methods]


def embedding(method, task, **options):
    annotator = registry().annotators[method]
    return annotator.load()(task, annotator.options(**BRIEF[method] | options))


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
def test_meets_the_contract_by_shape_alone(method):
    briefer = {
        name: 3 for name in ("epochs", "iterations") if name in registry().annotators[method].options.model_fields
    }
    check_annotator(registry().annotators[method], min_accuracy=0, **BRIEF[method] | briefer)


@pytest.mark.parametrize("method", cases(["scdart", "mmd-ma", "unioncom"]))
def test_matches_types_by_their_size(method):
    annotator, (task, truth) = registry().annotators[method], lopsided_task()
    if "links" not in annotator.inputs:  # LSI gives 50 components equal weight, and two types fill only one
        task = replace(task, query=replace(task.query, peaks=None))
    assert np.mean(run_on(annotator, task, **BRIEF[method]).labels == truth) > 0.9


@needs("cross-modal-ae")
def test_cross_modal_ae_keeps_types_apart_while_its_critic_joins_the_sides():
    """Which type lands on which is left to chance, so the labels have no floor."""
    from camus_plugins.blocks.neural.losses import mean_discrepancy
    from camus_plugins.blocks.neural.training import tensor

    task, truth = easy_task()
    joined, apart = (embedding("cross-modal-ae", task, critic_weight=weight) for weight in (3, 0))
    for codes, labels in ((joined.reference, task.labels), (joined.query, truth)):
        assert np.mean(labels[nearest(codes, codes, 2)[0][:, 1]] == labels) > 0.9
    gaps = [mean_discrepancy(tensor(e.reference, "cpu"), tensor(e.query, "cpu"), [0.1]) for e in (joined, apart)]
    assert gaps[0] < 0.7 * gaps[1]


@pytest.mark.parametrize(
    "method", cases(["scjoint", "scdart", "scvi", "multivi", "cobolt", "scalex", "uniport", "scdml", "cross-modal-ae"])
)
def test_only_the_supervised_head_learns_from_labels(method):
    task = easy_chromatin_task()[0]
    relabelled = replace(task, labels=task.labels[::-1])
    options = {"epochs": 2, "centre_weight": 0} if method == "scjoint" else {"epochs": 2}
    for supervised in (False, True):
        first, second = (embedding(method, t, supervised=supervised, **options).reference for t in (task, relabelled))
        assert np.array_equal(first, second) != supervised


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
