"""The annotators that integrate two data sets without a neural network, and their options."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from camus.plugin import Annotator, EmbeddingOptions, Options
from camus_plugins.catalogue.annotators import EVERY_MODALITY, extra
from camus_plugins.catalogue.options import Share

AtLeastTwo = Annotated[int, Field(ge=2)]


class ConosOptions(Options):
    genes: PositiveInt = 5000
    dimensions: AtLeastTwo = 30
    k: PositiveInt = 15
    k_self: PositiveInt = 5
    self_weight: PositiveFloat = 0.01


class LigerOptions(EmbeddingOptions):
    factors: PositiveInt = 20
    penalty: NonNegativeFloat = 5
    sweeps: PositiveInt = 30
    excess: Share = 0.1


class UinmfOptions(LigerOptions):
    factors: PositiveInt = 30
    unshared: PositiveInt = 2000


class MultiMapOptions(EmbeddingOptions):
    dimensions: PositiveInt = 50
    neighbours: AtLeastTwo = 30
    min_distance: Share = 0.25
    epochs: PositiveInt | None = None


class ScmcOptions(EmbeddingOptions):
    genes: PositiveInt = 2000
    dimensions: PositiveInt = 40
    similarity: Share = 0.1
    penalty: NonNegativeFloat = 1


class StabMapOptions(EmbeddingOptions):
    dimensions: PositiveInt = 50
    features: PositiveInt = 5000
    min_peak_mean: NonNegativeFloat = 0.25
    supervised: bool = False


class ScotOptions(EmbeddingOptions):
    neighbours: AtLeastTwo = 50
    epsilon: PositiveFloat = 1e-3
    iterations: PositiveInt = 200


class UnbalancedScotOptions(ScotOptions):
    epsilon: PositiveFloat = 0.01
    rho: PositiveFloat = 1
    pairing_weight: PositiveFloat = 1
    dimensions: PositiveInt = 10


class PamonaOptions(ScotOptions):
    neighbours: AtLeastTwo = 10
    shared: Annotated[float, Field(gt=0, le=1)] = 1
    pairing_weight: PositiveFloat = 1
    dimensions: PositiveInt = 30


STABMAP = Annotator(
    name="stabmap",
    summary="One side's components, regressed on the features that both share",
    code="camus_plugins.annotators.stabmap:embed",
    form="joint",
    modalities=EVERY_MODALITY,
    options=StabMapOptions,
    origin="rewritten",
    citation="Ghazanfar, Guibentif and Marioni 2024, Nature Biotechnology 42:284",
)
SCOT = Annotator(
    name="scot-v1",
    summary="Optimal transport between two neighbour graphs; geometry only",
    code="camus_plugins.annotators.scot:project",
    form="joint",
    modalities=("atac",),
    inputs=("peaks",),
    only_if_named=True,
    options=ScotOptions,
    requires=extra("transport", "ot", "POT"),
    origin="rewritten",
    citation="Demetci et al. 2022, Journal of Computational Biology 29:3",
    max_query_cells=1500,
    max_reference_cells=1500,
)

ANNOTATORS = (
    Annotator(
        name="conos",
        summary="Labels diffuse over a joint graph of mutual neighbours",
        code="camus_plugins.annotators.conos:transfer",
        form="joint",
        modalities=EVERY_MODALITY,
        options=ConosOptions,
        origin="rewritten",
        citation="Barkas et al. 2019, Nature Methods 16:695",
    ),
    Annotator(
        name="liger",
        summary="Shared and own non-negative factors, aligned by quantiles",
        code="camus_plugins.annotators.liger:embed",
        form="joint",
        modalities=EVERY_MODALITY,
        options=LigerOptions,
        origin="rewritten",
        citation="Welch et al. 2019, Cell 177:1873",
        uses_query_clusters=True,
    ),
    Annotator(
        name="uinmf",
        summary="LIGER that also factorises the peaks, or the genes of one side only",
        code="camus_plugins.annotators.liger:embed_with_unshared",
        form="joint",
        modalities=EVERY_MODALITY,
        options=UinmfOptions,
        origin="rewritten",
        citation="Kriebel and Welch 2022, Nature Communications 13:780",
        uses_query_clusters=True,
    ),
    Annotator(
        name="multimap",
        summary="One UMAP of both sides, from their own and their shared features",
        code="camus_plugins.annotators.multimap:embed",
        form="joint",
        modalities=EVERY_MODALITY,
        options=MultiMapOptions,
        origin="rewritten",
        citation="Jain et al. 2021, Genome Biology 22:346",
    ),
    Annotator(
        name="scmc",
        summary="Components without the differences between matched clusters",
        code="camus_plugins.annotators.scmc:embed",
        form="joint",
        modalities=EVERY_MODALITY,
        options=ScmcOptions,
        origin="rewritten",
        citation="Zhang and Nie 2021, Genome Biology 22:10",
        uses_query_clusters=True,
        max_query_cells=100_000,
        max_reference_cells=100_000,
    ),
    STABMAP,
    replace(
        STABMAP,
        name="stabmap-multi",
        summary="The query's components, regressed over a bridge onto the reference",
        code="camus_plugins.annotators.stabmap:embed_over_bridge",
        modalities=("atac",),
        inputs=("peaks", "bridge"),
    ),
    SCOT,
    replace(
        SCOT,
        name="scot-v2",
        summary="Unbalanced optimal transport between two neighbour graphs; geometry only",
        code="camus_plugins.annotators.scot:embed",
        options=UnbalancedScotOptions,
        citation="Demetci et al. 2022, Journal of Computational Biology 29:1213",
    ),
    replace(
        SCOT,
        name="pamona",
        summary="Partial optimal transport between geodesic distances; geometry only",
        code="camus_plugins.annotators.pamona:embed",
        options=PamonaOptions,
        citation="Cao, Hong and Wan 2022, Bioinformatics 38:211",
    ),
)
