"""The description of an example annotator. It is cheap to import; the code in `centroids` loads on use."""

from pydantic import PositiveInt

from camus.plugin import Annotator, Options, hookimpl


class CentroidOptions(Options):
    markers_per_type: PositiveInt = 50


CENTROIDS = Annotator(
    name="centroids",
    summary="The type whose mean correlates best with the cell",
    code="camus_example.centroids:fit",
    form="inductive",
    options=CentroidOptions,
    probabilities=False,
)


@hookimpl
def camus_annotators() -> list[Annotator]:
    return [CENTROIDS]
