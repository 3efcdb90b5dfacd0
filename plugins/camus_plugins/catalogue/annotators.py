"""The built-in annotators."""

from camus.plugin import Annotator, Environment, Package
from camus_plugins.catalogue import options

RNA_AND_SPATIAL = ("rna", "spatial")
EVERY_MODALITY = ("rna", "spatial", "atac")


def extra(name: str, module: str, distribution: str) -> tuple[Package]:
    return (Package(module, distribution, f'pip install ".[{name}]"'),)


CAME_ENVIRONMENT = Environment(
    name="came-original",
    python="3.11",
    packages=(
        *("came==0.1.13", "dgl==1.1.3", "torch==2.13.0", "scanpy<1.10", "anndata<0.11", "numpy<2", "pandas<2"),
        *("scipy<1.12", "pynndescent<0.6", "leidenalg", "scikit-misc<0.4", "setuptools"),
    ),
    modules=("came",),
)
CAME_PAPER = "Liu, Shen and Zhang 2023, Genome Research 33:96"

ANNOTATORS = (
    Annotator(
        name="profile-match",
        summary="Matches marker profiles while it corrects each gene for the query's platform",
        code="camus_plugins.annotators.profile_match:transfer",
        form="joint",
        modalities=RNA_AND_SPATIAL,
        options=options.ProfileMatchOptions,
    ),
    Annotator(
        name="seurat",
        summary="Seurat's anchors after PCA projection",
        code="camus_plugins.annotators.seurat:transfer",
        form="joint",
        modalities=EVERY_MODALITY,
        options=options.SeuratOptions,
        origin="rewritten",
        citation="Stuart et al. 2019, Cell 177:1888",
    ),
    Annotator(
        name="scibet",
        summary="Multinomial likelihood on entropy-selected genes",
        code="camus_plugins.annotators.scibet:fit",
        form="inductive",
        modalities=RNA_AND_SPATIAL,
        options=options.SciBetOptions,
        origin="rewritten",
        citation="Li et al. 2020, Nature Communications 11:1818",
        probabilities=False,
    ),
    Annotator(
        name="scmap",
        summary="Nearest median centroid, where two of three similarities agree",
        code="camus_plugins.annotators.scmap:fit",
        form="inductive",
        modalities=RNA_AND_SPATIAL,
        options=options.ScmapOptions,
        origin="rewritten",
        citation="Kiselev, Yiu and Hemberg 2018, Nature Methods 15:359",
        probabilities=False,
    ),
    Annotator(
        name="singlecellnet",
        summary="Random forest on top-scoring gene pairs",
        code="camus_plugins.annotators.singlecellnet:fit",
        form="inductive",
        modalities=RNA_AND_SPATIAL,
        options=options.SingleCellNetOptions,
        origin="rewritten",
        citation="Tan and Cahan 2019, Cell Systems 9:207",
    ),
    Annotator(
        name="singler",
        summary="Rank correlation on markers, with fine-tuning",
        code="camus_plugins.annotators.singler:fit",
        form="inductive",
        modalities=RNA_AND_SPATIAL,
        requires=extra("singler", "singler", "singler"),
        origin="wrapped",
        citation="Aran et al. 2019, Nature Immunology 20:163",
        probabilities=False,
    ),
    Annotator(
        name="celltypist",
        summary="Logistic regression, trained on the reference or pretrained",
        code="camus_plugins.annotators.celltypist:fit",
        model_code="camus_plugins.annotators.celltypist:load_model",
        model_suffixes=(".pkl",),
        form="inductive",
        modalities=RNA_AND_SPATIAL,
        requires=extra("celltypist", "celltypist", "celltypist"),
        origin="wrapped",
        citation="Domínguez Conde et al. 2022, Science 376:eabl5197",
    ),
    Annotator(
        name="came",
        summary="Graph network over cells and homologous genes",
        code="camus_plugins.annotators.came:transfer",
        form="joint",
        options=options.CameOptions,
        requires=extra("torch", "torch", "torch"),
        origin="rewritten",
        citation=CAME_PAPER,
        uses_query_clusters=True,
    ),
    Annotator(
        name="came-original",
        summary="The authors' CAME, in an environment of its own",
        code="camus_plugins.annotators.came_original:transfer",
        form="joint",
        options=options.CameOriginalOptions,
        requires=(CAME_ENVIRONMENT,),
        origin="wrapped",
        citation=CAME_PAPER,
        uses_query_clusters=True,
        max_query_cells=30_000,
    ),
    Annotator(
        name="stamapper",
        summary="CAME's network with one set of genes, for spatial panels",
        code="camus_plugins.annotators.came:transfer",
        form="joint",
        modalities=("spatial",),
        options=options.StaMapperOptions,
        requires=extra("torch", "torch", "torch"),
        origin="rewritten",
        citation="Shen et al. 2025, github.com/zhanglabtools/STAMapper",
        uses_query_clusters=True,
    ),
    Annotator(
        name="scanvi",
        summary="Semi-supervised variational autoencoder",
        code="camus_plugins.annotators.scanvi:transfer",
        form="joint",
        modalities=RNA_AND_SPATIAL,
        needs="counts",
        options=options.ScanviOptions,
        requires=extra("scanvi", "scvi", "scvi-tools"),
        origin="wrapped",
        citation="Xu et al. 2021, Molecular Systems Biology 17:e9620",
    ),
    Annotator(
        name="rctd",
        summary="Poisson-lognormal fit of one or two types per cell",
        code="camus_plugins.annotators.rctd:transfer",
        form="joint",
        modalities=("spatial",),
        needs="counts",
        options=options.RctdOptions,
        origin="rewritten",
        citation="Cable et al. 2022, Nature Biotechnology 40:517",
    ),
    Annotator(
        name="tangram",
        summary="Maps reference types onto the spatial cells",
        code="camus_plugins.annotators.tangram:transfer",
        form="joint",
        modalities=("spatial",),
        options=options.TangramOptions,
        requires=extra("tangram", "tangram", "tangram-sc"),
        origin="wrapped",
        citation="Biancalani et al. 2021, Nature Methods 18:1352",
        max_query_cells=200_000,
    ),
)
