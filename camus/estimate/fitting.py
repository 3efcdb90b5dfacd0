"""Fit an estimator on runs that were marked against truth."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from camus.estimate.estimator import AccuracyModels, CellModels, Estimator
from camus.estimate.linear import Linear, log_loss, median_loss, quantile_loss, ranges_of
from camus.estimate.observe import BLIND, PAPER_FEATURES, Observation
from camus.estimate.signals import candidate_signals, cell_signals
from camus.estimate.widen import ONE_REFERENCE, ORIGINAL, REMOVAL, WRONG_TISSUE

# The direction in which each signal may speak for a novel type. Fixing it keeps the model true to other tissues.
STRANGE = dict.fromkeys(["match", "margin", "group_margin", "group_agreement", "exclusive_recall", "precision"], -1)
STRANGE["impostor"] = 1
CELLS_PER_CASE, PAIRS = 100, 300
MIN_CASES = 3
HOPELESS, USEFUL = 0.2, 0.4
DOUBTS = ["undecided", "at_stake", "misfit", "disputed"]
COVERAGE = 0.9


@dataclass(frozen=True, eq=False)
class Case:
    """One run. `accuracy` is per candidate; the masks are on its sampled cells.

    `novel` cells are of a type that no reference has, and `removed` ones of the type that the task took away. `rejects`
    says whether its modality labels novel cells unknown.
    """

    task: str
    source: str
    modality: str
    kind: str
    rejects: bool
    seen: Observation
    selected: int
    accuracy: np.ndarray
    right: np.ndarray
    novel: np.ndarray
    removed: np.ndarray

    def with_candidates(self, rows: np.ndarray) -> Self:
        """`selected` is -1 if the winner is not among them."""
        seen, candidates = self.seen, self.seen.candidates.iloc[rows].reset_index(drop=True)
        seen = replace(seen, candidates=candidates, agrees=seen.agrees[rows], claims=seen.claims[rows])
        selected = rows.tolist().index(self.selected) if self.selected in rows else -1
        return replace(self, seen=seen, selected=selected, accuracy=self.accuracy[rows])


def fit(cases: Sequence[Case], fallback: Estimator | None = None) -> Estimator:
    """What the cases are too few or too easy to teach is kept from `fallback`. Intervals are not yet calibrated."""
    cells, accuracy = (dict(fallback.cells), dict(fallback.accuracy)) if fallback else ({}, {})
    by_basis = {basis: [c for c in cases if c.seen.basis == basis] for basis in sorted({c.seen.basis for c in cases})}
    by_basis = {basis: own for basis, own in by_basis.items() if len(own) >= MIN_CASES}
    for basis, own in by_basis.items():
        # Cells are judged as if the tissue were right. Whether it is, is judged for the whole run.
        if models := _cell_models([case for case in own if case.kind != WRONG_TISSUE], blind=basis == BLIND):
            cells[basis] = models
    draft = Estimator(cells=cells, accuracy={})
    for basis in by_basis.keys() & cells.keys():
        accuracy[basis] = _accuracy_models(by_basis[basis], draft, accuracy.get(basis))
    return Estimator(cells=cells, accuracy=dict(sorted(accuracy.items())))


def training_table(cases: Sequence[Case], estimator: Estimator) -> pd.DataFrame:
    """One row per candidate: its signals, where it is from, and its true accuracy."""
    tables = []
    for number, case in enumerate(cases):
        table = candidate_signals(case.seen, *estimator.judge_cells(case.seen))
        origin = {name: getattr(case, name) for name in ("task", "source", "modality", "kind")}
        marks = {"selected": table.index == case.selected, "accuracy": case.accuracy}
        tables.append(table.assign(case=number, **origin, basis=case.seen.basis, **marks))
    return pd.concat(tables, ignore_index=True)


def _weights(cases: Sequence[Case]) -> np.ndarray:
    """Unchanged tasks count for more, and a tissue with many tasks for less than their number."""
    tasks = Counter(case.source for case in cases)
    return np.array([(4 if case.kind == ORIGINAL else 1) / tasks[case.source] ** 0.5 for case in cases])


def _cell_models(cases: Sequence[Case], *, blind: bool) -> CellModels | None:
    """None if the cases hold no right and wrong labels, or no novel cells, to learn from."""
    # Novelty has to be right where it takes labels away, so it is fitted there if there are such cases.
    strict = any(case.rejects for case in cases)
    teaches = [case.kind == REMOVAL and case.rejects == strict for case in cases]
    strangeness = None if blind else _strangeness(list(compress(cases, teaches)))
    rows = [np.linspace(0, len(case.right) - 1, CELLS_PER_CASE).astype(int) for case in cases]
    tables = (cell_signals(case.seen.cells, strangeness).iloc[own] for case, own in zip(cases, rows, strict=True))
    signals = pd.concat(tables, ignore_index=True).drop(columns="known", errors="ignore").fillna(0)
    right, novel = (
        np.concatenate([getattr(case, mark)[own] for case, own in zip(cases, rows, strict=True)])
        for mark in ("right", "novel")
    )
    weights = np.repeat(_weights(cases), CELLS_PER_CASE)
    # Wrong labels of known types are neither: rejecting them does no harm.
    telling = np.repeat(teaches, CELLS_PER_CASE) & (right | novel)
    if right.std() == 0 or not (blind or (strangeness and (telling & novel).any() and (telling & right).any())):
        return None
    confidence = Linear.fit(signals, log_loss(right), weights)
    # A tissue whose labels cannot be told from expression, as on a continuum, would blunt the model for all others.
    sources = np.repeat(pd.factorize(np.array([case.source for case in cases]))[0], CELLS_PER_CASE)
    losses = np.bincount(sources, weights * log_loss(right)(confidence.predict(signals))[0]) / np.bincount(
        sources, weights
    )
    weights = weights * np.minimum(np.median(losses[sources]) / losses[sources], 1) ** 4
    novelty = (
        None if blind else Linear.fit(signals.loc[telling, ["standing_out"]], log_loss(novel[telling]), ridge=1e-4)
    )
    return CellModels(
        strangeness=strangeness, novelty=novelty, confidence=Linear.fit(signals, log_loss(right), weights)
    )


def _strangeness(cases: Sequence[Case]) -> Linear | None:
    """Weights that put a removed type's cell above another cell of the same run, so that runs' levels do not matter."""
    rng, differences, direction = np.random.default_rng(0), [], pd.Series(STRANGE)
    for case in cases:
        if case.removed.any() and not case.novel.all():
            x = case.seen.cells.reindex(columns=direction.index, fill_value=0).to_numpy(np.float64)
            strange, usual = (rng.choice(np.flatnonzero(cells), PAIRS) for cells in (case.removed, ~case.novel))
            differences.append(x[strange] - x[usual])
    if not differences:
        return None
    unit = direction / (np.abs(np.vstack(differences)).mean(axis=0) + 1e-3)
    pairs = np.vstack(differences) * unit.to_numpy()

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        # Bounded, so that types which no signal can reveal do not steer it.
        wrong = expit(-pairs @ weights)
        return wrong.mean() + 0.02 * weights @ weights, 0.04 * weights - pairs.T @ (wrong * (1 - wrong)) / len(wrong)

    return Linear.of(unit * minimize(loss, np.ones(len(unit)), jac=True, bounds=[(0, None)] * len(unit)).x)


def _accuracy_models(cases: Sequence[Case], draft: Estimator, fallback: AccuracyModels | None) -> AccuracyModels:
    table = training_table(cases, draft)
    signals = table.drop(columns=["case", "task", "source", "modality", "kind", "basis", "selected", "accuracy"])
    of_run = signals.filter(regex="^mean_").columns
    sizes = table.groupby("case")["case"].transform("size")
    weights = (
        _weights(cases)[table["case"]]
        / sizes**0.5
        * np.where(table["selected"], 11, 1)
        * np.where(table["kind"] == ORIGINAL, 3, 1)
    ).to_numpy()
    strangers, truth = table["kind"] == WRONG_TISSUE, table["accuracy"].to_numpy()

    own = signals.drop(columns=of_run.drop("mean_novelty"))
    # Most of the paper's features only name the query, so they are held back.
    ridge = {name: 1 if name in PAPER_FEATURES else 0.004 for name in own}
    correction = Linear.fit(own, median_loss(table["implied_odds"].to_numpy(), truth), weights * ~strangers, ridge)
    hopeless = strangers & (truth < HOPELESS)
    telling = table["selected"] & (hopeless | (truth > USEFUL))
    misfit = fallback.misfit if fallback else None
    if MIN_CASES <= hopeless[telling].sum() < telling.sum():
        misfit = Linear.fit(signals.loc[telling, of_run], log_loss(hopeless[telling].to_numpy()), ridge=0.004)

    models = AccuracyModels(
        correction=correction,
        misfit=misfit,
        spread=Linear(weights={}),
        ranges=ranges_of(signals.filter([*PAPER_FEATURES, "mean_match", "mean_recall"])),
    )
    table = models.centre(table)
    usual = weights * np.where(table["kind"].isin([ORIGINAL, ONE_REFERENCE, REMOVAL]), 1, 0.2)
    errors = np.abs(table["estimate"].to_numpy() - truth)
    return models.model_copy(update={"spread": Linear.fit(table[DOUBTS], quantile_loss(errors, COVERAGE), usual, 1e-3)})
