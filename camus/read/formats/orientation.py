"""Tell which side of a text matrix holds the cells."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pandas as pd

from camus.errors import InputError
from camus.genes.names import Spelling
from camus.read.features import BARCODE, GENE, PEAK, share_like

CELL = re.compile(rf"{BARCODE.pattern}|(cell|spot|SRR|ERR|GSM)[-_. ]?\d.*", re.IGNORECASE)


def cells_are_rows(
    rows: pd.DataFrame,
    columns: pd.DataFrame,
    corner: str,
    cells_in: str | None,
    other_genes: Callable[[], Iterable[str]],
    path: Path,
) -> bool:
    """The first sign that is clear decides. The shape is none: either side can be the longer."""
    if cells_in:
        return cells_in == "rows"

    def signs() -> Iterator[tuple[float, float]]:
        """The evidence for cells in rows, and for cells in columns."""
        yield share_like(rows.index, CELL) > 0.5, share_like(columns.index, CELL) > 0.5
        yield share_like(columns.index, GENE), share_like(rows.index, GENE)
        known = {name for name in Spelling(other_genes()).distinct if not name.isdigit()}
        shared = [len(Spelling(side.index).distinct & known) / len(side) for side in (columns, rows)]
        yield shared[0], shared[1]
        yield share_like(columns.index, PEAK) > 0.5, share_like(rows.index, PEAK) > 0.5
        word = corner.casefold()
        yield bool(re.search("cell|barcode", word)), bool(re.search("gene|symbol|feature|peak", word))

    for in_rows, in_columns in signs():
        if max(in_rows, in_columns) > max(0.01, 5 * min(in_rows, in_columns)):
            return in_rows > in_columns
    raise InputError(
        f"Cannot tell whether the rows ({', '.join(rows.index[:2])}) or the columns ({', '.join(columns.index[:2])}) "
        f"of {path} are the cells. Say so with --cells-in, or --ref-cells-in for a reference."
    )
