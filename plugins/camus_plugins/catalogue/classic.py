from camus.plugin import Annotator

ANNOTATORS: tuple[Annotator, ...] = ()
