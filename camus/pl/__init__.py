"""The report's plots, for notebooks and papers. Each takes a `Result`, or the folder that one was saved in.

As in scanpy, every function also takes:

ax
    The matplotlib axes to draw on. By default a new figure is made.
show
    Whether to show the figure; if not, the axes are returned. By default it is shown unless `ax` is given.
save
    A file to write. True, or an ending such as ".png", writes to the folder `figures`.
return_fig
    Return the figure, and do not show it.
"""

from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike
from typing import TypeAlias

from matplotlib.axes import Axes

from camus.errors import InputError
from camus.pl import draw
from camus.pl.canvas import Drawn, Save, plotted
from camus.report import charts
from camus.report.maps import CellMap
from camus.report.summary import Summary
from camus.result import Result

__all__ = ["cell_map", "composition", "disputes", "markers", "preclusters", "ranking", "scores"]

Source: TypeAlias = Result | str | PathLike[str]


def cell_map(
    result: Source,
    color: str | Sequence[str] = "label",
    *,
    size: float | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
    save: Save = None,
    return_fig: bool = False,
) -> Drawn:
    """A sample of the cells, in their tissue or near their neighbours.

    Parameters
    ----------
    color
        A column of `result.labels`, such as "confidence", or a candidate's name. Several make a panel each.
    size
        The area of a dot, in square points.
    """
    cells = CellMap(_summary(result))
    keys = [color] if isinstance(color, str) else list(color) or ["label"]
    panels = [partial(draw.cell_map, cells=cells, view=cells.by(key), size=size) for key in keys]
    return plotted("cell_map", panels, (10 if len(cells.sections) else 6.5, 4.5), ax, show, save, return_fig)


def ranking(
    result: Source,
    *,
    n_candidates: int = charts.MAX_RANKED,
    ax: Axes | None = None,
    show: bool | None = None,
    save: Save = None,
    return_fig: bool = False,
) -> Drawn:
    """The best candidates' estimated accuracy, with its 90% interval."""
    table = charts.ranking(_summary(result), n_candidates)
    return plotted(
        "ranking", [partial(draw.intervals, table=table)], (7, 1 + 0.25 * len(table)), ax, show, save, return_fig
    )


def scores(
    result: Source,
    value: str = "estimated_accuracy",
    *,
    ax: Axes | None = None,
    show: bool | None = None,
    save: Save = None,
    return_fig: bool = False,
) -> Drawn:
    """A heatmap of references by methods. `value` is a numeric column of `result.ranking`."""
    return plotted("scores", *_heatmap(charts.scores(_summary(result), value)), ax, show, save, return_fig)


def markers(
    result: Source,
    groups: str | Sequence[str] | None = None,
    *,
    n_genes: int = 4,
    ax: Axes | None = None,
    show: bool | None = None,
    save: Save = None,
    return_fig: bool = False,
) -> Drawn:
    """A dot plot of marker genes in the query, beside the reference's.

    Parameters
    ----------
    groups
        The types to show. By default up to 16: those to review, groups of novel cells, then the largest.
    n_genes
        The markers to show of each, of the four that a result stores.
    """
    sides = charts.markers(_summary(result), [groups] if isinstance(groups, str) else groups, n_genes)
    inches = 3.5 + 0.25 * sum(side.level.shape[1] for side in sides), max(2 + 0.17 * len(sides[0].level), 4)
    return plotted("markers", [partial(draw.dot_plot, sides=sides)], inches, ax, show, save, return_fig)


def preclusters(
    result: Source,
    *,
    ax: Axes | None = None,
    show: bool | None = None,
    save: Save = None,
    return_fig: bool = False,
) -> Drawn:
    """How each precluster divides among the best guesses."""
    return plotted("preclusters", *_heatmap(charts.preclusters(_summary(result))), ax, show, save, return_fig)


def disputes(
    result: Source,
    *,
    ax: Axes | None = None,
    show: bool | None = None,
    save: Save = None,
    return_fig: bool = False,
) -> Drawn:
    """What the independent candidates call the cells of each type, the most disputed first."""
    return plotted("disputes", *_heatmap(charts.disputes(_summary(result))), ax, show, save, return_fig)


def composition(
    result: Source,
    *,
    ax: Axes | None = None,
    show: bool | None = None,
    save: Save = None,
    return_fig: bool = False,
) -> Drawn:
    """How each sample of a cohort divides among the labels."""
    return plotted("composition", *_heatmap(charts.composition(_summary(result))), ax, show, save, return_fig)


def _summary(result: Source) -> Summary:
    if isinstance(result, str | PathLike):
        result = Result.load(result)
    if not isinstance(result, Result):
        raise InputError(f"Give the Result of annotate or rank, or its folder; not a {type(result).__name__}.")
    return Summary(result)


def _heatmap(grid: charts.Grid) -> tuple[list[Callable[[Axes], None]], tuple[float, float]]:
    """Its one panel, and the inches that it needs."""
    rows, columns = grid.values.shape
    return [partial(draw.heatmap, grid=grid)], (3.5 + min(0.45 * columns, 12), 2 + min(0.28 * rows, 10))
