"""The colours of the report and of `camus.pl`."""

from camus.contest import OK
from camus.estimate.status import AMBIGUOUS, LOW_COUNT, MIXED, NOVEL

GREY, INK, ACCENT, SELECTED, SHADE = "#c4c9d0", "#1d2733", "#2b6cb0", "#d9480f", "#fdf0d5"
# Grey and black are left out: they would look like cells without a label.
CATEGORIES = [
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#bcbd22", "#17becf", "#1a237e"),
    *("#ffc400", "#00695c", "#ad1457", "#90caf9", "#98df8a", "#ff9896", "#c5b0d5", "#d7a86e", "#6a00ff", "#00e0a0"),
    *("#7a7a00", "#ff00c8", "#5d2a00", "#4f7cff", "#b35900", "#4a0d57", "#76d400", "#3d6b80", "#ff5e5e", "#0b4d00"),
]
STATUSES = {OK: GREY, NOVEL: "#d62728", AMBIGUOUS: "#f59f00", MIXED: "#9467bd", LOW_COUNT: "#17becf"}
BLUES = ["#f7fbff", "#d6e6f5", "#9ecae1", "#2171b5", "#08306b"]
REDS = ["#fee5d9", "#fcae91", "#fb6a4a", "#cb181d", "#67000d"]
VIRIDIS = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"]
