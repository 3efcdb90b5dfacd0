"""From the choice to one row per cell, with how far to trust it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from camus.choose import Choice
from camus.compute import one_hot, uncertainty
from camus.contest import Contest, Scores, recode
from camus.data import ABSTAIN
from camus.estimate.estimator import Estimates
from camus.estimate.observe import observe
from camus.estimate.status import NOVEL, low_in_counts, mixed_cells, statuses
from camus.estimate.verdict import nothing_fits, verdict
from camus.inputs import Inputs
from camus.labels.spelling import UNKNOWN
from camus.plan import Plan

# When no reference fits, a cell must have this much confidence to keep its label.
SPARED_FROM = 0.3


@dataclass(frozen=True, eq=False)
class Assessment:
    """`verdict_on` takes these labels, or those of all parts of the query."""

    labels: pd.DataFrame
    ranking: pd.DataFrame
    fits_nothing: bool
    verdict_on: Callable[[pd.DataFrame], dict[str, Any]]


def assess(
    contest: Contest, evidence: Scores, choice: Choice, inputs: Inputs, plan: Plan, first: Assessment | None = None
) -> Assessment:
    """`evidence` is from the modality's own scorer, whichever score made the choice.

    A later part of a query follows the `first` on whether any reference fits.
    """
    seen = observe(contest, evidence, choice.best, choice.guess)
    estimates = plan.estimator.estimate(seen, contest.candidates.index(choice.best))
    names = [candidate.name for candidate in contest.candidates]
    columns = zip(
        ("estimated_accuracy", "estimate_low", "estimate_high"), (estimates.accuracy, *estimates.interval), strict=True
    )
    estimated = {name: choice.ranking["candidate"].map(pd.Series(values.round(4), names)) for name, values in columns}
    ranking = choice.ranking.assign(**estimated)

    judged = seen.cells["known"].to_numpy() > 0 if "known" in seen.cells else np.zeros(len(choice.guess), bool)
    novel = estimates.novelty > plan.config.novelty_threshold
    fits_nothing = (
        first.fits_nothing if first else nothing_fits(ranking["estimated_accuracy"].iloc[0], estimates.misfit)
    )
    if fits_nothing:
        novel |= estimates.confidence < SPARED_FROM
    labels = _label_cells(contest, evidence, choice, estimates, novel & judged, inputs, reject=bool(plan.config.reject))
    judge = partial(
        verdict,
        selected=ranking.iloc[0],
        misfit=estimates.misfit,
        lumping=float(np.mean(seen.cells.get("impostor", 0))),
        has_references=bool(judged.any()),
        validated=plan.modality.name in plan.estimator.validated,
    )
    return Assessment(labels, ranking, fits_nothing, judge)


def _label_cells(
    contest: Contest,
    evidence: Scores,
    choice: Choice,
    estimates: Estimates,
    novel: np.ndarray,
    inputs: Inputs,
    *,
    reject: bool,
) -> pd.DataFrame:
    vocabulary, guess, support = contest.vocabulary, choice.guess, evidence.support
    cells, top, has_counts = np.arange(len(guess)), vocabulary.at_top(guess), _has_counts(inputs)
    confidence = estimates.confidence * (has_counts & (guess != ABSTAIN))
    if support is not None:  # a subtype is right only if its type is, and the vote within the type is
        confidence *= np.where(guess == top, 1, np.minimum(support[cells, guess] / (support[cells, top] + 1e-9), 1))
    abstains, low = choice.best.codes == ABSTAIN, low_in_counts(contest.query) | ~has_counts
    status = statuses(low, mixed_cells(contest.query, top), novel, np.where(abstains, 0, confidence))
    rejected = abstains | ~has_counts | (reject & (status == NOVEL))
    entropy, enrichment = uncertainty(*_probabilities(contest, evidence, choice, inputs))
    return pd.DataFrame(
        {
            "cell": choice.candidates["cell"],
            "label": vocabulary.named(np.where(rejected, ABSTAIN, guess), UNKNOWN),
            "best_guess": vocabulary.named(guess),
            "confidence": confidence.astype(np.float64).round(4),
            "novelty": estimates.novelty.astype(np.float64).round(6),
            "status": status,
            "precluster": contest.clusters.astype(np.int64),
            "parent": vocabulary.named(recode(guess, vocabulary.parents), ""),
            "entropy": entropy.astype(np.float64).round(4),
            "enrichment": enrichment.astype(np.float64).round(4),
            **({"sample": inputs.query.samples.named()} if inputs.query.samples else {}),
        }
    )


def _probabilities(contest: Contest, evidence: Scores, choice: Choice, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
    """The winner's own or, if it has none, the vote; and the shares of those types in its references."""
    best, vocabulary = choice.best, contest.vocabulary
    sizes: np.ndarray = np.zeros(len(vocabulary))
    for reference in (reference for reference in contest.references if reference.name in best.references):
        np.add.at(sizes, reference.types, np.bincount(inputs.references[reference.name].data.labels.codes))
    if best.probabilities and best.types is not None:
        table = best.probabilities() @ one_hot(best.types, len(vocabulary))
        sizes = sizes if sizes.any() else np.bincount(best.types, minlength=len(vocabulary))
    else:
        table = (
            one_hot(vocabulary.at_top(best.codes), len(vocabulary)).toarray()
            if evidence.support is None
            else evidence.support
        )
        sizes = np.bincount(vocabulary.tops, sizes if sizes.any() else None, minlength=len(vocabulary))
    return table[:, sizes > 0], sizes[sizes > 0] / sizes.sum()


def _has_counts(inputs: Inputs) -> np.ndarray:
    """Whether a cell has any count on a gene that some reference shares; without references or on peaks, any at all."""
    x = inputs.query.cells.measured.x
    if not inputs.references or inputs.query.cells.peaks is not None:
        return np.asarray(np.diff(x.indptr) > 0)
    shared = np.any([reference.features.query >= 0 for reference in inputs.references.values()], axis=0)
    return np.asarray(x @ shared.astype(np.float32) > 0)
