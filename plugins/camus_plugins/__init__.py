"""The built-in plugins. They register through the same entry point and hooks as anyone else's."""

from collections.abc import Iterable

from camus.plugin import Annotator, Modality, Preclusterer, Scorer, Strategy, hookimpl
from camus_plugins.catalogue import integration, networks
from camus_plugins.catalogue.annotators import ANNOTATORS
from camus_plugins.catalogue.framework import MODALITIES, PRECLUSTERERS, SCORERS, STRATEGIES


@hookimpl
def camus_annotators() -> Iterable[Annotator]:
    return *ANNOTATORS, *integration.ANNOTATORS, *networks.ANNOTATORS


@hookimpl
def camus_preclusterers() -> Iterable[Preclusterer]:
    return PRECLUSTERERS


@hookimpl
def camus_modalities() -> Iterable[Modality]:
    return MODALITIES


@hookimpl
def camus_strategies() -> Iterable[Strategy]:
    return STRATEGIES


@hookimpl
def camus_scorers() -> Iterable[Scorer]:
    return SCORERS
