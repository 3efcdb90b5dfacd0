"""One plain answer for a run: accept, review these types, or no reference fits."""

from typing import Any

import pandas as pd

from camus.estimate.status import LOW_COUNT, NOVEL

ACCEPT, REVIEW, NO_FIT = "accept", "review", "no reference fits"
ACCEPTED_FROM, ACCEPTED_LOW_END, NO_FIT_BELOW = 0.8, 0.6, 0.35
LIKELY_MISFIT, POSSIBLE_MISFIT = 0.5, 0.1
# Labels that each cover several distinct populations are at best too coarse. Good runs stay under 0.2.
LUMPED = 0.3
# A type is worth a review if it has this many cells and this share of them, and they are this doubtful.
NOTABLE_CELLS, NOTABLE_SHARE = 10, 0.005
DOUBTFUL_CONFIDENCE, DOUBTFUL_NOVELTY = 0.6, 0.3
NAMED_TYPES = 8


def nothing_fits(accuracy: float, misfit: float) -> bool:
    return accuracy < NO_FIT_BELOW or misfit > LIKELY_MISFIT


def verdict(
    labels: pd.DataFrame, selected: pd.Series, misfit: float, lumping: float, *, has_references: bool, validated: bool
) -> dict[str, Any]:
    """For run.json. `selected` is the winner's row of the ranking; `lumping` is the cells' mean impostor signal."""
    accuracy, low, high = (float(selected[name]) for name in ("estimated_accuracy", "estimate_low", "estimate_high"))
    review = _doubtful_types(labels)
    named = ", ".join(review[:NAMED_TYPES]) + (f" and {len(review) - NAMED_TYPES} more" if review[NAMED_TYPES:] else "")
    if has_references and nothing_fits(accuracy, misfit):
        outcome, review = NO_FIT, []
        advice = (
            "No reference fits: most cells resemble no type of any reference. Check its tissue and the data's depth."
        )
    elif review:
        outcome, advice = REVIEW, f"Review these types: {named}.{_strangers(labels)}"
    elif not has_references:
        outcome, advice = REVIEW, "Review every type: without a reference, the names could not be checked."
    elif accuracy < ACCEPTED_FROM or low < ACCEPTED_LOW_END or misfit > POSSIBLE_MISFIT or lumping > LUMPED:
        outcome, advice = REVIEW, "Review every type: none stands out, but the references fit only loosely."
    elif not validated:
        outcome, advice = REVIEW, "No type stands out, but check a few markers of each."
    else:
        outcome, advice = ACCEPT, "Accept."
    caveat = "" if validated else "; not validated for this modality"
    return {
        "outcome": outcome,
        "review": review,
        "estimate_validated": validated,
        "message": f"{advice} Estimated accuracy {accuracy:.0%} (90% interval {low:.0%} to {high:.0%}{caveat}).",
    }


def _strangers(labels: pd.DataFrame) -> str:
    """A type may be listed only because novel cells are nearest to it."""
    novel = labels["status"] == NOVEL
    if novel.sum() < max(NOTABLE_CELLS, 4 * NOTABLE_SHARE * len(novel)):
        return ""
    nearest = labels["best_guess"][novel].value_counts().index[0]
    return (
        f" {novel.sum():,} cells ({novel.mean():.0%}) may be of types that no reference has; the nearest is {nearest}."
    )


def _doubtful_types(labels: pd.DataFrame) -> list[str]:
    """Those with the most doubtful cells first."""
    judged = labels.loc[labels["status"] != LOW_COUNT, ["best_guess", "confidence", "status"]]
    by_type = judged.assign(novel=judged["status"] == NOVEL).groupby("best_guess")
    types = by_type.agg(cells=("novel", "size"), novel=("novel", "mean"), confidence=("confidence", "mean"))
    notable = types["cells"] >= max(NOTABLE_CELLS, NOTABLE_SHARE * len(judged))
    # A new type often hides as a corner of a large known one.
    hiding = types["novel"] * types["cells"] >= max(NOTABLE_CELLS, 6 * NOTABLE_SHARE * len(judged))
    doubtful = types[
        notable & ((types["confidence"] < DOUBTFUL_CONFIDENCE) | (types["novel"] > DOUBTFUL_NOVELTY) | hiding)
    ]
    return list((doubtful["cells"] * (1 - doubtful["confidence"])).sort_values(ascending=False).index)
