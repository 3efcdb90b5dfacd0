"""The options of the annotators that train a network. `epochs=None` follows the authors' own schedule."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from camus.plugin import EmbeddingOptions
from camus_plugins.catalogue.options import Share, TorchOptions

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


class ScGcnOptions(TorchOptions):
    epochs: PositiveInt = 200
    genes: Several = 2000
    width: PositiveInt = 32
    learning_rate: PositiveFloat = 0.01


class ScviOptions(HeadOptions):
    epochs: PositiveInt | None = None
    genes: Several = 2000
    layers: PositiveInt = 1
    dimensions: PositiveInt = 20


class MultiviOptions(HeadOptions):
    epochs: PositiveInt = 500
    min_share: Share = 0.01
    dimensions: PositiveInt = 20
    learning_rate: PositiveFloat = 1e-4


class CoboltOptions(HeadOptions):
    epochs: PositiveInt = 100
    dimensions: Several = 10
    batch_cells: Several = 128
    learning_rate: PositiveFloat = 1e-3


class ScalexOptions(HeadOptions):
    epochs: PositiveInt | None = None
    patience: PositiveInt = 10
    genes: Several = 2000
    width: PositiveInt = 1024
    dimensions: PositiveInt = 10
    batch_cells: Several = 64
    learning_rate: PositiveFloat = 2e-4


class UniPortOptions(ScalexOptions):
    patience: PositiveInt = 30
    dimensions: PositiveInt = 16
    batch_cells: Several = 256
    own_weight: NonNegativeFloat = 1
    transport_weight: NonNegativeFloat = 1


class ScDmlOptions(HeadOptions):
    epochs: PositiveInt = 50
    genes: Several = 1000
    resolution: PositiveFloat = 3
    clusters: Several | None = None
    dimensions: PositiveInt = 32
    batch_cells: Several = 64
    learning_rate: PositiveFloat = 0.01


class CrossModalOptions(HeadOptions):
    epochs: PositiveInt = 100
    genes: Several = 2000
    width: PositiveInt = 512
    dimensions: PositiveInt = 128
    batch_cells: Several = 128
    learning_rate: PositiveFloat = 0.005
    critic_weight: NonNegativeFloat = 3


class MmdMaOptions(TorchOptions, EmbeddingOptions):
    epochs: PositiveInt = 10_000
    dimensions: PositiveInt = 5
    learning_rate: PositiveFloat = 5e-4
    penalty_weight: NonNegativeFloat = 1e-5


class UnionComOptions(TorchOptions, EmbeddingOptions):
    iterations: PositiveInt = 2000
    epochs: PositiveInt = 100
    perplexity: Annotated[float, Field(gt=1)] = 30
    dimensions: PositiveInt = 32
    batch_cells: Several = 100
    learning_rate: PositiveFloat = 1e-3
