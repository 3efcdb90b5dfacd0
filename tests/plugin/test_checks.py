"""The public checks pass the built-ins, and catch each fault by name. tests/plugins checks the built-in annotators."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import triu

from camus.compute import group_means, log_normalised, softmax
from camus.contest import Candidate, Scores
from camus.data import Prediction
from camus.errors import MethodError
from camus.modality import read_query
from camus.plugin import Annotator, Options, Package, Preclusterer, Scorer, Strategy
from camus.plugin.registry import registry
from camus.testing import (
    check_annotator,
    check_modality,
    check_preclusterer,
    check_scorer,
    check_strategy,
    simulate,
)
from camus_plugins.catalogue.framework import PRECLUSTERERS, RNA, SCORERS, SPATIAL, STRATEGIES
from camus_plugins.preclusterers.leiden import neighbourhood


def by_name(component):
    reason = component.unavailable()
    return pytest.param(component, id=component.name, marks=pytest.mark.skipif(bool(reason), reason=str(reason)))


def faults(*pairs):
    return pytest.mark.parametrize(("code", "message"), pairs, ids=[message for _, message in pairs])


def unseeded(size):
    return np.random.default_rng().random(size)


@pytest.mark.parametrize("preclusterer", list(map(by_name, PRECLUSTERERS)))
def test_built_in_preclusterers_pass(preclusterer):
    check_preclusterer(preclusterer, chromatin=preclusterer.name in ("spectral", "snapatac"))


def test_chance_passes_without_a_floor():
    check_annotator("random", min_accuracy=0)


@pytest.mark.parametrize("strategy", list(map(by_name, STRATEGIES)))
def test_built_in_strategies_pass(strategy):
    check_strategy(strategy)


@pytest.mark.parametrize("scorer", list(map(by_name, SCORERS)))
def test_built_in_scorers_pass(scorer):
    check_scorer(scorer)


@pytest.mark.parametrize("modality", [RNA, SPATIAL], ids=["rna", "spatial"])
def test_built_in_modalities_pass(modality):
    check_modality(modality, options={"singlecellnet": {"trees": 20}})


def test_the_chromatin_modality_passes(tmp_path):
    query, genes = simulate(seed=1), tmp_path / "genes.bed"
    starts = 100_000 * np.arange(1, query.n_vars + 1)
    genes.write_text(
        "".join(f"chr1\t{at}\t{at + 5000}\t{name}\t0\t+\n" for at, name in zip(starts, query.var_names, strict=True))
    )
    query.var_names = [f"chr1:{at - 200}-{at + 300}" for at in starts]
    check_modality(registry().modalities["atac"], query, genes=genes)


def table(task):
    means = group_means(log_normalised(task.reference), task.labels, task.n_types)
    return softmax(log_normalised(task.query) @ means.T / 100 - (means**2).sum(axis=1) / 200)


def sound(task, options=None):
    return Prediction.from_probabilities(table(task))


def writes_counts(task, options):
    task.query.x.data *= 2


def writes_a_step(task, options):
    log_normalised(task.query).data[:] = 0


def sorts_genes(task, options):
    task.genes.sort()
    return sound(task)


def divides_by_totals(task, options):
    with np.errstate(all="ignore"):
        return Prediction.from_probabilities(table(task) + 0 / task.query.x.sum(axis=1)[:, None])


def needs_two_cells(task, options):
    assert np.bincount(task.labels).min() > 1
    return sound(task)


def needs_many_cells(task, options):
    np.partition(np.arange(len(task.query)), 30)
    return sound(task)


def without_probabilities(task, options):
    return Prediction(sound(task).labels)


def as_text(task):
    return np.argsort([str(code) for code in range(task.n_types)])


def annotator(code, **fields):
    return Annotator(name="mine", summary="", code=code, form="joint", **fields)


def test_a_sound_annotator_passes_and_may_refuse_the_smallest_query():
    def choosy(task, options):
        if len(task.query) < 30:
            raise MethodError("too few cells")
        return sound(task)

    check_annotator(annotator(choosy))


@faults(
    (writes_counts, "changes its input"),
    (writes_a_step, "the result of a step"),
    (sorts_genes, "which others share"),
    (divides_by_totals, "on a cell without counts"),
    (needs_two_cells, "some types have one cell"),
    (needs_many_cells, "on 10 query cells"),
    (lambda task, options: sound(task).labels, "not a Prediction"),
    (lambda task, options: Prediction(np.sort(sound(task).labels)), "in the query's order"),
    (lambda task, options: Prediction.from_probabilities(table(task)[:, as_text(task)]), "10 sorts before 2"),
    (lambda task, options: Prediction(np.zeros(len(task.query), int)), "20% of easy cells right"),
    (lambda task, options: Prediction.from_probabilities(2 * table(task)), "do not sum to 1"),
    (lambda task, options: Prediction(sound(task).labels, table(task)[:, ::-1]), "contradict its labels"),
    (
        lambda task, options: Prediction.from_probabilities(softmax(9 * table(task) + unseeded(task.n_types))),
        "task.seed",
    ),
    ("no_such_module:fit", "fails to load"),
)
def test_a_faulty_annotator_is_caught(code, message):
    with pytest.raises(AssertionError, match=message):
        check_annotator(annotator(code))


def test_a_faulty_description_is_caught():
    class Bare(Options):
        k: int

    absent = Package("no_such_module", "no-such", "pip install no-such")
    for described, message in [
        (annotator(sound, options=Bare), "Give each a default"),
        (annotator(sound, requires=(absent,)), "pip install no-such"),
        (annotator(f"{__name__}:without_probabilities"), "probabilities=False"),
    ]:
        with pytest.raises(AssertionError, match=message):
            check_annotator(described)


def altered(graph=lambda graph: graph, clusters=lambda clusters: clusters, resolution=None):
    def code(cells, seed):
        found = neighbourhood(cells, seed)
        return replace(found, graph=graph(found.graph), cluster=lambda at: clusters(found.cluster(resolution or at)))

    return code


@faults(
    (lambda cells, seed: neighbourhood(cells, seed).graph, "must return a Neighbourhood"),
    (lambda cells, seed: cells.x.data.fill(0), "changes its input"),
    (altered(graph=lambda graph: graph.toarray()), "csr_array"),
    (altered(graph=lambda graph: -graph), "not negative"),
    (altered(graph=lambda graph: triu(graph, format="csr")), "not symmetric"),
    (altered(graph=lambda graph: graph[::-1][:, ::-1]), "links cells of different types"),
    (altered(clusters=lambda clusters: clusters + 1), "numbered from 0"),
    (altered(clusters=np.sort), "Keep the query's order"),
    (altered(resolution=0.4), "no more clusters"),
    (altered(clusters=lambda clusters: unseeded(clusters.max() + 1).argsort()[clusters]), "same seed"),
)
def test_a_faulty_preclusterer_is_caught(code, message):
    with pytest.raises(AssertionError, match=message):
        check_preclusterer(Preclusterer(name="mine", summary="", code=code))


def best(contest):
    return max(contest.candidates, key=contest.camus_score)


def made(labels, **fields):
    return [Candidate(**{"name": "new", "method": "new", "strategy": "new", "labels": labels} | fields)]


def by_column(contest, options):
    last = max(contest.candidates[::-1], key=lambda candidate: (contest.camus_score(candidate), candidate.references))
    return made(last.probabilities().argmax(axis=1)) if last.probabilities else []


@faults(
    (lambda contest, options: [], "makes no candidate"),
    (lambda contest, options: [best(contest).codes], "Candidate objects"),
    (lambda contest, options: contest.candidates.reverse() or [], "changes its input"),
    (lambda contest, options: made(best(contest).codes, name=best(contest).name), "a name that no other has"),
    (lambda contest, options: made(best(contest).codes, strategy="single"), "count as a new vote"),
    (lambda contest, options: made(None), "says why"),
    (lambda contest, options: made(best(contest).codes[1:]), "for each query cell"),
    (lambda contest, options: made(best(contest).codes, probabilities=best(contest).probabilities), "in `types`"),
    (lambda contest, options: made(best(contest).codes, references=(contest.references[0].name,)), "camus rank"),
    (by_column, "codes of contest.vocabulary"),
    (lambda contest, options: made(contest.candidates[:3][-1].codes), "order of the candidates"),
    (lambda contest, options: made(np.where(unseeded(301) < 0.03, -1, best(contest).codes)), "contest.seed"),
)
def test_a_faulty_strategy_is_caught(code, message):
    with pytest.raises(AssertionError, match=message):
        check_strategy(Strategy(name="mine", summary="", code=code))


def agreement(contest):
    return np.array([contest.camus_score(candidate) for candidate in contest.candidates])


def smoothness(contest):
    cells, neighbours = contest.graph.nonzero()
    return np.array([np.mean(one.codes[cells] == one.codes[neighbours]) for one in contest.candidates])


@faults(
    (lambda contest, options: agreement(contest), "must return Scores"),
    (lambda contest, options: Scores(agreement(contest)[1:]), "one number for each"),
    (lambda contest, options: Scores(agreement(contest), {"depth": np.ones(2)}), "'depth' one number"),
    (lambda contest, options: Scores(np.where(agreement(contest) > 0, 1, np.nan)), "not finite"),
    (lambda contest, options: Scores(agreement(contest), support=np.ones((301, 2))), "`support`"),
    (lambda contest, options: Scores(-agreement(contest)), "Higher must be better"),
    (lambda contest, options: Scores(np.sort(agreement(contest))), "in the order of contest.candidates"),
    (lambda contest, options: Scores(agreement(contest) + unseeded(1)), "same seed"),
    (lambda contest, options: Scores(smoothness(contest)), "Count -1 as wrong"),
    (lambda contest, options: contest.clusters.sort(), "changes its input"),
)
def test_a_faulty_scorer_is_caught(code, message):
    with pytest.raises(AssertionError, match=message):
        check_scorer(Scorer(name="mine", summary="", code=code))


def backwards(source, config):
    data = read_query(source, config)
    return replace(data, cells=data.cells.take(np.arange(len(data.cells))[::-1]))


@pytest.mark.usefixtures("faulty_plugin")
@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"panels": {"quick": ("scibet",)}}, 'a panel called "fast"'),
        ({"assay": "lipids"}, "needs marked_by"),
        ({"preclusterer": "louvain"}, "'louvain', which is not among the preclusterers"),
        ({"panels": {"fast": ("scibet", "raises")}}, "has raises in its panel"),
        ({"panels": {"fast": ("scibet",)}, "reader": f"{__name__}:backwards"}, "in the query's order"),
    ],
)
def test_a_faulty_modality_is_caught(fields, message):
    modality = replace(RNA, name="mine", **fields)
    with pytest.raises(AssertionError, match="is not installed"):
        check_modality(modality)
    registry().modalities["mine"] = modality
    with pytest.raises(AssertionError, match=message):
        check_modality(modality)
