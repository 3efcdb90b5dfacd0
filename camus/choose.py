"""Rank the scored candidates, and turn the best into one row per cell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from camus.compute import one_hot
from camus.contest import OK, Candidate, Contest, Scores
from camus.data import ABSTAIN
from camus.errors import NoResultError
from camus.inputs import Inputs
from camus.labels.harmonise import Harmony
from camus.labels.spelling import UNKNOWN
from camus.labels.vocabulary import recode

CONSTANT = "constant: it gives every cell the same label"
BYSTANDER = "not selectable unless named in --methods"
NO_COUNTS, UNASSIGNED = "no counts on the shared genes", "unassigned by the selected candidate"


@dataclass(frozen=True, eq=False)
class Choice:
    labels: pd.DataFrame
    ranking: pd.DataFrame
    candidates: pd.DataFrame
    warnings: list[str]


def choose(
    contest: Contest, candidates: Sequence[Candidate], scores: Scores, inputs: Inputs, harmony: Harmony
) -> Choice:
    ranking = rank_candidates(contest, candidates, scores)
    if ranking["status"].iloc[0] != OK:
        raise NoResultError.of(dict(zip(ranking["candidate"], ranking["status"], strict=True)))
    by_name = {candidate.name: candidate for candidate in contest.candidates}
    best, cells = by_name[ranking["candidate"].iloc[0]], inputs.query.cell_names.astype(str).to_numpy(dtype=object)
    guess = best.codes if scores.support is None else contest.vocabulary.likeliest(scores.support, best.codes)
    contest.vocabulary = harmony.name_after(inputs.query, guess)
    columns = {name: contest.vocabulary.named(by_name[name].codes) for name in ranking["candidate"] if name in by_name}
    labels = _label_cells(contest, best, guess, scores, _has_evidence(inputs))
    labels.insert(0, "cell", cells)

    warnings = []
    if not contest.clusters.any():
        warnings.append("The query forms one cluster, so the CAMUS score cannot tell candidates apart.")
    if tied := ranking["candidate"][ranking["tied"] & ~ranking["selected"]].tolist():
        shown = ", ".join(tied[:5]) + (f" and {len(tied) - 5} more" if len(tied) > 5 else "")
        warnings.append(f"{best.name} was selected in a near-tie with {shown}.")
    return Choice(labels, ranking, pd.DataFrame({"cell": cells, **columns}), warnings)


def rank_candidates(contest: Contest, candidates: Sequence[Candidate], scores: Scores) -> pd.DataFrame:
    """Best first, equal scores in input order; then constant candidates; then failed ones."""
    places = {candidate.name: place for place, candidate in enumerate(contest.candidates)}
    rows = []
    for candidate in candidates:
        row = {
            "candidate": candidate.name,
            "reference": "+".join(candidate.references),
            "method": candidate.method,
            "strategy": candidate.strategy,
            **dict.fromkeys(["camus_score", "score", "estimated_accuracy", "estimate_low", "estimate_high"], np.nan),
            "selected": False,
            "status": candidate.status,
            "seconds": round(candidate.seconds, 3),
            "tied": False,
            "coverage": np.nan,
            "n_types": 0,
        }
        if (place := places.get(candidate.name)) is not None:
            row |= {
                "camus_score": contest.camus_score(candidate),
                "score": float(scores.values[place]),
                "status": CONSTANT if candidate.n_types < 2 else OK if candidate.competes else BYSTANDER,
                "coverage": np.mean(candidate.codes >= 0),
                "n_types": candidate.n_types,
                **{signal: float(values[place]) for signal, values in scores.signals.items()},
            }
        rows.append(row)
    ranking = pd.DataFrame(rows)
    usable = ranking["status"] == OK
    ranking = ranking.iloc[np.lexsort((-ranking["score"], ~usable))].reset_index(drop=True)
    ranking["selected"] = (ranking.index == 0) & usable.any()
    near = (ranking["status"] == OK) & (ranking["score"] >= ranking["score"].iloc[0] - scores.tie_margin)
    ranking["tied"] = near & (near.sum() > 1)
    return ranking


def _label_cells(
    contest: Contest, best: Candidate, guess: np.ndarray, scores: Scores, has_evidence: np.ndarray
) -> pd.DataFrame:
    vocabulary, support = contest.vocabulary, scores.support
    confidence = _own_confidence(contest, best) if support is None else support[np.arange(len(guess)), guess]
    labelled = has_evidence & (best.codes != ABSTAIN)
    return pd.DataFrame(
        {
            "label": vocabulary.named(np.where(labelled, guess, ABSTAIN), UNKNOWN),
            "best_guess": vocabulary.named(guess),
            "confidence": np.where(labelled, np.clip(confidence, 0, 1), 0).astype(np.float64).round(4),
            "novelty": np.nan,
            "status": np.where(labelled, OK, np.where(has_evidence, UNASSIGNED, NO_COUNTS)).astype(object),
            "precluster": contest.clusters.astype(np.int64),
            "parent": vocabulary.named(recode(guess, vocabulary.parents), ""),
        }
    )


def _own_confidence(contest: Contest, best: Candidate) -> np.ndarray:
    """The candidate's probability for its label or, if it has none, the share of candidates that agree."""
    if best.probabilities is None or best.types is None:
        return np.asarray(sum(other.codes == best.codes for other in contest.candidates)) / len(contest.candidates)
    probabilities = best.probabilities() @ one_hot(best.types, len(contest.vocabulary))
    return np.asarray(probabilities[np.arange(len(probabilities)), best.codes])


def _has_evidence(inputs: Inputs) -> np.ndarray:
    """Whether a cell has any count on a gene that some reference shares; without references, on any gene."""
    x = inputs.query.cells.measured.x
    if not inputs.references or inputs.query.cells.peaks is not None:
        return np.asarray(np.diff(x.indptr) > 0)
    shared = np.any([reference.features.query >= 0 for reference in inputs.references.values()], axis=0)
    return np.asarray(x @ shared.astype(np.float32) > 0)
