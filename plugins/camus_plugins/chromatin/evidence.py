"""What the reference and a bridge say about each cell, before the query's own peaks are learnt from."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import eye_array

from camus.compute import TEMPERATURE, blocks, softmax
from camus.data import Cells, Memo, Task, step
from camus.errors import MethodError
from camus_plugins.annotators import profile_match
from camus_plugins.catalogue.options import ProfileMatchOptions
from camus_plugins.chromatin.counts import Counts, fitted_rows, likelihood_of_all
from camus_plugins.chromatin.effects import Prior

# A bridge is used if its peaks predict its RNA's types by this many standard errors better than by chance.
PAIRED_FROM = 4
CLEAR_MATCH, HALF_GAIN = 0.7, 0.002


@dataclass(frozen=True, eq=False)
class Evidence:
    """
    Attributes
    ----------
    likelihood, shares
        Cells by types logarithms, and the types' fitted proportions in the query.
    gain
        How much better the types explain a count than one common profile does, in nats. Near 0, nothing fits.
    prior, tallies
        What the likelihood was made from: expression, and the bridge's counts by type if it is usable.
    """

    likelihood: np.ndarray
    shares: np.ndarray
    gain: float
    prior: Prior
    tallies: tuple[np.ndarray, ...]

    @property
    def belief(self) -> np.ndarray:
        return softmax(self.likelihood + np.log(self.shares))


@step
def first_evidence(task: Task) -> Evidence:
    query = task.query
    if not (query.n_genes or task.bridge):
        raise MethodError("skipped: needs gene activity, from --genes or --activity, or else a bridge")
    rows = fitted_rows(query.measured)
    sample = Counts.of(query.measured.take(rows))
    prior = _prior(task, query, sample)
    tallies = _bridge_tallies(task.bridge, prior) if task.bridge else ()
    if not (query.n_genes or tallies):
        raise MethodError("the bridge's peaks do not follow its RNA. Check that its cells are paired, or add --genes")
    effects = prior.effects(tallies)
    openness, shares = sample.mixture(effects)
    likelihood, gain = likelihood_of_all(query.measured, effects, openness), sample.gain(effects, openness, shares)
    if query.n_genes and query.peaks is not None and query.proximity is None:
        # Peaks without positions say nothing of genes, so the ready activity speaks for them.
        activity = first_evidence(replace(task, query=replace(query, peaks=None), bridge=None, memo=Memo()))
        likelihood, gain = (activity.likelihood + likelihood) / (1 + len(tallies)), max(gain, activity.gain)
        shares = shares if tallies else activity.shares
    return Evidence(likelihood, shares, gain, prior, tallies)


def chromatin_match(task: Task) -> np.ndarray:
    """Cells by types, on the scale of an expression correlation: lower for less likely types, and if little fits."""
    try:
        evidence = first_evidence(task)
    except MethodError:
        return np.zeros((len(task.query), task.n_types), np.float32)
    level = CLEAR_MATCH * evidence.gain / (evidence.gain + HALF_GAIN) if evidence.gain > 0 else 0
    return np.asarray(level + TEMPERATURE * np.log(evidence.belief + 1e-3), dtype=np.float32)


def _prior(task: Task, query: Cells, sample: Counts) -> Prior:
    if query.peaks is None:
        return Prior.of(task, eye_array(query.n_genes, dtype=np.float32, format="csr"), sample.by_peak)
    return Prior.of(task, None if query.proximity is None else query.links, sample.by_peak)


def _bridge_tallies(bridge: Task, prior: Prior) -> tuple[np.ndarray, ...]:
    """Its counts by the types of its RNA; nothing if half of its cells cannot predict the other half's."""
    belief = profile_match.transfer(bridge, ProfileMatchOptions()).probabilities
    assert belief is not None
    belief, peaks = belief.astype(np.float32), bridge.query.measured
    halves = [(Counts.of(peaks.take(rows)), belief[rows]) for rows in blocks(len(peaks), (len(peaks) + 1) // 2)]
    tallies = [counts.x.T @ known for counts, known in halves]
    agreement = []
    for (counts, known), tally in zip(halves, tallies[::-1], strict=True):
        effects = prior.effects([tally])
        predicted = softmax(counts.likelihood(effects, counts.openness(effects, known)))
        agreement.append(((predicted - predicted.mean(axis=0)) * (known - known.mean(axis=0))).sum(axis=1))
    scores = np.concatenate(agreement)
    return (tallies[0] + tallies[1],) if scores.mean() > PAIRED_FROM * scores.std() / np.sqrt(len(scores)) else ()
