"""The annotators that train a neural network for chromatin, and their options."""

from camus.plugin import Annotator

ANNOTATORS: tuple[Annotator, ...] = ()
