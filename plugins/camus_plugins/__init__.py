"""The built-in plugins. They register through the same entry point and hooks as anyone else's."""

from collections.abc import Iterable

from camus.plugin import Annotator, hookimpl
from camus_plugins.catalogue import annotators


@hookimpl
def camus_annotators() -> Iterable[Annotator]:
    return annotators.ANNOTATORS
