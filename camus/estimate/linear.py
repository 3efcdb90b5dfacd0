"""Linear models as plain numbers, and three ways to fit them. With few tissues to learn from, more would overfit."""

from collections.abc import Callable, Mapping
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import expit

from camus.plugin import Options

Ranges = dict[str, tuple[float, float]]
Loss = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Linear(Options):
    """A signal is held within its `bounds`, the values that were trained on, so that no estimate runs away."""

    weights: dict[str, float]
    bias: float = 0.0
    bounds: Ranges = Field(default_factory=dict)

    @classmethod
    def fit(
        cls,
        signals: pd.DataFrame,
        loss: Loss,
        weights: np.ndarray | None = None,
        ridge: float | Mapping[str, float] = 0.005,
    ) -> Self:
        """`loss` gives each row's loss and its slope from the predictions. The ridge acts on z-scored signals."""
        from scipy.optimize import minimize

        signals = signals.fillna(0).astype(np.float64)
        mean, sd = signals.mean(), signals.std().fillna(0) + 1e-3
        x = np.column_stack([np.ones(len(signals)), (signals - mean) / sd])
        shares = np.ones(len(x)) if weights is None else np.asarray(weights, np.float64)
        shares, penalty = shares / shares.sum(), np.append(1e-6, pd.Series(ridge, index=signals.columns))

        def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
            losses, slopes = loss(x @ values)
            return shares @ losses + penalty @ values**2 / 2, x.T @ (shares * slopes) + penalty * values

        bias, *values = minimize(objective, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B").x
        return cls.of(values / sd, bias - values @ (mean / sd)).model_copy(update={"bounds": ranges_of(signals)})

    @classmethod
    def of(cls, weights: pd.Series, bias: float = 0.0) -> Self:
        return cls(weights={str(name): float(f"{value:.5g}") for name, value in weights.items()}, bias=round(bias, 5))

    def predict(self, table: pd.DataFrame) -> np.ndarray:
        """A signal that the run lacks counts as 0."""
        present = (name for name in self.weights if name in table)
        values = {name: np.nan_to_num(table[name].to_numpy()) for name in present}
        terms = (
            self.weights[name] * np.clip(x, *self.bounds.get(name, (-np.inf, np.inf))) for name, x in values.items()
        )
        return np.asarray(sum(terms, np.full(len(table), self.bias)))


def ranges_of(table: pd.DataFrame) -> Ranges:
    return {str(name): (round(float(values.min()), 4), round(float(values.max()), 4)) for name, values in table.items()}


def log_loss(marks: np.ndarray) -> Loss:
    """The predictions are log odds."""
    return lambda odds: (np.logaddexp(0, odds) - marks * odds, expit(odds) - marks)


def median_loss(start: np.ndarray, truth: np.ndarray, scale: float = 0.05) -> Loss:
    """The predictions are added to the log odds `start`. Errors well beyond `scale` count for less and less."""

    def loss(shift: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        estimate = expit(start + shift)
        size = np.hypot(estimate - truth, 0.01)
        return scale * np.log1p(size / scale), (estimate - truth) / size / (1 + size / scale) * estimate * (
            1 - estimate
        )

    return loss


def quantile_loss(truth: np.ndarray, quantile: float) -> Loss:
    """The predictions are logarithms of that quantile of `truth`."""

    def loss(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bound = np.exp(np.minimum(logs, 2))
        size = np.hypot(bound - truth, 0.003)
        return size / 2 + (0.5 - quantile) * (bound - truth), ((bound - truth) / size / 2 + 0.5 - quantile) * bound

    return loss
