"""The columns that the models read, derived from an observation."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from camus.estimate.linear import Linear
from camus.estimate.observe import Observation

# Novelty is mostly relative to this quantile of the run: the cells that fit best show what the platform allows.
BASELINE, RELATIVE = 0.2, 0.75
# The cells of a type tend to be right or wrong together, so the likeliest accuracy is more extreme than the mean.
DECISIVENESS = 1.5
RUN_MEANS = ("belief", "neighbour_agreement", "match", "recall", "exclusive_recall", "precision")


def odds(shares: np.ndarray) -> np.ndarray:
    return np.asarray(logit(np.clip(shares, 0.02, 0.98)))


def cell_signals(cells: pd.DataFrame, strangeness: Linear | None) -> pd.DataFrame:
    """The cells' own signals, some also as log odds or relative to the run's best cells."""
    added: dict[str, Any] = {
        f"{name}_odds": odds(cells[name]) for name in ("belief", "probability", "agreement", "neighbour_belief")
    }
    if strangeness:
        values = strangeness.predict(cells).astype(np.float32)
        baseline = np.quantile(values, BASELINE)
        added |= {"baseline": baseline, "standing_out": values - RELATIVE * baseline}
        added |= {"match_deficit": cells["match"] - cells["match"].quantile(0.9)}
        added |= {f"narrow_{name}": np.minimum(cells[name], 0.3) for name in ("margin", "group_margin")}
    return pd.DataFrame({**cells, **added})


def candidate_signals(seen: Observation, novelty: np.ndarray, confidence: np.ndarray) -> pd.DataFrame:
    """`implied` is the accuracy that follows from the cells: a label is as good as the best guess, or as its doubt."""
    sure, strange = confidence[seen.rows], np.nan_to_num(novelty[seen.rows])
    disputed = seen.claims @ ((1 - sure) * (1 - strange)) / len(sure)
    added = {
        "implied_odds": odds(seen.agrees @ expit(DECISIVENESS * logit(sure)) / len(sure) + disputed / 2),
        "expected_odds": odds(seen.agrees @ sure / len(sure) + disputed / 2),
        "agreement_odds": odds(seen.agrees.mean(axis=1)),
        "disputed": disputed,
        "novel_share": seen.agrees @ strange / len(sure),
        "mean_confidence": sure.mean(),
        "mean_novelty": strange.mean(),
    }
    means = {f"mean_{name}": seen.cells[name].mean() for name in RUN_MEANS if name in seen.cells}
    return pd.DataFrame({**seen.candidates, **added, **means})
