"""What a plugin describes itself with. Importing this loads no numerical library."""

from camus.plugin.environments import Environment
from camus.plugin.hookspecs import hookimpl
from camus.plugin.requirements import Package, Requirement
from camus.plugin.specs import Annotator, EmbeddingOptions, Modality, Options, Preclusterer, Scorer, Strategy

__all__ = [
    "Annotator",
    "EmbeddingOptions",
    "Environment",
    "Modality",
    "Options",
    "Package",
    "Preclusterer",
    "Requirement",
    "Scorer",
    "Strategy",
    "hookimpl",
]
