"""The benchmark's figures."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, rc_context
from matplotlib.figure import Figure

from camus.contest import OK
from camus.evaluate.effects import ORIGINAL
from camus.evaluate.transfer import COMMON, SPECIFIC

Tables = Mapping[str, pd.DataFrame]
MAX_INCHES = 60
PANELS_ACROSS = 3


def draw_all(tables: Tables, folder: Path) -> None:
    """A figure without data is not drawn, and an earlier run's is removed."""
    with rc_context({"text.parse_math": False, "axes.formatter.use_mathtext": False, "font.size": 9}):
        for name, (source, draw) in FIGURES.items():
            if len(tables[source]):
                draw(tables).savefig(folder / name, dpi=110)
            else:
                (folder / name).unlink(missing_ok=True)


def _scores(tables: Tables) -> Figure:
    panels = {}
    for group, table in tables["scores"].groupby("group", sort=False):
        order = tables["ranking"].query("group == @group")["method"]
        several = table["reference"].nunique() > 1
        table = table.assign(case=table["task"] + (" | " + table["reference"] if several else ""))
        values, places = (table.pivot(index="method", columns="case", values=v).loc[order] for v in ("score", "place"))
        panels[str(group)] = values, places.map(lambda place: f"{place:.0f}" if place <= 3 else "")
    return _heatmaps(panels, "Scaled score on common cells; the top three are numbered", "YlGnBu", 0, 1)


def _metrics(tables: Tables) -> Figure:
    panels = {}
    for group, table in tables["metrics"][tables["metrics"]["condition"] == ORIGINAL].groupby("group", sort=False):
        means = table.groupby("method")[[*COMMON, *SPECIFIC]].mean().sort_values(COMMON[0], ascending=False)
        means = means.drop(columns=[name for name in SPECIFIC if means[name].isna().all()])
        done = table["status"].eq(OK).groupby(table["method"]).agg(["sum", "size"])
        means = means.rename({name: f"{name} ({n} of {total})" for name, n, total in done.itertuples() if n < total})
        panels[str(group)] = means, means.map("{:.2f}".format, na_action="ignore")
    return _heatmaps(panels, "Mean over the cases finished", "YlGnBu", 0, 1)


def _effects(tables: Tables) -> Figure:
    effects, panels = tables["effects"], {}
    effects = effects.assign(
        text=effects["difference"].map("{:+.2f}".format) + np.where(effects["significant"], "*", "")
    )
    pairs = [
        name.startswith(f"{method} - ") for name, method in zip(effects["experiment"], effects["method"], strict=True)
    ]
    effects.loc[pairs, "method"], effects.loc[pairs, "experiment"] = effects.loc[pairs, "experiment"], "pairs"
    for experiment, table in effects.groupby("experiment", sort=False):
        values, texts = (table.pivot(index="method", columns="metric", values=v) for v in ("difference", "text"))
        panels[str(experiment)] = values[table["metric"].unique()], texts[table["metric"].unique()]
    reach = max(effects["difference"].abs().max(), 0.05)
    return _heatmaps(panels, "Mean difference; * p < 0.05 over sources", "RdBu_r", -reach, reach)


def _heatmaps(
    panels: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]], label: str, colours: str, low: float, high: float
) -> Figure:
    shapes = [values.shape for values, _ in panels.values()]
    across, width = min(len(panels), PANELS_ACROSS), 0.5 * max(columns for _, columns in shapes) + 1.8
    heights = [0.25 * max(shapes[start : start + across])[0] + 0.3 for start in range(0, len(shapes), across)]
    size = across * width + 1.2, sum(heights) + 1.9 * len(heights) + 1
    figure = Figure(np.minimum(size, MAX_INCHES).tolist(), layout="constrained")
    grid = figure.add_gridspec(len(heights), across, height_ratios=heights)
    axes = [figure.add_subplot(grid[number]) for number in range(len(panels))]
    for ax, (title, (values, texts)) in zip(axes, panels.items(), strict=True):
        palette = colormaps[colours].with_extremes(bad="0.85")
        image = ax.imshow(values.to_numpy(dtype=float), palette, vmin=low, vmax=high, aspect="auto")
        ax.set_xticks(range(values.shape[1]), values.columns, rotation=45, ha="right", rotation_mode="anchor")
        ax.set_yticks(range(len(values)), values.index)
        ax.set_title(title, fontsize=9)
        for (row, column), text in np.ndenumerate(texts.to_numpy(dtype=object)):
            if isinstance(text, str) and text:
                dark = abs(values.iloc[row, column]) > 0.6 * high
                ax.text(column, row, text, ha="center", va="center", fontsize=8, color="white" if dark else "black")
    figure.colorbar(image, ax=axes, label=label, aspect=40)
    return figure


def _scaling(tables: Tables) -> Figure:
    """Costs on log scales above, and their fitted exponents below. Several cases are averaged."""
    figure, methods = Figure((12, 8), layout="constrained"), tables["scaling"]["method"].unique()
    palette: Any = colormaps["tab10" if len(methods) <= 10 else "tab20"]
    colours = {method: palette(number % palette.N) for number, method in enumerate(methods)}
    labels = {"seconds": "Wall time (s)", "peak_megabytes": "Peak memory (MB)"}
    for (lines, bars), (cost, label) in zip(figure.subplots(2, 2, height_ratios=[2, 1]).T, labels.items(), strict=True):
        for number, (method, runs) in enumerate(tables["scaling"].groupby("method", sort=False)):
            means = runs.groupby("cells")[cost].mean()
            lines.plot(
                means.index, means, marker="os^"[number // 20 % 3], markersize=4, color=colours[method], label=method
            )
        lines.set(xscale="log", yscale="log", xlabel="Cells on each side", ylabel=label)
        for axis in (lines.xaxis, lines.yaxis):
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "25" else "")
        slopes = tables["exponents"].groupby("method")[cost].mean().dropna().sort_values(ascending=False)
        bars.bar(range(len(slopes)), slopes, color=[colours[method] for method in slopes.index])
        bars.set_xticks(range(len(slopes)), slopes.index, rotation=45, ha="right", rotation_mode="anchor")
        bars.set_ylabel("Exponent")
    figure.legend(*lines.get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return figure


# Each file, the table that it cannot do without, and what draws it.
FIGURES: dict[str, tuple[str, Callable[[Tables], Figure]]] = {
    "ranking.png": ("scores", _scores),
    "metrics.png": ("metrics", _metrics),
    "effects.png": ("effects", _effects),
    "scaling.png": ("scaling", _scaling),
}
