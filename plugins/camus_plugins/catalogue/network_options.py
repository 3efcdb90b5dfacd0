"""The options of the annotators that train a network. `epochs=None` follows the authors' own schedule."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from camus.plugin import EmbeddingOptions
from camus_plugins.catalogue.options import TorchOptions

Several = Annotated[int, Field(ge=2)]


class HeadOptions(TorchOptions, EmbeddingOptions):
    """`supervised` also trains a linear classifier of the reference's types on the embedding."""

    supervised: bool = False


class ScanviOptions(TorchOptions):
    """`epochs`, if given, is the length of both stages."""

    genes: PositiveInt = 2000
    min_cells: NonNegativeInt = 0
    layers: PositiveInt = 2
    dimensions: PositiveInt = 30
    likelihood: Literal["zinb", "nb"] = "zinb"
    dispersion: Literal["gene", "gene-batch"] = "gene"
    early_stopping: bool = False
    scvi_epochs: PositiveInt | None = None
    scanvi_epochs: PositiveInt = 20
    epochs: PositiveInt | None = None


class GlueOptions(HeadOptions):
    epochs: PositiveInt | None = None
    genes: Several = 2000
    components: Several = 100
    dimensions: PositiveInt = 50
    learning_rate: PositiveFloat = 2e-3


class ScJointOptions(HeadOptions):
    supervised: bool = True
    epochs: PositiveInt = 20
    dimensions: Several = 64
    batch_cells: Several = 256
    learning_rate: PositiveFloat = 0.01
    centre_weight: NonNegativeFloat = 1


class ScDartOptions(HeadOptions):
    epochs: PositiveInt | None = None
    genes: Several = 1000
    width: Annotated[int, Field(ge=8)] = 1024
    dimensions: PositiveInt = 8
    batch_cells: Several = 256
    learning_rate: PositiveFloat = 3e-4
    k_align: PositiveInt = 3
