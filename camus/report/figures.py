"""Charts as plotly figures. They are plain dicts, since plotly's classes take longer than all the rest of the page."""

import base64
import html
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from camus.report.charts import Dots, Grid, short
from camus.report.colours import ACCENT, BLUES, GREY, INK, REDS, SELECTED, SHADE, VIRIDIS
from camus.report.maps import CellMap, Colouring

Figure = dict[str, Any]
LETTER, DOT, GRID_LINE = 6.5, 14, "#edf0f3"


def text(label: object) -> str:
    """plotly reads tags and entities in every string."""
    return html.escape(str(label), quote=False)


def heatmap(grid: Grid) -> Figure:
    values, (low, high) = grid.values, grid.limits
    rows, columns = values.shape
    trace = {
        "type": "heatmap",
        "x": [text(name) for name in values.columns],
        "y": [text(name) for name in values.index],
        "z": values.round(3).astype(object).where(values.notna(), None).to_numpy().tolist(),
        "hovertemplate": f"{values.index.name}: %{{y}}<br>{values.columns.name}: %{{x}}<br>%{{z}}<extra></extra>",
        "hoverongaps": False,
        "xgap": 1,
        "ygap": 1,
        "zmin": float(low),
        "zmax": float(high),
        "colorscale": _scale(BLUES),
        "colorbar": _colour_bar(grid.legend),
    }
    if (grid.numbers != "").any():
        trace |= {"text": grid.numbers.tolist(), "texttemplate": "%{text}"}
    width, height = np.clip(820 / columns, 14, 52), np.clip(560 / rows, 15, 30)
    upright = _room(values.columns) > width + 12
    margin = {"l": _room(values.index) + 40, "r": 90, "t": 8, "b": 44 + (_room(values.columns) if upright else 8)}
    layout = _sized(columns * width, max(rows * height, 110), margin) | {
        "xaxis": _names(values.columns, str(values.columns.name)) | {"tickangle": -90 if upright else 0},
        "yaxis": _names(values.index, str(values.index.name)) | {"autorange": "reversed"},
    }
    if grid.marked:
        row, column = grid.marked
        layout["shapes"] = [_box(column, row, row) | {"line": {"color": SELECTED, "width": 3}}]
    return {"data": [trace], "layout": layout}


def intervals(table: pd.DataFrame) -> Figure:
    middle, low, high = (table[name] for name in ("estimated_accuracy", "estimate_low", "estimate_high"))
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": middle.tolist(),
        "y": [text(name) for name in table.index],
        "customdata": np.column_stack([low, high]).tolist(),
        "error_x": {
            "array": (high - middle).tolist(),
            "arrayminus": (middle - low).tolist(),
            "width": 0,
            "color": GREY,
        },
        "marker": {"size": 9, "color": np.where(table["selected"], SELECTED, ACCENT).tolist()},
        "hovertemplate": "%{y}<br>%{x:.0%} (%{customdata[0]:.0%} to %{customdata[1]:.0%})<extra></extra>",
    }
    axis = {"range": [0, 1.02], "tickformat": ".0%", "gridcolor": GRID_LINE, "zeroline": False, "fixedrange": True}
    layout = _sized(260, 22 * len(table) + 16, {"l": _room(table.index) + 10, "r": 40, "t": 8, "b": 48}) | {
        "xaxis": axis | {"title": {"text": "Estimated accuracy, 90% interval", "font": {"size": 12}}},
        "yaxis": _names(table.index) | {"range": [len(table) - 0.5, -0.5]},
    }
    return {"data": [trace], "layout": layout}


def dot_plot(sides: list[Dots]) -> Figure:
    genes, widths = sides[0].level.index, [side.level.shape[1] for side in sides]
    gap, step = 1.5, float(np.clip(880 / sum(widths), 20, 34))
    total = sum(widths) + gap * (len(sides) - 1)
    margin = {"l": _room(genes) + 10, "r": 130, "t": _room(sides[0].level.columns) + 40, "b": 10}
    layout = _sized(total * step, max((DOT + 2) * len(genes), 260), margin)
    layout |= {"yaxis": _names(genes) | {"range": [len(genes) - 0.5, -0.5]}, "shapes": [], "showlegend": True}
    layout["legend"] = {
        "title": {"text": "Cells with<br>the gene"},
        "y": 1,
        "itemclick": False,
        "itemdoubleclick": False,
    }
    layout["coloraxis"] = {"cmin": 0, "cmax": 1, "colorscale": _scale(REDS)}
    layout["coloraxis"]["colorbar"] = _colour_bar("Relative mean") | {"ypad": 0, "y": 1 - 130 / layout["height"] * 1.2}
    traces = []
    for side, width, start, number in zip(sides, widths, (0, widths[0] + gap), ("", "2"), strict=False):
        layout[f"xaxis{number}"] = _names(side.level.columns, f"<b>{text(side.title)}</b>") | {
            "type": "linear",
            "tickvals": list(range(width)),
            "zeroline": False,
            "domain": [start / total, min((start + width) / total, 1)],
            "range": [-0.5, width - 0.5],
            "side": "top",
            "tickangle": -90,
            "anchor": "y",
        }
        shading = {"xref": f"x{number}", "fillcolor": SHADE, "line": {"width": 0}, "layer": "below"}
        layout["shapes"] += [_box(*span) | shading for span in side.spans]
        traces += [_dots(side, group) | {"xaxis": f"x{number}"} for group in side.level]
    for share in (0.1, 0.5, 1):
        marker = {"size": DOT * share**0.5, "color": "#7b8794"}
        traces.append({"type": "scatter", "mode": "markers", "x": [None], "name": f"{share:.0%}", "marker": marker})
    return {"data": traces, "layout": layout}


