"""The hooks of the entry-point group `camus`. Each returns descriptions, never the code itself."""

from collections.abc import Iterable

import pluggy

from camus.plugin.specs import Annotator, Language, Modality, Preclusterer, Scorer, Strategy

hookspec = pluggy.HookspecMarker("camus")
hookimpl = pluggy.HookimplMarker("camus")


@hookspec
def camus_annotators() -> Iterable[Annotator]:
    """Methods that label a query from a reference."""
    raise NotImplementedError


@hookspec
def camus_preclusterers() -> Iterable[Preclusterer]:
    """Ways to cluster the query without labels."""
    raise NotImplementedError


@hookspec
def camus_modalities() -> Iterable[Modality]:
    """Kinds of query data, each with its panels."""
    raise NotImplementedError


@hookspec
def camus_strategies() -> Iterable[Strategy]:
    """Ways to make new candidates out of several references or candidates."""
    raise NotImplementedError


@hookspec
def camus_scorers() -> Iterable[Scorer]:
    """Ways to rank candidates without truth."""
    raise NotImplementedError


@hookspec
def camus_languages() -> Iterable[Language]:
    """Kinds of script that can be named as a method."""
    raise NotImplementedError
