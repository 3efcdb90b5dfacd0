"""The colours of the report and of `camus.pl`."""

from plotly.colors import qualitative

from camus.contest import OK
from camus.estimate.status import AMBIGUOUS, LOW_COUNT, MIXED, NOVEL

GREY, INK, ACCENT, SELECTED, SHADE = "#c4c9d0", "#1d2733", "#2b6cb0", "#d9480f", "#fdf0d5"
# Grey and black are left out: they would look like cells without a label.
CATEGORIES = [
    colour
    for colour in (*qualitative.D3, *qualitative.Light24[2:], *qualitative.Dark24)
    if colour not in ("#7F7F7F", "#222A2A", "#565656")
]
STATUSES = {OK: GREY, NOVEL: "#d62728", AMBIGUOUS: "#f59f00", MIXED: "#9467bd", LOW_COUNT: "#17becf"}
BLUES = ["#f7fbff", "#c6dbef", "#6baed6", "#2171b5", "#08306b"]
REDS = ["#fee5d9", "#fcae91", "#fb6a4a", "#cb181d", "#67000d"]
VIRIDIS = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"]
