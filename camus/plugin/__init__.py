"""What a plugin describes itself with. Importing this loads no numerical library."""

from camus.plugin.adapt import Deferred, as_annotator
from camus.plugin.environments import Environment
from camus.plugin.hookspecs import hookimpl
from camus.plugin.requirements import Package, Requirement
from camus.plugin.specs import Annotator, EmbeddingOptions, Language, Modality, Options, Preclusterer, Scorer, Strategy

__all__ = [
    "Annotator",
    "Deferred",
    "EmbeddingOptions",
    "Environment",
    "Language",
    "Modality",
    "Options",
    "Package",
    "Preclusterer",
    "Requirement",
    "Scorer",
    "Strategy",
    "as_annotator",
    "hookimpl",
]
