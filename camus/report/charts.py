"""What each plot shows, free of any plotting library. The report and `camus.pl` only draw these."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from camus.errors import InputError
from camus.report.summary import DISPUTED_FROM, Summary

MAX_AXIS, MAX_DISPUTED, MAX_RANKED, GROUPS_PER_PLOT = 60, 25, 12, 16
MAX_SAMPLES, MAX_LABEL = 200, 32
# Up to this many squares, a heatmap has room for its numbers.
MAX_NUMBERED = 400
SCORES = {"estimated_accuracy": "Estimated accuracy", "score": "Score", "camus_score": "CAMUS score"}


class NoChartError(InputError):
    """The result has nothing to show in this plot."""


@dataclass(frozen=True, eq=False)
class Grid:
    """A heatmap of `values`, whose axes' names are the titles. `marked` is the row and column of a square to frame."""

    values: pd.DataFrame
    legend: str
    limits: tuple[float, float] = (0, 1)
    marked: tuple[int, int] | None = None
    written_from: float = 0.005

    @property
    def numbers(self) -> np.ndarray:
        """The text on each square: none on a large grid, or for a value under `written_from`."""
        values = self.values.to_numpy(float)
        return np.where(
            (np.abs(values) >= self.written_from) & (values.size <= MAX_NUMBERED), np.char.mod("%.2f", values), ""
        )


@dataclass(frozen=True, eq=False)
class Dots:
    """Genes by groups on one side. `level` is the mean as a share of the gene's highest; `own` marks the markers."""

    title: str
    level: pd.DataFrame
    detected: pd.DataFrame
    own: pd.DataFrame
    sources: pd.Series

    @property
    def spans(self) -> list[tuple[int, int, int]]:
        """A column, and the first and last row of each run of its own markers."""
        edges = np.diff(self.own.to_numpy(int), axis=0, prepend=0, append=0).T
        (columns, starts), stops = np.nonzero(edges > 0), np.nonzero(edges < 0)[1]
        return list(zip(columns.tolist(), starts.tolist(), (stops - 1).tolist(), strict=True))


def short(label: object) -> str:
    """A label that fits on an axis. Names often differ only at their end, so the middle goes."""
    text = " ".join(str(label).split())
    return text if len(text) <= MAX_LABEL else f"{text[: MAX_LABEL // 2 - 1]}…{text[-MAX_LABEL // 2 :]}"


def scores(summary: Summary, value: str = "estimated_accuracy") -> Grid:
    """References by methods, the best of each first. A strategy is a row of its own."""
    ranking = summary.ranking
    if value not in (numeric := list(ranking.select_dtypes("number"))):
        raise InputError(f"The ranking has no numbers in {value!r}. Choose from: {', '.join(numeric)}.")
    parts = [name.rpartition(":") for name in ranking["candidate"]]
    paired = [bool(row) and method != "column" for (row, _, _), method in zip(parts, ranking["method"], strict=True)]
    table = pd.DataFrame(parts, columns=["Reference", "colon", "Method"]).assign(value=ranking[value].to_numpy())[
        paired
    ]
    if table["value"].count() < 2:
        raise NoChartError(f"Fewer than two pairs of a reference and a method have a {value}.")
    values = table.pivot(index="Reference", columns="Method", values="value")
    values = values.loc[table["Reference"].unique(), table["Method"].unique()]
    limits = (0, 1) if value == "estimated_accuracy" else (min(table["value"].min(), 0), table["value"].max())
    return Grid(values, SCORES.get(value, value), limits, (0, 0) if paired[0] else None, written_from=0)


def ranking(summary: Summary, n: int = MAX_RANKED) -> pd.DataFrame:
    """The best candidates' estimated accuracy, with its interval."""
    columns = ["estimated_accuracy", "estimate_low", "estimate_high"]
    table = summary.usable.set_index("candidate")[[*columns, "selected"]].dropna().head(n)
    if table.empty:
        raise NoChartError("This result has no estimated accuracy.")
    return table


