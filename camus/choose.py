"""Rank the scored candidates, and take the best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from camus.contest import OK, Candidate, Contest, Scores
from camus.errors import InputError, NoResultError
from camus.labels.harmonise import Harmony
from camus.read.dataset import Dataset

CONSTANT = "constant: it gives every cell the same label"
BYSTANDER = "not selectable unless named in --methods"
CLEARLY_BETTER = 0.1


@dataclass(frozen=True, eq=False)
class Choice:
    """`guess` is the winner's code for each cell, made finer and filled in where the score's support allows."""

    best: Candidate
    guess: np.ndarray
    ranking: pd.DataFrame
    candidates: pd.DataFrame
    warnings: list[str]


def choose(
    contest: Contest,
    candidates: Sequence[Candidate],
    scores: Scores,
    query: Dataset,
    select: str | None,
    harmony: Harmony | None = None,
) -> Choice:
    """`select` names a candidate that wins whatever its score. With `harmony`, types are named after the result."""
    ranking = rank_candidates(contest, candidates, scores, select)
    if not ranking["selected"].any():
        raise NoResultError.of(dict(zip(ranking["candidate"], ranking["status"], strict=True)))
    by_name = {candidate.name: candidate for candidate in contest.candidates}
    best, cells = by_name[ranking["candidate"].iloc[0]], query.cell_names.astype(str).to_numpy(dtype=object)
    guess = best_guess(contest, best, scores)
    if harmony:
        contest.vocabulary = harmony.name_after(query, guess)
    columns = {name: contest.vocabulary.named(by_name[name].codes) for name in ranking["candidate"] if name in by_name}

    warnings = []
    if not contest.clusters.any():
        warnings.append("The query forms one cluster, so the CAMUS score cannot tell candidates apart.")
    if tied := ranking["candidate"][ranking["tied"] & ~ranking["selected"]].tolist():
        shown = ", ".join(tied[:5]) + (f" and {len(tied) - 5} more" if len(tied) > 5 else "")
        warnings.append(f"{best.name} was selected in a near-tie with {shown}.")
    if (
        select
        and (better := ranking["score"][ranking["status"] == OK].max() - ranking["score"].iloc[0]) > CLEARLY_BETTER
    ):
        warnings.append(f"{best.name} was selected as asked, but another candidate scores {better:.2f} more.")
    return Choice(best, guess, ranking, pd.DataFrame({"cell": cells, **columns}), warnings)


def best_guess(contest: Contest, best: Candidate, scores: Scores) -> np.ndarray:
    return best.codes if scores.support is None else contest.vocabulary.likeliest(scores.support, best.codes)


def rank_candidates(
    contest: Contest, candidates: Sequence[Candidate], scores: Scores, select: str | None = None
) -> pd.DataFrame:
    """The selected first, then by score, equal scores in input order; then constant candidates; then failed ones."""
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
    wanted = ranking["candidate"] == select
    if select and not wanted.any():
        raise InputError(f"There is no candidate {select!r} to select. Choose from: {', '.join(ranking['candidate'])}.")
    if select and select not in places:
        raise NoResultError(f"{select} was to be selected, but failed: {ranking['status'][wanted].iloc[0]}")
    ranking = ranking.iloc[np.lexsort((-ranking["score"], ~usable, ~wanted))].reset_index(drop=True)
    ranking["selected"] = (ranking.index == 0) & (usable | wanted).any()
    near = (ranking["status"] == OK) & ((ranking["score"] - ranking["score"].iloc[0]).abs() <= scores.tie_margin)
    ranking["tied"] = near & (near.sum() > 1)
    return ranking
