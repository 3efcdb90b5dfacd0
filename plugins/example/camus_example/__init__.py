"""The description of an annotator. It is cheap to import; the code in `centroids` loads on use."""

from pydantic import PositiveInt

from camus.plugin import Annotator, Options, hookimpl


class CentroidOptions(Options):
    markers_per_pair: PositiveInt = 20


@hookimpl
def camus_annotators() -> list[Annotator]:
    code, summary = "camus_example.centroids:fit", "The type whose mean correlates best with the cell"
    return [Annotator(name="centroids", summary=summary, code=code, form="inductive", options=CentroidOptions)]
