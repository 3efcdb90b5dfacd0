"""From one row per task and candidate to the tables of methods and of scores' choices."""

import pandas as pd

from camus.contest import SINGLE
from camus.evaluate.metrics import selection_quality

QUALITIES = ["accuracy", "balanced_accuracy", "macro_f1", "weighted_f1"]
# What a score chooses among, by the columns that its candidates have in common.
CHOICES = {"reference": ["task", "method"], "method": ["task", "reference"], "joint": ["task"]}


def by_method(candidates: pd.DataFrame) -> pd.DataFrame:
    """Per task and method: the mean over references, and the best reference. A failure counts as accuracy 0."""
    singles = candidates[candidates["strategy"] == SINGLE].fillna(dict.fromkeys(QUALITIES, 0.0))
    means = {column: (column, "mean") for column in [*QUALITIES, "seconds"]}
    return singles.groupby(["group", "task", "method"]).agg(**means, best_reference=("accuracy", "max")).reset_index()


def best_fixed_method(candidates: pd.DataFrame) -> pd.DataFrame:
    """The rows of the method that is most accurate over each group, with an average reference."""
    table = by_method(candidates)
    means = table.groupby(["group", "method"])["accuracy"].mean().sort_values(kind="stable").reset_index()
    rows = table.merge(means.groupby("group").tail(1)[["group", "method"]])
    return rows.assign(result="best fixed method: " + rows["method"])[["task", "group", "result", *QUALITIES]]


def judge_scores(candidates: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for group, table in candidates.dropna(subset="accuracy").groupby("group", sort=False):
        singles = table[table["strategy"] == SINGLE]
        choices = {choice: singles.groupby(keys) for choice, keys in CHOICES.items()} | {"any": table.groupby("task")}
        for column in table.filter(regex="^score:"):
            for choice, grouped in choices.items():
                pairs = [(part[column].to_numpy(), part["accuracy"].to_numpy()) for _, part in grouped if len(part) > 1]
                if pairs:
                    names = {"group": group, "score": column.removeprefix("score:"), "choice": choice}
                    rows.append(names | selection_quality(pairs))
    return pd.DataFrame(rows)
