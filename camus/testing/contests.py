"""The contracts of strategies and scorers, and the contest that they are checked on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from camus.compute import log_normalised, nearest, neighbour_average
from camus.config import validate
from camus.contest import OK, SINGLE, Candidate, Contest, Reference, Scores, Vocabulary
from camus.data import ABSTAIN, Memo
from camus.plugin import Scorer, Strategy
from camus.testing.examples import AWKWARD_TYPES, TYPES, easy_task, read_only
from camus.testing.judge import NEARLY_ALL, SEED_IT, Judge

# The share of cells that each method labels at random. The order gives no hint.
NOISE = {"fair": 0.2, "good": 0.0, "poor": 0.5}
RECODE = "Return codes of contest.vocabulary: the columns of a candidate's probabilities stand for its `types`."


def easy_contest() -> tuple[Contest, np.ndarray]:
    """A read-only contest and the true code of each query cell. The last cell is empty, and no type is true for it.

    Two references, which code their types differently, each have the methods "good", "fair" and "poor". The sixth
    type has one reference cell and no query cell. A baseline abstains on every cell and does not compete.
    """
    task, truth = easy_task()
    rng, n_types = np.random.default_rng(0), task.n_types
    codes = {"first": read_only(np.arange(n_types)), "second": read_only(np.roll(np.arange(n_types), 2))}

    def reference(name: str) -> Reference:
        own = replace(task, labels=read_only(np.argsort(codes[name])[task.labels]), memo=Memo())
        return Reference(name, lambda: own, codes[name])

    def candidate(source: str, method: str) -> Candidate:
        at_random = (rng.random(len(truth)) < NOISE[method]) | (truth < 0)
        labels = read_only(np.where(at_random, rng.integers(len(TYPES), size=len(truth)), truth).astype(np.int32))
        sure = 1 - NOISE[method] - 0.1
        table = read_only(((labels[:, None] == codes[source]) * sure + (1 - sure) / n_types).astype(np.float32))
        named = Candidate(name=f"{source}:{method}", method=method, references=(source,), labels=labels)
        return replace(named, probabilities=lambda: table, types=codes[source], graded=True)

    singles = [candidate(source, method) for method in NOISE for source in codes]

    def stacked(names: Sequence[str], strategy: str) -> list[Candidate]:
        return [replace(singles[2], name=f"{strategy}:good", references=tuple(names), strategy=strategy)]

    silent = read_only(np.full(len(truth), ABSTAIN, np.int32))
    baseline = Candidate(name="first:silent", method="silent", references=("first",), labels=silent, competes=False)
    points = log_normalised(task.query).toarray()
    directed = neighbour_average(nearest(points, points, 16)[0][:, 1:], len(points))
    clusters = read_only(np.maximum(truth, 0))
    contest = Contest(
        query=replace(task.query, memo=Memo()),
        graph=csr_array(directed + directed.T),
        clusters=clusters,
        cluster=lambda resolution: clusters,
        vocabulary=Vocabulary([*AWKWARD_TYPES, "rare"], read_only(np.full(n_types, -1)), codes),
        references=list(map(reference, codes)),
        candidates=[*singles, baseline],
        annotate_stacked=stacked,
        seed=1,
    )
    return contest, truth


def check_strategy(strategy: Strategy, *, min_accuracy: float = 0.9, **options: Any) -> None:
    """Raise an `AssertionError` unless a strategy keeps its contract on `easy_contest`, with these options.

    It must make valid candidates under new names, of which the best reaches `min_accuracy`, whatever the order of
    those that it is given; bear a lone candidate without references; leave the contest alone; and repeat itself.
    """
    judge = Judge(strategy.name)
    code = judge.loads(strategy, Strategy)
    typed = validate(strategy.options, options, f"options of {strategy.name}")

    def run(contest: Contest, when: str) -> list[Candidate]:
        with judge.running(when, contest):
            made = list(code(contest, typed))
            for candidate in made:
                _check_candidate(judge, candidate, contest)
        names = [candidate.name for candidate in (*contest.candidates, *made)]
        judge.require(len(set(names)) == len(names), "must give each of its candidates a name that no other has.")
        return [candidate for candidate in made if candidate.labels is not None]

    first, second, backwards = _in_every_case(run)
    judge.require(first, "makes no candidate out of three methods on two references.")
    truth = easy_contest()[1]
    best = max(first, key=lambda candidate: np.mean(candidate.codes == truth))
    judge.accurate(best.codes[:-1], truth[:-1], min_accuracy, RECODE)
    repeats = np.array_equal([one.codes for one in first], [one.codes for one in second])
    judge.require(repeats, f"gives other labels for the same seed. {SEED_IT.format(seed='contest.seed')}")
    judge.require(
        any(np.mean(candidate.codes == best.codes) >= NEARLY_ALL for candidate in backwards),
        "depends on the order of the candidates, which is only that of the user's flags. Judge each by what it holds.",
    )


def check_scorer(scorer: Scorer, **options: Any) -> None:
    """Raise an `AssertionError` unless a scorer keeps its contract on `easy_contest`, with these options.

    It must give a finite score and signals for each candidate, in their order, and more for more accurate labels;
    bear a lone candidate without references and one that always abstains; leave the contest alone; and repeat itself.
    """
    judge = Judge(scorer.name)
    code = judge.loads(scorer, Scorer)
    typed = validate(scorer.options, options, f"options of {scorer.name}")

    def run(contest: Contest, when: str) -> np.ndarray:
        with judge.running(when, contest):
            scores = code(contest, typed)
        _check_scores(judge, scores, contest)
        return np.asarray(scores.values)

    first, second, backwards = _in_every_case(run)
    judge.require(
        np.allclose(first, second), f"gives other scores for the same seed. {SEED_IT.format(seed='contest.seed')}"
    )
    judge.require(
        np.allclose(first, backwards[::-1], atol=0.02 * np.ptp(first)),
        "gives a candidate another score in another place. Return the scores in the order of contest.candidates.",
    )
    methods = np.array([candidate.method for candidate in easy_contest()[0].candidates])
    good, fair, poor, silent = (first[methods == method] for method in ("good", "fair", "poor", "silent"))
    judge.require(
        good.min() > fair.max() and fair.min() > poor.max(),
        f"scores perfect, fair and poor labels {good[0]:.3g}, {fair[0]:.3g} and {poor[0]:.3g}. Higher must be better.",
    )
    judge.require(
        good.min() > silent[0], "scores abstaining on every cell as high as perfect labels. Count -1 as wrong."
    )


def _in_every_case(run: Callable[[Contest, str], Any]) -> tuple[Any, Any, Any]:
    """The answers to the easy contest, to the same again, and to it with the candidates backwards."""
    first = run(easy_contest()[0], "on an easy contest, in which one candidate abstains (-1) on every cell")
    contest = easy_contest()[0]
    column = Candidate(name="column", method="column", labels=contest.candidates[0].codes)
    vocabulary = replace(contest.vocabulary, codes={"column": np.arange(len(contest.vocabulary))})
    lone = replace(contest, references=(), candidates=[column], vocabulary=vocabulary)
    run(lone, "on one candidate without references or probabilities, which `camus rank` may give it")
    contest = easy_contest()[0]
    backwards = replace(contest, candidates=contest.candidates[::-1])
    return first, run(easy_contest()[0], "when it is run again"), run(backwards, "on the candidates in another order")


def _check_candidate(judge: Judge, candidate: Candidate, contest: Contest) -> None:
    judge.require(isinstance(candidate, Candidate), "must return a list of Candidate objects.")
    judge.require(candidate.strategy != SINGLE, "must set each candidate's `strategy`, or it will count as a new vote.")
    if (labels := candidate.labels) is None:
        judge.require(candidate.status != OK, "must give a candidate without labels a `status` that says why.")
        return
    n_types = len(contest.vocabulary)
    whole = isinstance(labels, np.ndarray) and labels.shape == (len(contest.query),) and labels.dtype.kind == "i"
    judge.require(
        whole and labels.min() >= ABSTAIN and labels.max() < n_types,
        f"must give `labels` as an integer array with a code from -1 to {n_types - 1} for each query cell.",
    )
    if candidate.probabilities is not None:
        judge.require(
            callable(candidate.probabilities) and candidate.types is not None,
            "must give `probabilities` as a function that returns them, and the code of each column in `types`.",
        )
        judge.probable(candidate.probabilities(), labels, np.asarray(candidate.types))


def _check_scores(judge: Judge, scores: Scores, contest: Contest) -> None:
    judge.require(isinstance(scores, Scores), "must return Scores(values).")
    for what, values in (("values", scores.values), *scores.signals.items()):
        one_each = np.shape(values) == (len(contest.candidates),)
        judge.require(one_each, f"must give {what!r} one number for each of contest.candidates.")
    finite = np.isfinite(scores.values).all()
    judge.require(finite, "returns a score that is not finite. Mind a lone candidate, and one that always abstains.")
    if (support := scores.support) is not None:
        shaped = support.shape == (len(contest.query), len(contest.vocabulary))
        judge.require(
            shaped and support.min() >= 0 and support.max() < 1.001,
            "must give `support` as query cells by the vocabulary's types, from 0 to 1.",
        )
