"""An estimator: from an observation to each cell's novelty and confidence, and each candidate's accuracy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import PrivateAttr, ValidationError
from scipy.special import expit, logit

from camus.errors import InputError
from camus.estimate import paper
from camus.estimate.linear import Linear, Ranges
from camus.estimate.observe import BLIND, Observation
from camus.estimate.signals import candidate_signals, cell_signals
from camus.plugin import Options

FILE = "estimator.json"
DEFAULT = Path(__file__).with_name("default")
MAX_BYTES = 5_000_000
# An interval grows by its own width for each half of a feature's trained range that a run lies outside it.
WIDENING, MOST_WIDENING = 2, 3


class CellModels(Options):
    """`strangeness` orders a run's cells, and `novelty` turns that into log odds. Without references both are None."""

    strangeness: Linear | None
    novelty: Linear | None
    confidence: Linear


class AccuracyModels(Options):
    """
    Attributes
    ----------
    correction, misfit
        What to add to the log odds that the cells imply, and the log odds that no reference is of the query's tissue.
    spread, reach, least_spread, ranges
        The logarithm of half the 90% interval; the factor that made it hold on unseen tissues; a floor, for want of
        such tissues; and where it applies.
    """

    correction: Linear
    misfit: Linear | None
    spread: Linear
    reach: float = 1
    least_spread: float = 0.02
    ranges: Ranges

    def centre(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with the estimate, and with the doubts that the interval is made of."""
        fitting = expit(table["implied_odds"] + self.correction.predict(table))
        misfit = self.misfit.predict(table) if self.misfit else np.full(len(table), -20)
        # A median goes with the likelier of two cases, so the chance of a misfit is sharpened.
        estimate = np.minimum(fitting * expit(-2 * misfit), table["coverage"])
        doubts = {"undecided": np.log(estimate * (1 - estimate) + 0.01), "at_stake": fitting - estimate}
        return table.assign(estimate=estimate, misfit=expit(misfit), **doubts)


class PaperModel(Options):
    """The paper's AutoGluon predictor, which lies in a folder beside this description."""

    spread: float
    ranges: Ranges


@dataclass(frozen=True, eq=False)
class Estimates:
    """Per cell, `novelty` (NaN without references) and `confidence`; per candidate, the accuracy and its interval."""

    novelty: np.ndarray
    confidence: np.ndarray
    accuracy: np.ndarray
    spread: np.ndarray
    misfit: float

    @property
    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        return np.maximum(self.accuracy - self.spread, 0), np.minimum(self.accuracy + self.spread, 1)


class Estimator(Options):
    """Models by basis. `validated` names the modalities in which a whole tissue could be left out."""

    format_version: Literal[1] = 1
    cells: dict[str, CellModels]
    accuracy: dict[str, AccuracyModels]
    validated: tuple[str, ...] = ()
    paper: PaperModel | None = None
    _folder: Path = PrivateAttr(DEFAULT)

    @classmethod
    def load(cls, source: Path | None = None) -> Self:
        """From its folder; by default, the one that ships with CAMUS."""
        path = source if source and source.is_file() else (source or DEFAULT) / FILE
        try:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes for an estimator.")
            estimator = cls.model_validate_json(path.read_bytes())
        except (OSError, ValidationError) as error:
            raise InputError(f"{source} holds no estimator. Make one with `camus estimator train`.") from error
        estimator._folder = path.parent
        if estimator.paper:
            paper.predictor_in(path.parent)  # so that it fails before the methods run, not after
        return estimator

    def estimate(self, seen: Observation, selected: int) -> Estimates:
        novelty, confidence = self.judge_cells(seen)
        models = self.accuracy[seen.basis]
        table = models.centre(candidate_signals(seen, novelty, confidence))
        accuracy = table["estimate"].to_numpy()
        spread = np.maximum(models.reach * np.exp(models.spread.predict(table)), models.least_spread)
        spread *= widening(table, models.ranges)
        if seen.basis != BLIND:  # without references, the estimate is too rough to improve on the cells
            confidence = _with_mean(confidence, accuracy[selected])
        if self.paper:
            accuracy = paper.predict(paper.predictor_in(self._folder), table)
            spread = self.paper.spread * widening(table, self.paper.ranges)
        return Estimates(novelty, confidence, accuracy, spread, float(table["misfit"].iloc[selected]))

    def judge_cells(self, seen: Observation) -> tuple[np.ndarray, np.ndarray]:
        models = self.cells[seen.basis]
        signals = cell_signals(seen.cells, models.strangeness)
        novelty = expit(models.novelty.predict(signals)) if models.novelty else np.full(len(signals), np.nan)
        confidence = models.confidence.predict(signals)
        if "known" in signals and not signals["known"].all():  # a user's own type, on which no reference has a view
            confidence = np.where(signals["known"], confidence, self.cells[BLIND].confidence.predict(signals))
        return novelty, expit(confidence)


def widening(table: pd.DataFrame, ranges: Ranges) -> np.ndarray:
    """From 1 up. Counts are compared as logarithms."""
    outside = np.zeros(len(table))
    for name, bounds in ranges.items():
        values, (low, high) = (_on_scale(name, np.asarray(x)) for x in (table.get(name, np.nan), bounds))
        outside = np.fmax(outside, np.maximum(low - values, values - high) / max(high - low, 0.1))
    return np.minimum(1 + WIDENING * outside, MOST_WIDENING)


def _on_scale(name: str, values: np.ndarray) -> np.ndarray:
    return np.log1p(values) if name.startswith(("cells", "clusters")) else values


def _with_mean(chances: np.ndarray, mean: float) -> np.ndarray:
    """Shift the log odds until the chances average to the estimated accuracy, so that the two never disagree."""
    odds, shift = logit(np.clip(chances, 1e-4, 1 - 1e-4)), 0.0
    for halving in range(12):
        shift += np.sign(mean - expit(odds[:: len(odds) // 20_000 + 1] + shift).mean()) * 4 / 2**halving
    return np.asarray(expit(odds + shift))
