"""The options of the built-ins. For a published method, the defaults are the authors'."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from camus.plugin import EmbeddingOptions, Options

Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]


class ProfileMatchOptions(Options):
    count_power: Annotated[float, Field(gt=0, le=1)] = 0.5
    smoothing: Share = 0.5
    correlation_weight: NonNegativeFloat = 0.2
    discriminant_weight: NonNegativeFloat = 0.5
    space_weight: NonNegativeFloat = 2.5


class PeakMatchOptions(Options):
    rounds: PositiveInt = 2
    anchoring: Share = 0.25


class SciBetOptions(Options):
    genes: PositiveInt = 1000


class ScmapOptions(Options):
    genes: PositiveInt = 500
    threshold: Share = 0.7


class SingleCellNetOptions(Options):
    cells_per_type: PositiveInt = 100
    top_genes: PositiveInt = 10
    pairs_per_type: PositiveInt = 25
    random_cells: NonNegativeInt = 70
    trees: PositiveInt = 1000
    abstain: bool = False


class BindScOptions(EmbeddingOptions):
    genes: PositiveInt = 10_000
    dimensions: PositiveInt = 20
    iterations: PositiveInt = 50
    coupling: Share = 0.5
    balance: Share = 0.5


class BridgeOptions(Options):
    genes: PositiveInt = 2000
    dimensions: Annotated[int, Field(ge=3)] = 50
    k_anchor: PositiveInt = 20
    k_score: PositiveInt = 50


class SeuratOptions(Options):
    reduction: Literal["pca", "cca"] = "pca"
    genes: PositiveInt = 2000
    dimensions: PositiveInt = 30
    k_anchor: PositiveInt = 5
    k_score: PositiveInt = 30
    k_weight: Annotated[int, Field(ge=2)] = 50


class TorchOptions(Options):
    device: Literal["auto", "cpu", "cuda"] = "auto"


class CameOptions(TorchOptions):
    epochs: PositiveInt = 350
    checkpoint: Literal["ami", "last"] = "ami"
    warm_up: NonNegativeInt = 100
    patience: PositiveInt | None = None
    min_training_accuracy: Share = 0
    batch_cells: Annotated[int, Field(ge=32)] = 8192
    width: PositiveInt = 128
    heads: PositiveInt = 8
    dropout: Rate = 0.2
    input_dropout: Rate = 0.01
    learning_rate: PositiveFloat = 5e-4
    multilabel_loss: bool = True
    shared_gene_nodes: bool = False
    drop_edges_between_types: bool = False
    many_to_many_features: bool = False


class StaMapperOptions(CameOptions):
    epochs: PositiveInt = 1000
    patience: PositiveInt | None = 100
    min_training_accuracy: Share = 0.9
    width: PositiveInt = 512
    heads: PositiveInt = 12
    dropout: Rate = 0
    input_dropout: Rate = 0
    learning_rate: PositiveFloat = 3e-4
    multilabel_loss: bool = False
    shared_gene_nodes: bool = True
    drop_edges_between_types: bool = True


class CameOriginalOptions(Options):
    epochs: Annotated[int, Field(ge=3)] = 350


class TangramOptions(TorchOptions):
    epochs: PositiveInt = 500
    markers_per_type: PositiveInt = 100
    density_prior: Literal["rna_count_based", "uniform"] = "rna_count_based"
    posterior: bool = True


class RctdOptions(Options):
    mode: Literal["doublet", "full"] = "doublet"
    max_count: Annotated[int, Field(ge=10, le=10_000)] = 1000


class EnsembleOptions(Options):
    weigh_unique_types: bool = False


class VoteOptions(Options):
    temperature: Annotated[float, Field(ge=0.03)] = 0.08
    strictness: Annotated[float, Field(ge=0, le=200)] = 30
    smoothness_power: Annotated[float, Field(ge=0, le=10)] = 3
    cluster_power: Annotated[float, Field(ge=0, le=10)] = 1
    rare_type_power: Share = 0.7
    witness_weight: PositiveFloat = 0.15
