"""Adapters to methods written in R, through rpy2."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from camus.plugin import Annotator, Language, Options, hookimpl
from camus_r.describe import r_annotator
from camus_r.requirements import RPY2, RPackage

__all__ = ["RPackage", "r_annotator"]


class SeuratROptions(Options):
    """The same as those of `seurat`, which a test holds them to: one plugin does not import another."""

    reduction: Literal["pca", "cca"] = "pca"
    genes: PositiveInt = 2000
    dimensions: PositiveInt = 30
    k_anchor: PositiveInt = 5
    k_score: PositiveInt = 30
    k_weight: Annotated[int, Field(ge=2)] = 50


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
                RPY2,
            ),
            origin="wrapped",
            citation="Stuart et al. 2019, Cell 177:1888",
        )
    ]


@hookimpl
def camus_languages() -> Iterable[Language]:
    return [Language(name="R", summary="A script that defines annotate()", code="camus_r:r_annotator", suffix=".R")]
