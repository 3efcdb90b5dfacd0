"""Methods compared over tasks. `metrics` has a row per group, task, reference and method, and a column per metric."""

from collections.abc import Collection

import pandas as pd

from camus.evaluate.transfer import COMMON, METRICS

CASE = ["group", "task", "reference"]


def scaled_scores(metrics: pd.DataFrame, exclude: Collection[str] = ()) -> pd.DataFrame:
    """Each method's `score` in each case: the mean of four metrics, each scaled from the worst method to the best.

    A metric on which all agree counts 0.5, and a failed run stays missing. `place` is shared by equal scores.
    """
    table = metrics[~metrics["method"].isin(exclude)].reset_index(drop=True)
    keys, values = [key for key in CASE if key in table], table[COMMON].astype(float)
    cases = [table[key] for key in keys]
    low, high = (values.groupby(cases).transform(extreme) for extreme in ("min", "max"))
    score = ((values - low) / (high - low)).mask(values.notna() & (high == low), 0.5).mean(axis=1, skipna=False)
    return table[[*keys, "method"]].assign(score=score, place=score.groupby(cases).rank(method="min", ascending=False))


def rank_methods(metrics: pd.DataFrame, exclude: Collection[str] = ()) -> pd.DataFrame:
    """Per group, best first: the mean scaled score over the cases that a method finished, and its top-three places."""
    scores = scaled_scores(metrics, exclude)
    scores = scores.assign(group=scores.get("group", "all"), top=scores["place"] <= 3)
    columns = {"score": ("score", "mean"), "cases": ("score", "count"), "top_three": ("top", "sum")}
    table = scores.groupby(["group", "method"], sort=False).agg(**columns).reset_index()
    table.insert(1, "rank", table.groupby("group")["score"].rank(method="min", ascending=False).astype("Int64"))
    return table.sort_values(["group", "rank"], kind="stable", ignore_index=True)


def ceilings(metrics: pd.DataFrame) -> pd.DataFrame:
    """Each metric's highest value over the methods of each case."""
    keys = [key for key in CASE if key in metrics]
    return metrics.groupby(keys, sort=False)[[name for name in METRICS if name in metrics]].max().reset_index()
