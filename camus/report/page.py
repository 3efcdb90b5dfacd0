"""Fill the templates: report.html, and the short view of a result in a notebook."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd

from camus import __version__
from camus.contest import OK
from camus.labels.spelling import UNKNOWN
from camus.report import charts, figures
from camus.report.charts import NoChartError
from camus.report.maps import COLUMNS, CellMap
from camus.report.methods import methods_text
from camus.report.summary import Summary

if TYPE_CHECKING:
    from camus.result import Result

# The page stays under 10 MB, of which plotly takes 5: the best candidates' labels on the map get this many bytes.
MAP_BYTES = 1_600_000
MAX_ROWS = 600


def report_html(result: "Result") -> str:
    summary = Summary(result)
    plots, data = _plots(summary), {}
    cell_map = None
    with suppress(NoChartError):
        cell_map = CellMap(summary)
    candidates = []
    if cell_map:
        each = len(cell_map.rows) * (1 if len(cell_map.type_colours) < 255 else 2)
        candidates = list(result.candidates.columns.drop("cell"))[: MAP_BYTES // each]
        views = [*map(cell_map.by_column, cell_map.columns), *map(cell_map.by_candidate, candidates)]
        data["map"] = figures.cell_map(cell_map, views)
    paragraph, works = methods_text(summary)
    template = _templates().get_template("page.html")
    return template.render(
        _shared(summary),
        plots=plots,
        data=data | {"plots": {name: list(choices.values()) for name, choices in plots.items()}},
        map=cell_map,
        map_columns=[COLUMNS[column] for column in cell_map.columns] if cell_map else [],
        map_candidates=candidates,
        paragraph=paragraph,
        works=works,
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8"),
    )


def notebook_html(result: "Result") -> str:
    return _templates().get_template("notebook.html").render(_shared(Summary(result)))


def _plots(summary: Summary) -> dict[str, dict[str, figures.Figure]]:
    """Each plot that has something to show, with its variants by name."""
    plots: dict[str, dict[str, figures.Figure]] = {}

    def add(
        plot: str, variant: str, draw: Callable[[Any], figures.Figure], chart: Callable[..., Any], *how: Any
    ) -> None:
        with suppress(NoChartError):
            plots[plot] = plots.get(plot, {}) | {variant: draw(chart(summary, *how))}

    add("intervals", "", figures.intervals, charts.ranking)
    for column, title in charts.SCORES.items():
        add("scores", title, figures.heatmap, charts.scores, column)
    for chart in (charts.preclusters, charts.disputes, charts.composition):
        add(chart.__name__, "", figures.heatmap, chart)
    with suppress(NoChartError):
        for number, groups in enumerate(charts.marker_pages(summary), 1):
            title = f"{number}: {charts.short(groups[0])} to {charts.short(groups[-1])}"
            add("markers", title, figures.dot_plot, charts.markers, groups)
    return plots


def _shared(summary: Summary) -> dict[str, Any]:
    labels, ranking = summary.labels, summary.ranking
    statuses = labels["status"].value_counts()
    return {
        "version": __version__,
        "summary": summary,
        "run": summary.run,
        "verdict": summary.result.verdict,
        "best": ranking.iloc[0],
        "n_cells": len(labels),
        "n_unknown": int((labels["label"] == UNKNOWN).sum()),
        "flagged": statuses[(statuses.index != OK) & (statuses > 0)].to_dict(),
        "has_novelty": bool(labels["novelty"].notna().any()),
        "failures": ranking[ranking["score"].isna()].groupby("status", sort=False)["candidate"].agg(list).to_dict(),
        "n_failed": int((ranking["score"].isna() & ~ranking["status"].str.startswith("skipped")).sum()),
        "max_rows": MAX_ROWS,
        "max_axis": charts.MAX_AXIS,
    }


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("camus.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False, "allow_nan": False}
    templates.filters["show"] = lambda number, form: "" if pd.isna(number) else format(number, form)
    return templates
