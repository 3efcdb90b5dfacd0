"""The annotators that train a network to integrate two data sets. Most were made for chromatin."""

from functools import partial

from camus.plugin import Annotator
from camus_plugins.catalogue import network_options as options
from camus_plugins.catalogue.annotators import EVERY_MODALITY, extra

GLUE_PAPER = "Cao and Gao 2022, Nature Biotechnology 40:1458"
DENSE_CELLS = 100_000

joint = partial(Annotator, form="joint", modalities=("atac",))
rewritten = partial(joint, origin="rewritten", requires=extra("torch", "torch", "torch"))
through_scglue = partial(joint, origin="wrapped", needs="counts", requires=extra("glue", "scglue", "scglue"))
through_scvi = partial(joint, origin="wrapped", needs="counts", requires=extra("scanvi", "scvi", "scvi-tools"))
by_shape = partial(rewritten, inputs=("peaks",), only_if_named=True, max_query_cells=1000, max_reference_cells=1000)

ANNOTATORS: tuple[Annotator, ...] = (
    through_scglue(
        name="glue",
        summary="Autoencoders of genes and peaks, tied by a graph of their links",
        code="camus_plugins.annotators.glue:embed",
        inputs=("peaks", "links"),
        options=options.GlueOptions,
        citation=GLUE_PAPER,
    ),
    through_scglue(
        name="glue-multi",
        summary="GLUE, also trained on the paired cells of a bridge",
        code="camus_plugins.annotators.glue:embed_with_bridge",
        inputs=("peaks", "links", "bridge"),
        options=options.GlueOptions,
        citation=GLUE_PAPER,
    ),
    rewritten(
        name="scjoint",
        summary="A linear map of binarised genes, trained again on its own labels",
        code="camus_plugins.annotators.scjoint:embed",
        options=options.ScJointOptions,
        citation="Lin et al. 2022, Nature Biotechnology 40:703",
    ),
    rewritten(
        name="scdart",
        summary="Learns gene activity from peaks, and keeps diffusion distances",
        code="camus_plugins.annotators.scdart:embed",
        inputs=("peaks", "links"),
        options=options.ScDartOptions,
        citation="Zhang, Yang and Zhang 2022, Genome Biology 23:139",
    ),
    rewritten(
        name="scgcn",
        summary="Graph convolutions over CCA anchors",
        code="camus_plugins.annotators.scgcn:transfer",
        modalities=EVERY_MODALITY,
        options=options.ScGcnOptions,
        citation="Song, Su and Zhang 2021, Nature Communications 12:3826",
    ),
    through_scvi(
        name="scvi",
        summary="Variational autoencoder of counts, with each side as a batch",
        code="camus_plugins.annotators.scvi:embed",
        modalities=EVERY_MODALITY,
        options=options.ScviOptions,
        citation="Lopez et al. 2018, Nature Methods 15:1053",
    ),
    through_scvi(
        name="multivi",
        summary="Variational autoencoder of genes and peaks, joined by a bridge",
        code="camus_plugins.annotators.multivi:embed",
        inputs=("peaks", "bridge"),
        options=options.MultiviOptions,
        citation="Ashuach et al. 2023, Nature Methods 20:1222",
    ),
    rewritten(
        name="cobolt",
        summary="Topic model of genes and peaks, joined by a bridge",
        code="camus_plugins.annotators.cobolt:embed",
        inputs=("peaks", "bridge"),
        needs="counts",
        options=options.CoboltOptions,
        citation="Gong, Zhou and Purdom 2021, Genome Biology 22:351",
    ),
    rewritten(
        name="scalex",
        summary="Variational autoencoder with a batch norm for each side",
        code="camus_plugins.annotators.scalex:embed",
        modalities=EVERY_MODALITY,
        options=options.ScalexOptions,
        citation="Xiong et al. 2022, Nature Communications 13:6118",
    ),
    rewritten(
        name="uniport",
        summary="SCALEX's autoencoder, with transport between the sides",
        code="camus_plugins.annotators.uniport:embed",
        modalities=EVERY_MODALITY,
        options=options.UniPortOptions,
        citation="Cao et al. 2022, Nature Communications 13:7419",
    ),
    rewritten(
        name="scdml",
        summary="Triplet loss on clusters merged across the sides",
        code="camus_plugins.annotators.scdml:embed",
        modalities=EVERY_MODALITY,
        uses_query_clusters=True,
        max_query_cells=DENSE_CELLS,
        max_reference_cells=DENSE_CELLS,
        options=options.ScDmlOptions,
        citation="Yu et al. 2023, Nature Communications 14:960",
    ),
    rewritten(
        name="cross-modal-ae",
        summary="An autoencoder for each side and a critic; it matches no genes",
        code="camus_plugins.annotators.cross_modal_ae:embed",
        only_if_named=True,
        max_query_cells=DENSE_CELLS,
        max_reference_cells=DENSE_CELLS,
        options=options.CrossModalOptions,
        citation="Yang et al. 2021, Nature Communications 12:31",
    ),
    by_shape(
        name="mmd-ma",
        summary="Matches shapes by maximum mean discrepancy",
        code="camus_plugins.annotators.mmd_ma:embed",
        options=options.MmdMaOptions,
        citation="Liu et al. 2019, WABI, LIPIcs 143:10",
    ),
    by_shape(
        name="unioncom",
        summary="Matches shapes by geodesic distances, then embeds the pairs",
        code="camus_plugins.annotators.unioncom:embed",
        options=options.UnionComOptions,
        citation="Cao et al. 2020, Bioinformatics 36:i48",
    ),
)