def preclusters(summary: Summary) -> Grid:
    """Types by preclusters, ordered so that agreement runs down the diagonal."""
    shares = summary.shares("precluster", "best_guess").head(MAX_AXIS).T
    shown = shares.max(axis=1).nlargest(MAX_AXIS).index
    shares = shares.loc[summary.sizes.index[summary.sizes.index.isin(shown)]]
    shares = shares.iloc[:, np.argsort(shares.to_numpy().argmax(axis=0), kind="stable")]
    return Grid(shares.rename_axis(index="Type", columns="Precluster"), "Share of the precluster")


def disputes(summary: Summary) -> Grid:
    """The most disputed types, by the labels that the voters give their cells."""
    agreement = summary.types["agreement"].dropna()
    if len(summary.voters) < 2 or agreement.empty:
        raise NoChartError("It takes two independent candidates to dispute a type.")
    votes = summary.votes.loc[agreement.nsmallest(MAX_DISPUTED).index]
    others = votes.drop(columns=votes.index).max().nlargest(MAX_DISPUTED)
    votes = votes[[*votes.index, *others.index[others >= DISPUTED_FROM / 2]]]
    return Grid(votes.rename_axis(index="Best guess", columns="The candidates' labels"), "Share of the votes")


def composition(summary: Summary) -> Grid:
    """The commonest labels by the largest samples."""
    if summary.samples is None:
        raise NoChartError("The query was one sample, not a cohort.")
    shares = summary.shares("sample", "label").T
    shares = shares.loc[:, shares.columns.isin(summary.samples["cells"].nlargest(MAX_SAMPLES).index)]
    shares = shares.loc[shares.mean(axis=1).nlargest(MAX_AXIS).index].rename_axis(index="Label", columns="Sample")
    return Grid(shares, "Share of the sample", (0, shares.max(axis=None)))


def marker_pages(summary: Summary) -> list[list[str]]:
    """The groups that have markers, as many to a list as fit one plot; what needs a review comes first."""
    if summary.result.extracts.markers is None:
        raise NoChartError("This result holds no marker genes: the query had no gene values, or it was stored without.")
    stored = pd.Index(summary.result.extracts.markers["group"].unique(), dtype=object)
    types = summary.types[summary.types.index.isin(stored)]
    order = [*types.index[types["review"]], *stored.difference(types.index, sort=False), *types.index[~types["review"]]]
    return [list(page) for page in np.array_split(np.array(order, object), -(-len(order) // GROUPS_PER_PLOT))]


def markers(summary: Summary, groups: Sequence[str] | None = None, n_genes: int = 4) -> list[Dots]:
    """The query and, if a reference has any of these groups, the reference beside it."""
    pages, table = marker_pages(summary), summary.result.extracts.markers
    assert table is not None
    groups, stored = list(dict.fromkeys(groups or pages[0])), [group for page in pages for group in page]
    if strangers := [group for group in groups if group not in stored]:
        raise InputError(f"There are no markers for {strangers[0]!r}. Choose from: {', '.join(stored)}.")
    chosen = summary.markers[summary.markers["place"] <= n_genes]
    genes = list(dict.fromkeys(gene for group in groups for gene in chosen["gene"][chosen["group"] == group]))
    if not genes:
        raise NoChartError("No gene marks these groups.")
    table = table[table["gene"].isin(genes) & table["group"].isin(groups)]
    in_query = table["reference"] == ""
    title = "Query (gene activity)" if summary.is_activity else "Query"
    sides = [_dots(title, table[in_query], genes, groups, n_genes)]
    known = table[~in_query]
    if len(known):
        names = known["reference"].unique()
        title = f"Reference: {short(names[0])}" if len(names) == 1 else f"{len(names)} references"
        sides.append(_dots(title, known, genes, [g for g in groups if g in set(known["group"])], n_genes))
    return sides


def _dots(title: str, table: pd.DataFrame, genes: list[str], groups: list[str], n_genes: int) -> Dots:
    table = table.astype(dict.fromkeys(["gene", "group", "reference"], object))
    level, detected, place = (
        table.pivot(index="gene", columns="group", values=column).reindex(index=genes, columns=groups).fillna(0)
        for column in ("level", "detected", "place")
    )
    sources = table.groupby("group")["reference"].first().reindex(groups, fill_value="")
    return Dots(title, level, detected, (place > 0) & (place <= n_genes), sources)
