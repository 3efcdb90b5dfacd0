"""Take the extracts at the end of a run, while its matrices and graph are at hand."""

import logging
from collections.abc import Callable

import pandas as pd

from camus.contest import Contest
from camus.errors import describe
from camus.inputs import Inputs
from camus.report.extracts import Extracts
from camus.report.layout import cell_map
from camus.report.markers import marker_table


def gather_extracts(contest: Contest, inputs: Inputs, labels: pd.DataFrame) -> Extracts:
    """`labels` has a row for each cell of the contest. A fault costs only the plot that it concerns."""

    def attempt(make: Callable[..., pd.DataFrame | None], what: str) -> pd.DataFrame | None:
        try:
            return make(contest, inputs, labels)
        except Exception as error:
            logging.getLogger("camus").warning("Warning: the report will have no %s (%s).", what, describe(error))
            return None

    return Extracts(attempt(cell_map, "cell map"), attempt(marker_table, "marker plot"))
