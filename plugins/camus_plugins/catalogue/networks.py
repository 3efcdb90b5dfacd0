"""The annotators that train a network to integrate two data sets. Most were made for chromatin."""

from functools import partial

from camus.plugin import Annotator
from camus_plugins.catalogue import network_options as options
from camus_plugins.catalogue.annotators import extra

GLUE_PAPER = "Cao and Gao 2022, Nature Biotechnology 40:1458"

joint = partial(Annotator, form="joint", modalities=("atac",))
rewritten = partial(joint, origin="rewritten", requires=extra("torch", "torch", "torch"))
through_scglue = partial(joint, origin="wrapped", needs="counts", requires=extra("glue", "scglue", "scglue"))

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
)
