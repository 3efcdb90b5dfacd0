"""Adapters to methods written in R, through rpy2."""

from collections.abc import Iterable
from typing import Literal

from pydantic import PositiveInt

from camus.plugin import Annotator, Options, Package, hookimpl
from camus_r.requirements import RPackage


class SeuratROptions(Options):
    reduction: Literal["pca", "cca"] = "pca"
    genes: PositiveInt = 2000
    dimensions: PositiveInt = 30
    k_anchor: PositiveInt = 5
    k_score: PositiveInt = 30
    k_weight: PositiveInt = 50


@hookimpl
def camus_annotators() -> Iterable[Annotator]:
    return [
        Annotator(
            name="seurat-r",
            summary="The authors' Seurat (4 or 5): anchors after PCA projection, or after CCA for chromatin",
            code="camus_r.seurat:transfer",
            form="joint",
            modalities=("rna", "spatial", "atac"),
            options=SeuratROptions,
            requires=(
                RPackage("Seurat", "apt install r-cran-seurat, or conda install -c conda-forge r-seurat"),
                Package("rpy2", "rpy2", 'pip install ".[r]"'),
            ),
            origin="wrapped",
            citation="Stuart et al. 2019, Cell 177:1888",
        )
    ]
