"""What the reference and a bridge say about each cell, before the query's own peaks are learnt from."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import eye_array

from camus.compute import TEMPERATURE
from camus.data import Cells, Memo, Task, step
from camus.errors import MethodError
from camus_plugins.annotators import profile_match
from camus_plugins.catalogue.options import ProfileMatchOptions
from camus_plugins.chromatin.counts import Counts, fitted_rows, likelihood_of_all, tempered
from camus_plugins.chromatin.effects import COUPLINGS, Prior

BRIDGE_WEIGHTS, LEAST_GAIN = (0.15, 0.4, 1), 3e-4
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
        What is known of each peak: from expression, and the bridge's counts by type if it is usable.
    """

    likelihood: np.ndarray
    shares: np.ndarray
    gain: float
    prior: Prior
    tallies: tuple[np.ndarray, ...]

    @property
    def scores(self) -> np.ndarray:
        return np.asarray(self.likelihood + np.log(self.shares))


@step
def first_evidence(task: Task) -> Evidence:
    query = task.query
    if not (query.n_genes or task.bridge):
        raise MethodError("skipped: needs gene activity, from --genes or --activity, or else a bridge")
    rows = fitted_rows(query.measured)
    sample = Counts.of(query.measured.take(rows))
    prior = _prior(task, query, sample)
    # Too strong a coupling would hand every cell to whichever type claims least, so the query decides it.
    priors = [replace(prior, coupling=coupling) for coupling in COUPLINGS] if prior.changes.any() else [prior]
    by_genes, prior = max(((sample.mixture(own.effects()), own) for own in priors), key=lambda fit: fit[0][2])
    fits: list[tuple[tuple[np.ndarray, np.ndarray, float], tuple[np.ndarray, ...]]] = [(by_genes, ())]
    if task.bridge:
        # A bridge counts for as much as it helps to explain the query, so a thin or unpaired one counts for little.
        tally = _bridge_tally(task.bridge)
        offers = [(np.float32(weight) * tally,) for weight in BRIDGE_WEIGHTS]
        fits += [(sample.mixture(prior.effects(tallies)), tallies) for tallies in offers]
    (openness, shares, gain), tallies = max(fits, key=lambda fit: fit[0][2] - LEAST_GAIN * len(fit[1]))
    # Genes name the types wherever they can: a bridge's noise alone would shift the shares of similar types.
    if query.proximity is not None or query.peaks is None:
        openness, shares, _ = by_genes
        likelihood = likelihood_of_all(query.measured, prior.effects(), openness)
    elif query.n_genes:  # peaks without positions say nothing of genes, so the ready activity speaks for them
        activity = first_evidence(replace(task, query=replace(query, peaks=None), bridge=None, memo=Memo()))
        likelihood, shares, gain = activity.likelihood, activity.shares, max(gain, activity.gain)
    elif tallies:
        likelihood = likelihood_of_all(query.measured, prior.effects(tallies), openness)
    else:
        raise MethodError("the bridge does not explain the query. Check that its cells are paired, or add --genes")
    return Evidence(likelihood, shares, gain, prior, tallies)


def chromatin_match(task: Task) -> np.ndarray:
    """Cells by types, on the scale of an expression correlation: lower for less likely types, and if little fits."""
    try:
        evidence = first_evidence(task)
    except MethodError:
        return np.zeros((len(task.query), task.n_types), np.float32)
    level = CLEAR_MATCH * evidence.gain / (evidence.gain + HALF_GAIN) if evidence.gain > 0 else 0
    return np.asarray(
        level + TEMPERATURE * np.log(tempered(evidence.scores, task.query.measured) + 1e-3), dtype=np.float32
    )


def _prior(task: Task, query: Cells, sample: Counts) -> Prior:
    if query.peaks is None:
        return Prior.of(task, eye_array(query.n_genes, dtype=np.float32, format="csr"), sample.by_peak)
    return Prior.of(task, None if query.proximity is None else query.links, sample.by_peak)


def _bridge_tally(bridge: Task) -> np.ndarray:
    """Peaks by types: its counts, by the types of its RNA."""
    belief = profile_match.transfer(bridge, ProfileMatchOptions()).probabilities
    return np.asarray(Counts.of(bridge.query.measured).x.T @ np.asarray(belief, np.float32))
