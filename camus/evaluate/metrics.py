"""The quality of one annotation, and of a score's choices among candidates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtr

RANDOM_DRAWS = 5
TOP = (1, 2, 3)


def annotation_quality(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Accuracy; mean recall of the true types; F1 over true and predicted types, plain and weighted by true sizes."""
    codes, names = pd.factorize(np.concatenate([truth, predicted]), use_na_sentinel=False)
    true, guessed = np.split(codes, 2)
    sizes, calls, hits = (np.bincount(c, minlength=len(names)) for c in (true, guessed, true[true == guessed]))
    f1 = 2 * hits / (sizes + calls)
    return {
        "accuracy": float(hits.sum() / len(true)),
        "balanced_accuracy": float(np.mean(hits[sizes > 0] / sizes[sizes > 0])),
        "macro_f1": float(f1.mean()),
        "weighted_f1": float(f1 @ sizes / len(true)),
    }


def selection_quality(groups: Sequence[tuple[np.ndarray, np.ndarray]], seed: int = 0) -> dict[str, float]:
    """Judge a score on groups of (scores, accuracies). The first of equal scores is chosen; equal accuracies are hits.

    `top_k`: the chosen candidate is among the k most accurate. `best_in_top_k`: a most accurate candidate is among
    the k that score highest. A score of minus infinity marks a candidate that is never chosen.
    """
    rng = np.random.default_rng(seed)
    ordered = [accuracies[np.argsort(-scores, kind="stable")] for scores, accuracies in groups]
    chosen, best = np.array([group[0] for group in ordered]), np.array([group.max() for group in ordered])
    drawn = np.array([rng.choice(group, RANDOM_DRAWS).mean() for group in ordered])
    finite = [(scores[np.isfinite(scores)], accuracies[np.isfinite(scores)]) for scores, accuracies in groups]
    correlations = np.array([r for r in (_pearson(*group) for group in finite) if not np.isnan(r)] or [np.nan])
    quality = {
        "groups": len(groups),
        "selected": chosen.mean(),
        "best": best.mean(),
        "regret": np.mean(best - chosen),
        "worst_regret": np.max(best - chosen),
        "random": drawn.mean(),
        "random_expected": np.mean([group.mean() for group in ordered]),
        "gain": np.median(chosen) / np.median(drawn) - 1 if np.median(drawn) else np.nan,
        "gain_p_value": paired_p_value(chosen - drawn),
        "correlation_pooled": _pearson(*map(np.concatenate, zip(*finite, strict=True))),
        "correlation_mean": correlations.mean(),
        "correlation_positive": np.mean(np.where(np.isnan(correlations), np.nan, correlations > 0)),
    }
    for k in TOP:
        quality[f"top_{k}"] = np.mean([np.sum(group > group[0]) < k for group in ordered])
        quality[f"best_in_top_{k}"] = np.mean([group[:k].max() == group.max() for group in ordered])
        quality[f"chance_top_{k}"] = np.mean([min(k, len(group)) / len(group) for group in ordered])
    return {name: float(np.asarray(value)) for name, value in quality.items()}


def _pearson(first: np.ndarray, second: np.ndarray) -> float:
    if len(first) < 2 or min(np.ptp(first), np.ptp(second)) < 1e-12:
        return np.nan
    return float(np.corrcoef(first, second)[0, 1])


def paired_p_value(differences: np.ndarray) -> float:
    """Of a two-sided t-test against zero; NaN where the differences have no spread."""
    if len(differences) < 2 or np.ptp(differences) < 1e-12:
        return np.nan
    t = differences.mean() / differences.std(ddof=1) * np.sqrt(len(differences))
    return float(2 * stdtr(len(differences) - 1, -abs(t)))
