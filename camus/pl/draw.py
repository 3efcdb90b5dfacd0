"""Charts on matplotlib's axes. Users' text is never parsed as mathematics."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from camus.report.charts import Dots, Grid, short
from camus.report.colours import ACCENT, BLUES, GREY, INK, REDS, SELECTED, SHADE, VIRIDIS
from camus.report.maps import CellMap, Colouring

PLAIN: dict[str, Any] = {"parse_math": False, "fontsize": 9}
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "frameon": False, "fontsize": 9}
DOT_AREA, LEGEND_ROWS = 90, 25


def heatmap(ax: Axes, grid: Grid) -> None:
    values, (low, high) = grid.values.to_numpy(float), grid.limits
    image = ax.imshow(values, cmap=_scale(BLUES), vmin=low, vmax=high, aspect="auto")
    _name_axes(ax, grid.values)
    ax.set(xlabel=grid.values.columns.name, ylabel=grid.values.index.name)
    for (row, column), number in np.ndenumerate(grid.numbers):
        if number:
            colour = "white" if values[row, column] > low + 0.65 * (high - low) else INK
            ax.text(column, row, number, ha="center", va="center", color=colour, fontsize=7)
    if grid.marked:
        row, column = grid.marked
        ax.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, color=SELECTED, linewidth=2, clip_on=False))
    ax.figure.colorbar(image, ax=ax, label=grid.legend)


def intervals(ax: Axes, table: pd.DataFrame) -> None:
    rows = np.arange(len(table))
    ax.hlines(rows, table["estimate_low"], table["estimate_high"], color=GREY)
    ax.scatter(table["estimated_accuracy"], rows, c=np.where(table["selected"], SELECTED, ACCENT), zorder=2)
    ax.set_yticks(rows, [short(name) for name in table.index], **PLAIN)
    ax.set(xlim=(0, 1.02), ylim=(len(table) - 0.5, -0.5), xlabel="Estimated accuracy and its 90% interval")
    ax.xaxis.set_major_formatter(PercentFormatter(1))


def dot_plot(ax: Axes, sides: list[Dots]) -> None:
    """The sides share one axes, with an empty column between them."""
    start, names = 0, {}
    for side in sides:
        rows, columns = np.indices(side.level.shape)
        sizes, level = DOT_AREA * side.detected.to_numpy(), side.level.to_numpy()
        dots = ax.scatter(start + columns, rows, sizes, level, cmap=_scale(REDS), vmin=0, vmax=1, linewidths=0)
        for column, first, last in side.spans:
            ax.add_patch(Rectangle((start + column - 0.5, first - 0.5), 1, last - first + 1, color=SHADE, zorder=0))
        width, above = side.level.shape[1], ax.get_xaxis_transform()
        ax.text(start + (width - 1) / 2, 1.01, side.title, transform=above, ha="center", va="bottom", **PLAIN)
        names.update(dict(enumerate(side.level.columns, start)))
        start += width + 1
        ax.axvline(start - 1, color=GREY, linewidth=1)
    genes = sides[0].level.index
    ax.set_xticks(list(names), [short(name) for name in names.values()], rotation=90, **PLAIN)
    ax.set_yticks(range(len(genes)), [short(gene) for gene in genes], **PLAIN)
    ax.set(xlim=(-0.6, start - 1.4), ylim=(len(genes) - 0.4, -0.6))
    keys = [ax.scatter([], [], DOT_AREA * share, "grey", linewidths=0, label=f"{share:.0%}") for share in (0.1, 0.5, 1)]
    ax.legend(handles=keys, title="Cells with\nthe gene", title_fontsize=9, **BESIDE)
    ax.figure.colorbar(dots, cax=ax.inset_axes((1.05, 0, 0.025, 0.3)), label="Relative mean")


def cell_map(ax: Axes, cells: CellMap, view: Colouring, size: float | None) -> None:
    style = {"s": size or np.clip(40_000 / len(cells.x), 2, 25), "linewidths": 0, "rasterized": True}
    if view.colours is None:
        # Chances have a scale of their own; other columns take that of their values.
        limits = {"vmin": 0, "vmax": 1} if view.values.dropna().between(0, 1).all() else {}
        dots = ax.scatter(cells.x, cells.y, c=view.values, cmap=_scale(VIRIDIS), **limits, **style)
        ax.figure.colorbar(dots, ax=ax, shrink=0.5)
    else:
        keys = {}
        for name in view.values.value_counts().index:  # rare types on top
            own = (view.values == name).to_numpy()
            keys[name] = ax.scatter(cells.x[own], cells.y[own], color=view.colours[name], **style)
        # matplotlib leaves out a label that starts with an underscore, so the names are set afterwards.
        handles = [keys[name] for name in view.colours]
        legend = ax.legend(handles, [" "] * len(keys), ncols=-(-len(keys) // LEGEND_ROWS), **BESIDE)
        for name, text, handle in zip(view.colours, legend.get_texts(), legend.legend_handles, strict=True):
            text.set(text=short(name), **PLAIN)
            handle.set_sizes([30])
    for name, (x, y) in cells.sections.iterrows():
        ax.text(x, y, short(name), ha="center", va="bottom", **PLAIN)
    ax.set_title(view.title, parse_math=False, pad=14)
    ax.set_aspect("equal")
    ax.set_axis_off()


def _name_axes(ax: Axes, values: pd.DataFrame) -> None:
    rows, columns = ([short(name) for name in names] for names in values.axes)
    ax.set_xticks(range(len(columns)), columns, rotation=90 if max(map(len, columns)) > 3 else 0, **PLAIN)
    ax.set_yticks(range(len(rows)), rows, **PLAIN)
    ax.grid(False)


def _scale(colours: list[str]) -> LinearSegmentedColormap:
    return LinearSegmentedColormap.from_list("camus", colours)
