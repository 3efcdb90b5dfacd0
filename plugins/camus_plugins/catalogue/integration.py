"""The annotators that integrate two data sets without a neural network, and their options."""

from camus.plugin import Annotator

ANNOTATORS: tuple[Annotator, ...] = ()
