"""A scikit-learn classifier and an R script as methods, in one line each."""

from pathlib import Path

from camus.plugin import Annotator, as_annotator, hookimpl
from camus_r import r_annotator


@hookimpl
def camus_annotators() -> list[Annotator]:
    return [
        as_annotator("sklearn.svm:LinearSVC", "svm", summary="A linear support vector machine"),
        r_annotator(Path(__file__).with_name("correlation.R"), "correlation", summary="Correlation with type means"),
    ]
