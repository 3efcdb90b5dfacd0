"""The paper's estimator: its thirteen features into AutoGluon, with its settings."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from camus.errors import InputError, describe
from camus.estimate.observe import PAPER_FEATURES
from camus.plugin import Package

AUTOGLUON = Package("autogluon", "autogluon.tabular", 'pip install ".[autogluon]" in a clone of CAMUS')
FOLDER = "autogluon"
TIME_LIMIT = 1800


def tabular_predictor() -> Any:
    if reason := AUTOGLUON.missing():
        raise InputError(f"The paper's estimator {reason}")
    from autogluon.tabular import TabularPredictor

    return TabularPredictor


def fit(table: pd.DataFrame, folder: Path, time_limit: float = TIME_LIMIT) -> Any:
    settings = {"problem_type": "regression", "eval_metric": "median_absolute_error", "verbosity": 0}
    predictor = tabular_predictor()("accuracy", path=str(folder / FOLDER), **settings)
    # The preset spends a quarter of its time on deciding whether to stack, which a short limit cannot spare.
    brief = {"dynamic_stacking": False, "num_stack_levels": 0} if time_limit < 300 else {}
    folds = {"ag_args_ensemble": {"fold_fitting_strategy": "sequential_local"}}
    return predictor.fit(
        table[[*PAPER_FEATURES, "accuracy"]], presets="best_quality", time_limit=time_limit, **brief, **folds
    )


@cache
def predictor_in(folder: Path) -> Any:
    """AutoGluon stores pickles, so this runs whatever the folder's maker put there."""
    load = tabular_predictor().load
    try:
        return load(str(folder / FOLDER))
    except Exception as error:
        raise InputError(f"Cannot load the predictor in {folder} ({describe(error)}). Train it again here.") from error


def predict(predictor: Any, table: pd.DataFrame) -> np.ndarray:
    return np.asarray(np.clip(predictor.predict(table[PAPER_FEATURES]).to_numpy(np.float64), 0, 1))
