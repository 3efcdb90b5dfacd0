"""Checks for the authors of plugins, one for each hook, and the simulated cells that they run on.

Each check returns nothing, or raises an `AssertionError` that says what to fix.
"""

from camus.testing.annotators import check_annotator, run_on
from camus.testing.contests import check_scorer, check_strategy, easy_contest
from camus.testing.examples import TYPES, easy_chromatin_task, easy_task, simulate
from camus.testing.modalities import check_modality
from camus.testing.preclusterers import check_preclusterer

__all__ = [
    "TYPES",
    "check_annotator",
    "check_modality",
    "check_preclusterer",
    "check_scorer",
    "check_strategy",
    "easy_chromatin_task",
    "easy_contest",
    "easy_task",
    "run_on",
    "simulate",
]
