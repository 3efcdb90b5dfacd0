"""A run on real cells that needs no download."""

from pathlib import Path

from camus.api import annotate
from camus.examples import LABEL_KEY, blood
from camus.result import Result

EXPLANATION = """\
Annotating real blood cells (Zheng et al. 2017) from two references: a good one, and a poor one that has few cells and
neither T cells nor dendritic cells. CAMUS is not told which is which, and never sees the query's published labels."""


def run_demo(out: Path | None = None) -> tuple[Result, dict[str, float]]:
    """The result, and each candidate's agreement with the published labels."""
    query, good, poor = blood()
    truth = query.obs.pop(LABEL_KEY).to_numpy()
    result = annotate(query, {"good": good, "poor": poor}, LABEL_KEY, out=out)
    labels = result.candidates.drop(columns="cell")
    return result, {str(name): float((column.to_numpy() == truth).mean()) for name, column in labels.items()}
