"""The cell map: where the sampled cells go, and the ways to colour them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import cycle

import numpy as np
import pandas as pd

from camus.errors import InputError
from camus.labels.spelling import UNKNOWN
from camus.report.charts import NoChartError
from camus.report.colours import CATEGORIES, GREY, STATUSES
from camus.report.summary import Summary

COLUMNS = {
    "label": "Label",
    "best_guess": "Best guess",
    "confidence": "Confidence",
    "novelty": "Novelty",
    "status": "Status",
    "precluster": "Precluster",
    "sample": "Sample",
}
# Each section's room as a multiple of its size, and the width that the whole map has for a height of 1.
SECTION_GAP, ASPECT = 1.12, 1.7


@dataclass(frozen=True, eq=False)
class Colouring:
    """A value for each mapped cell: a key of `colours`, which are in the legend's order; without, a number."""

    title: str
    values: pd.Series
    colours: dict[str, str] | None = None


class CellMap:
    """`x` and `y` of the mapped cells. Sections lie side by side, and `sections` has the place for each one's title."""

    def __init__(self, summary: Summary) -> None:
        table = summary.result.extracts.cell_map
        if table is None:
            raise NoChartError("This result was stored without a cell map. Run it again to get one.")
        self.summary, self.rows, self.in_tissue = summary, table["row"].to_numpy(), "section" in table
        sections = table["section"] if self.in_tissue else pd.Series("", table.index)
        places, self.sections = _side_by_side(table[["x", "y"]], sections)
        self.x, self.y = places.T

    @cached_property
    def columns(self) -> list[str]:
        """Those of the labels that have something to show."""
        labels = self.summary.labels
        return [column for column in COLUMNS if column in labels and labels[column].notna().any()]

    @cached_property
    def type_colours(self) -> dict[str, str]:
        """One colour for a type in every view: the largest types get the most distinct ones."""
        names = dict.fromkeys([*self.summary.sizes.index, *self.summary.label_map["type"]])
        return dict(zip((name for name in names if name != UNKNOWN), cycle(CATEGORIES))) | {UNKNOWN: GREY}

    def by_column(self, column: str) -> Colouring:
        values, title = self.summary.labels[column].take(self.rows), COLUMNS.get(column, column)
        if values.dtype.kind == "f":
            return Colouring(title, values)
        if column in ("precluster", "sample"):
            return _categories(title, values, dict(zip(map(str, sorted(values.unique())), cycle(CATEGORIES))))
        return _categories(title, values, STATUSES if column == "status" else self.type_colours)

    def by_candidate(self, name: str) -> Colouring:
        return _categories(name, self.summary.result.candidates[name].take(self.rows), self.type_colours)

    def by(self, key: str) -> Colouring:
        """A column of the labels or, failing that, a candidate."""
        candidates = list(self.summary.result.candidates.columns.drop("cell"))
        if key in self.summary.labels:
            return self.by_column(key)
        if key in candidates:
            return self.by_candidate(key)
        raise InputError(f"Cannot colour by {key!r}. Choose from: {', '.join([*self.columns, *candidates])}.")


def _categories(title: str, values: pd.Series, colours: dict[str, str]) -> Colouring:
    values = values.astype("category").cat.remove_unused_categories().cat.rename_categories(str)
    present = values.cat.categories
    known = {name: colour for name, colour in colours.items() if name in present}
    return Colouring(title, values, known | {name: GREY for name in present if name not in known})


def _side_by_side(places: pd.DataFrame, sections: pd.Series) -> tuple[np.ndarray, pd.DataFrame]:
    """All at one scale, each centred in its own square of the grid that shows them largest."""
    grouped = places.groupby(sections, observed=True)
    low, high, numbers = grouped.min(), grouped.max(), np.arange(grouped.ngroups)
    width, height = size = np.maximum((high - low).max().to_numpy(), 1e-9)
    across = min(numbers + 1, key=lambda n: max(n * width / ASPECT, -(-len(numbers) // n) * height))
    centres = SECTION_GAP * size * np.column_stack([numbers % across, -(numbers // across)])
    moved = places.to_numpy() + (centres - (low + high).to_numpy() / 2)[grouped.ngroup()]
    titles = pd.DataFrame((centres + np.array([0, height / 2])) / size.max(), low.index.astype(object), ["x", "y"])
    return moved / size.max(), titles[titles.index != ""]
