"""The built-in modalities, preclusterers, strategies and scorers."""

from dataclasses import replace

from camus.plugin import Modality, Package, Preclusterer, Scorer, Strategy
from camus_plugins.catalogue.options import EnsembleOptions, VoteOptions

SNAPATAC = Package("snapatac2", "snapatac2", 'pip install ".[snapatac]" in a clone of CAMUS')

RNA = Modality(
    name="rna",
    summary="scRNA-seq, within or across species",
    panels={
        "fast": ("profile-match", "seurat", "singlecellnet", "scibet", "scmap"),
        "paper": ("came", "seurat", "scibet", "scmap", "singlecellnet"),
    },
    originals={"came": "came-original", "seurat": "seurat-r"},
    preclusterer="leiden",
    paper_preclusterer="scanpy",
    scorer="evidence",
    paper_scorer="camus",
    strategies=("ensemble", "multi-ref", "consensus"),
    paper_strategies=("ensemble", "multi-ref"),
    resolution=0.4,
    min_shared_genes=50,
    min_shared_share=0.15,
    options={"singlecellnet": {"trees": 200}},  # as accurate as the authors' thousand
    paper_options={"singlecellnet": {"trees": 1000}},
    rejects_novel=True,
)
SPATIAL = replace(
    RNA,
    name="spatial",
    summary="Single-cell spatial data, from a panel of 30 genes to the whole transcriptome",
    panels={"fast": ("profile-match", "rctd", "scibet"), "paper": ("stamapper", "scanvi", "rctd", "tangram")},
    originals={},
    min_shared_genes=15,
    options={"profile-match": {"count_power": 1}},  # imaging counts are not inflated by amplification
    paper_options={"tangram": {"posterior": False}},
    cells_per_part=100_000,
    has_coordinates=True,
    rejects_novel=False,
    diagnose="camus_plugins.modalities.spatial:inseparable_types",
)
ATAC = replace(
    RNA,
    name="atac",
    summary="scATAC-seq: peaks, tiles or fragments, labelled from RNA references",
    panels={
        "fast": ("peak-match", "seurat", "bindsc", "bridge"),
        "paper": ("glue", "scjoint", "seurat", "scanvi", "scdart"),
    },
    originals={"seurat": "seurat-r"},
    preclusterer="spectral",
    paper_preclusterer="snapatac",
    resolution=0.7,
    min_shared_genes=15,
    min_shared_share=0.05,
    options={
        "seurat": {"reduction": "cca"},
        "seurat-r": {"reduction": "cca"},
        # The recipe of SnapATAC2's tutorial.
        "scanvi": {"genes": 5000, "min_cells": 5, "likelihood": "nb", "dispersion": "gene-batch"}
        | {"early_stopping": True, "scvi_epochs": 1000, "scanvi_epochs": 1000},
    },
    paper_options={"glue": {"k": 10}, "scdart": {"k": 10}},
    cells_per_part=20_000,
    assay="peaks",
    rejects_novel=False,
    reader="camus_plugins.modalities.atac:read",
)
MODALITIES = RNA, SPATIAL, ATAC

PRECLUSTERERS = (
    Preclusterer(
        name="leiden",
        summary="The paper's recipe on sparse blocks, faiss and igraph",
        code="camus_plugins.preclusterers.leiden:neighbourhood",
    ),
    Preclusterer(
        name="scanpy",
        summary="The paper's recipe through scanpy",
        code="camus_plugins.preclusterers.scanpy:neighbourhood",
    ),
    Preclusterer(
        name="spectral",
        summary="The paper's recipe for chromatin on sparse blocks, faiss and igraph",
        code="camus_plugins.preclusterers.spectral:neighbourhood",
    ),
    Preclusterer(
        name="snapatac",
        summary="The paper's recipe for chromatin through SnapATAC2",
        code="camus_plugins.preclusterers.snapatac:neighbourhood",
        requires=(SNAPATAC,),
    ),
)

STRATEGIES = (
    Strategy(
        name="ensemble",
        summary="Each method's probabilities, averaged over references by their CAMUS scores",
        code="camus_plugins.strategies.ensemble:combine",
        options=EnsembleOptions,
    ),
    Strategy(
        name="multi-ref",
        summary="Each method on all references stacked into one",
        code="camus_plugins.strategies.multi_ref:combine",
    ),
    Strategy(
        name="consensus",
        summary="A vote of all candidates, weighed cell by cell",
        code="camus_plugins.strategies.consensus:combine",
        options=VoteOptions,
    ),
)

SCORERS = (
    Scorer(
        name="evidence",
        summary="Agreement with expression, markers, other candidates and clusters; it sees type names",
        code="camus_plugins.scorers.evidence:score",
        options=VoteOptions,
    ),
    Scorer(
        name="camus",
        summary="The paper's adjusted mutual information with the query's clusters",
        code="camus_plugins.scorers.paper:score",
    ),
)
