"""What an experiment changes, tested over independent data sets."""

from collections.abc import Mapping

import pandas as pd

from camus.evaluate.metrics import paired_p_value
from camus.evaluate.ranking import CASE
from camus.evaluate.transfer import COMMON, SPECIFIC

ORIGINAL, COMMON_TYPES, BALANCED_TYPES, BINARISED = "original", "common types", "balanced types", "binarised"
SUPERVISED, UNSUPERVISED = "supervised", "unsupervised"
CONTRASTS = [
    (COMMON_TYPES, ORIGINAL),
    (BALANCED_TYPES, ORIGINAL),
    (BALANCED_TYPES, COMMON_TYPES),
    (BINARISED, ORIGINAL),
    (SUPERVISED, UNSUPERVISED),
]
KEYS = ["experiment", "method", "metric"]
LEVEL = 0.05


def effect_tests(differences: pd.DataFrame) -> pd.DataFrame:
    """A two-sided one-sample t-test of `difference` for each `experiment`, `method` and `metric`, uncorrected.

    Rows of one `source` are averaged first: tasks made from one data set are no independent evidence.
    """
    rows = []
    for keys, table in differences.dropna(subset="difference").groupby(KEYS, sort=False):
        means = table.groupby("source")["difference"].mean().to_numpy(dtype=float)
        p_value = paired_p_value(means)
        rows.append((*keys, len(table), len(means), means.mean(), p_value, p_value < LEVEL))
    return pd.DataFrame(rows, columns=[*KEYS, "cases", "sources", "difference", "p_value", "significant"])


def differences(metrics: pd.DataFrame, diagnostics: pd.DataFrame, pairs: Mapping[str, str]) -> pd.DataFrame:
    """Case by case: conditions against each other, each method of `pairs` against its base, peaks against activity."""
    values = metrics.set_index(["condition", "method", "source", *CASE])[[*COMMON, *SPECIFIC]].astype(float)

    def under(condition: str) -> pd.DataFrame:
        return values[values.index.get_level_values("condition") == condition].droplevel("condition")

    def of(method: str, named: str) -> pd.DataFrame:
        return under(ORIGINAL).query("method == @method").rename(index={method: named}, level="method")

    parts = [(f"{first} - {second}", under(first) - under(second)) for first, second in CONTRASTS]
    parts += [(f"{method} - {base}", of(method, method) - of(base, method)) for method, base in pairs.items()]
    if "silhouette_peaks" in diagnostics:
        widths = diagnostics.assign(method="").set_index(["method", "source", *CASE])
        gap = widths["silhouette_peaks"] - widths["silhouette_genes"]
        parts.append(("peaks - activity", gap.to_frame("silhouette")))
    long = [
        part.melt(var_name="metric", value_name="difference", ignore_index=False).assign(experiment=name)
        for name, part in parts
    ]
    table = pd.concat([part for part in long if len(part)] or long[:1]).dropna(subset="difference").reset_index()
    return table[[*KEYS, "source", *CASE, "difference"]]
