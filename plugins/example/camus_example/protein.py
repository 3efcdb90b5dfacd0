"""A modality: the surface proteins of CITE-seq, labelled from references in which they were measured too."""

from camus.plugin import Annotator, EmbeddingOptions, Modality, hookimpl

RATIOS = Annotator(
    name="log-ratios",
    summary="Nearest reference cells by centred log ratios",
    code="camus_example.ratios:embed",
    form="joint",
    modalities=("protein",),
    options=EmbeddingOptions,
)
PROTEIN = Modality(
    name="protein",
    summary="Antibody counts from CITE-seq",
    assay="protein",
    marked_by="antibody capture|protein expression|adt|prot",
    panels={"fast": ("log-ratios", "centroids", "svm")},
    preclusterer="leiden",
    paper_preclusterer="scanpy",
    scorer="evidence",
    paper_scorer="camus",
    strategies=("ensemble", "multi-ref", "consensus"),
    paper_strategies=("ensemble", "multi-ref"),
    resolution=0.4,
    min_shared_genes=8,
    min_shared_share=0.3,
)


@hookimpl
def camus_annotators() -> list[Annotator]:
    return [RATIOS]


@hookimpl
def camus_modalities() -> list[Modality]:
    return [PROTEIN]
