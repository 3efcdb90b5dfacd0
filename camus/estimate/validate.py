"""Mark an estimator on cases that it was not fitted on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from camus.estimate.estimator import Estimates, Estimator
from camus.estimate.fitting import COVERAGE, Case, fit
from camus.estimate.widen import ORIGINAL, REMOVAL

ROW_FOLDS = 5
MIN_ROWS = 20
INFORMATIVE = 0.5


def validated_modalities(cases: Sequence[Case]) -> tuple[str, ...]:
    """Those with two tissues on which annotation works at all: one to leave out, and one to learn from."""
    works = {
        (case.modality, case.source) for case in cases if case.kind == ORIGINAL and case.accuracy.max() > INFORMATIVE
    }
    return tuple(sorted(pd.Series([modality for modality, _ in works]).value_counts().loc[lambda n: n > 1].index))


def held_out(cases: Sequence[Case], whole: Estimator) -> list[Estimates]:
    """Each case's estimates with its tissue left out. In a modality that is not validated, they are `whole`'s."""
    folds = {}
    for source in {case.source for case in cases if case.modality in whole.validated}:
        folds[source] = fit([case for case in cases if case.source != source], whole)
    return [(folds[c.source] if c.modality in whole.validated else whole).estimate(c.seen, c.selected) for c in cases]


def by_rows(cases: Sequence[Case], whole: Estimator) -> list[np.ndarray]:
    """Each candidate's estimate from a fit on the other candidates, its own query's among them."""
    rng, found = np.random.default_rng(0), [np.zeros(len(case.accuracy)) for case in cases]
    folds = [rng.integers(ROW_FOLDS, size=len(case.accuracy)) for case in cases]
    for fold in range(ROW_FOLDS):
        kept = [(case, np.flatnonzero(own != fold)) for case, own in zip(cases, folds, strict=True)]
        estimator = fit([case.with_candidates(rows) for case, rows in kept if len(rows)], whole)
        for case, own, values in zip(cases, folds, found, strict=True):
            if case.kind == ORIGINAL:
                values[own == fold] = estimator.estimate(case.seen, case.selected).accuracy[own == fold]
    return found


def reach(cases: Sequence[Case], estimates: Sequence[Estimates], basis: str, without: str | None = None) -> float:
    """The factor on the intervals with which they cover 90% of the unchanged tasks' candidates, or else of all."""
    own = [(c, e) for c, e in zip(cases, estimates, strict=True) if c.seen.basis == basis and c.source != without]
    usual = [(case, estimate) for case, estimate in own if case.kind == ORIGINAL]
    own = usual if sum(len(case.accuracy) for case, _ in usual) >= MIN_ROWS else own
    misses = [np.abs(estimate.accuracy - case.accuracy) / estimate.spread for case, estimate in own]
    return float(np.quantile(np.concatenate(misses), COVERAGE)) if misses else 1.0


def calibrated(cases: Sequence[Case], estimates: Sequence[Estimates]) -> list[Estimates]:
    """Each tissue's intervals, scaled by what the other tissues needed."""
    factors = {key: reach(cases, estimates, *key) for key in {(case.seen.basis, case.source) for case in cases}}
    return [
        replace(e, spread=e.spread * factors[c.seen.basis, c.source]) for c, e in zip(cases, estimates, strict=True)
    ]


def accuracy_marks(table: pd.DataFrame) -> dict[str, float]:
    """Of rows with `estimate`, `accuracy`, `selected` and perhaps `spread`."""
    errors = (table["estimate"] - table["accuracy"]).abs()
    marks = {"candidates": len(table), "error": errors.median(), "error_selected": errors[table["selected"]].median()}
    if "spread" in table:
        width = (table["estimate"] + table["spread"]).clip(0, 1) - (table["estimate"] - table["spread"]).clip(0, 1)
        marks |= {"coverage": (errors <= table["spread"]).mean(), "width": width.mean()}
    return marks


def cell_marks(pairs: Sequence[tuple[Case, Estimates]], threshold: float) -> dict[str, float]:
    """Calibration on the unchanged tasks, and novelty on those with a type removed. Tasks count equally."""
    usual = [(case.right, estimates.confidence) for case, estimates in pairs if case.kind == ORIGINAL]
    marks = {}
    if usual:
        right, confidence = map(np.concatenate, zip(*usual, strict=True))
        weights = np.concatenate([np.full(len(own), 1 / len(own)) for own, _ in usual])
        marks["calibration_error"] = calibration_error(confidence, right, weights)
        marks["calibration_error_per_task"] = float(np.mean([calibration_error(p, own) for own, p in usual]))
    removals = [(c, e.novelty) for c, e in pairs if c.kind == REMOVAL and c.removed.any() and c.right.any()]
    if removals:
        marks["removals"] = len(removals)
        marks["auroc"] = float(np.mean([auroc(novelty, case.removed) for case, novelty in removals]))
        for name, mask in (("removed_flagged", "removed"), ("right_flagged", "right")):
            marks[name] = float(np.mean([np.mean(p[getattr(case, mask)] > threshold) for case, p in removals]))
    return marks


def calibration_error(confidence: np.ndarray, right: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The mean gap between confidence and accuracy, over ten bins of equal width."""
    weights = np.ones(len(right)) if weights is None else weights
    bins = np.minimum((confidence * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, weights * (confidence - right))).sum() / weights.sum())


def auroc(scores: np.ndarray, positive: np.ndarray) -> float:
    n_positive = positive.sum()
    return float((rankdata(scores)[positive].mean() - (n_positive + 1) / 2) / (len(scores) - n_positive))
