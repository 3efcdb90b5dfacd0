"""The built-in plugins. They register through the same entry point and hooks as anyone else's."""

from collections.abc import Iterable

from camus.plugin import Annotator, Modality, Preclusterer, Scorer, Strategy, hookimpl
from camus_plugins.catalogue import annotators, framework


@hookimpl
def camus_annotators() -> Iterable[Annotator]:
    return annotators.ANNOTATORS


@hookimpl
def camus_preclusterers() -> Iterable[Preclusterer]:
    return framework.PRECLUSTERERS


@hookimpl
def camus_modalities() -> Iterable[Modality]:
    return framework.MODALITIES


@hookimpl
def camus_strategies() -> Iterable[Strategy]:
    return framework.STRATEGIES


@hookimpl
def camus_scorers() -> Iterable[Scorer]:
    return framework.SCORERS