def _dots(side: Dots, group: str) -> Figure:
    level, detected = (frame[group].to_numpy(float).round(2).tolist() for frame in (side.level, side.detected))
    source = side.sources[group]
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [side.level.columns.get_loc(group)] * len(level),
        "y": [text(gene) for gene in side.level.index],
        "marker": {"size": detected, "sizemode": "area", "sizeref": 2 / DOT**2, "color": level, "line": {"width": 0}}
        | {"coloraxis": "coloraxis", "opacity": 1},
        "meta": text(f"{group} ({source})" if source else group),
        "hovertemplate": "%{y} in %{meta}<br>%{marker.size:.0%} of the cells; level %{marker.color}<extra></extra>",
        "showlegend": False,
    }


def cell_map(cells: CellMap, views: Iterable[Colouring]) -> dict[str, Any]:
    """What the page's script needs to draw any view. Views share one list of names, and their codes are bytes."""
    entries: dict[tuple[str, str], int] = {}
    packed: list[dict[str, Any]] = []
    for view in views:
        if view.colours is None:
            packed.append({"title": text(view.title), "percent": _bytes(view.values.fillna(0).to_numpy() * 100)})
        else:
            legend = [entries.setdefault(entry, len(entries)) for entry in view.colours.items()]
            codes = view.values.cat.set_categories(list(view.colours)).cat.codes.to_numpy()
            packed.append({"title": text(view.title), "legend": legend, "codes": _bytes(codes)})
    hidden = {"visible": False}
    titles = [
        {"text": text(short(name)), "x": x, "y": y, "yanchor": "bottom", "showarrow": False}
        for name, (x, y) in cells.sections.iterrows()
    ]
    layout = _sized(
        0,
        np.clip(1000 * (np.ptp(cells.y) + 0.1) / (np.ptp(cells.x) + 0.1), 380, 600),
        {"l": 0, "r": 240, "t": 24, "b": 0},
    ) | {
        "width": None,
        "xaxis": hidden,
        "yaxis": hidden | {"scaleanchor": "x"},
        "annotations": titles,
        "legend": {"itemsizing": "constant", "y": 0.96},
        "showlegend": True,
        "uirevision": "keep the zoom",
    }
    return {
        "x": cells.x.astype(float).round(4).tolist(),
        "y": cells.y.astype(float).round(4).tolist(),
        "entries": [
            {"raw": raw, "name": text(raw), "short": text(short(raw)), "colour": colour} for raw, colour in entries
        ],
        "views": packed,
        "guesses": packed[cells.columns.index("best_guess")],
        "confidence": packed[cells.columns.index("confidence")],
        "size": float(np.clip(330 / len(cells.x) ** 0.5, 3, 9)),
        "numbers": {"colorscale": _scale(VIRIDIS), "cmin": 0, "cmax": 1, "colorbar": _colour_bar("") | {"y": 0.94}},
        "layout": layout,
    }


def _bytes(values: np.ndarray) -> dict[str, Any]:
    whole = values.round().astype("<u1" if values.max() < 255 else "<u2")
    return {"width": whole.itemsize, "base64": base64.b64encode(whole.tobytes()).decode()}


def _sized(width: float, height: float, margin: dict[str, float]) -> dict[str, Any]:
    return {
        "width": round(width + margin["l"] + margin["r"]),
        "height": round(height + margin["t"] + margin["b"]),
        "margin": margin,
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "hovermode": "closest",
        "showlegend": False,
    }


def _names(labels: pd.Index, title: str = "") -> dict[str, Any]:
    """An axis of categories, whatever the labels look like: plotly would take some for numbers or dates."""
    names = [text(label) for label in labels]
    return {
        "type": "category",
        "categoryarray": names,
        "tickvals": names,
        "ticktext": [text(short(label)) for label in labels],
        "title": {"text": title, "standoff": 8, "font": {"size": 12}},
        "ticks": "outside",
        "ticklen": 3,
        "tickcolor": "white",
        "showgrid": False,
        "automargin": True,
        "fixedrange": True,
    }


def _room(labels: pd.Index) -> float:
    return LETTER * max(len(short(label)) for label in labels) + 8


def _box(column: int, first: int, last: int) -> dict[str, Any]:
    return {"type": "rect", "x0": column - 0.5, "x1": column + 0.5, "y0": first - 0.5, "y1": last + 0.5}


def _scale(colours: list[str]) -> list[list[Any]]:
    return [[place / (len(colours) - 1), colour] for place, colour in enumerate(colours)]


def _colour_bar(title: str) -> dict[str, Any]:
    size = {"thickness": 12, "lenmode": "pixels", "len": 150, "outlinewidth": 0, "y": 1, "yanchor": "top", "ypad": 0}
    return {"title": {"text": text(title), "side": "right", "font": {"size": 11}}, **size}
