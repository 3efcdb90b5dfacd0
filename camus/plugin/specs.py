"""Descriptions of plugins. `code` names a function as "module:function", which is imported on use.

It may also be the function itself, which is pickled for the workers.
"""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, PositiveInt

from camus.plugin.requirements import Requirement


class Options(BaseModel):
    """Base of every set of typed options: frozen, and unknown keys are rejected."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class EmbeddingOptions(Options):
    """Base of the options of a method that returns an `Embedding`: `k` reference cells vote on each query cell."""

    k: PositiveInt = 30


Input = Literal["genes", "peaks", "links", "bridge"]


@dataclass(frozen=True, kw_only=True)
class Component:
    name: str
    summary: str
    code: str | Callable[..., Any]
    options: type[Options] = Options
    requires: tuple[Requirement, ...] = ()

    def load(self) -> Callable[..., Any]:
        function: Callable[..., Any] = pkgutil.resolve_name(self.code) if isinstance(self.code, str) else self.code
        return function

    def unavailable(self) -> str | None:
        """What is missing and how to install it; None when every requirement is found."""
        return next(filter(None, (requirement.missing() for requirement in self.requires)), None)

    def versions(self) -> list[str]:
        """Of its requirements and, if `code` is a function, of that: for cache keys and the run record."""
        from camus.plugin.fingerprint import fingerprint

        own = [] if isinstance(self.code, str) else [f"{self.summary}, code {fingerprint(self.code)}"]
        return [*own, *(requirement.version() for requirement in self.requires)]


@dataclass(frozen=True, kw_only=True)
class Annotator(Component):
    """A method that labels query cells.

    Attributes
    ----------
    form
        "inductive": `code(task, options)` fits on the reference and returns a function from a block of query `Cells`
        to a `Prediction`. "joint": `code(task, options)` sees both sides and returns a `Prediction` or an `Embedding`.
    modalities
        The names of those that it is for; None for all. A modality can also name it in a panel.
    needs
        "counts" skips the method unless both sides hold counts; "expression" also takes CPM, RPKM and log values.
    inputs
        What it needs of the query; it is skipped without. "genes" is expression or gene activity; "peaks", "links"
        and "bridge" are `Cells.peaks`, `Cells.links` and `Task.bridge`.
    only_if_named
        For a baseline, or a method that can swap whole types unseen: it is scored, but takes part in selection and
        combining only if the user names it.
    probabilities
        Whether its probabilities are graded enough for the ensemble strategy.
    uses_query_clusters
        Whether it tunes itself on clusters of the query, which inflates any score that compares with clusters.
    gpu
        Whether it gains from a GPU; on a cluster it goes to workers that have one.
    max_query_cells
        A joint method gets a random sample of at most this many query cells; the rest follow their neighbours.
    max_reference_cells
        The method gets about this many reference cells at most, drawn in proportion with every type kept.
    model_code
        For a method that can also apply a pretrained model: a function from the model's path to a `Pretrained`.
    model_suffixes
        The endings of its model files.
    script
        The file that it was described from, if it is a script.
    version
        Raise it when results change, so that cached ones are not reused.
    """

    form: Literal["inductive", "joint"]
    modalities: tuple[str, ...] | None = ("rna",)
    needs: Literal["counts", "expression"] = "expression"
    inputs: tuple[Input, ...] = ("genes",)
    only_if_named: bool = False
    origin: Literal["own", "rewritten", "wrapped"] = "own"
    citation: str = ""
    probabilities: bool = True
    uses_query_clusters: bool = False
    gpu: bool = False
    max_query_cells: int | None = None
    max_reference_cells: int | None = None
    model_code: str | None = None
    model_suffixes: tuple[str, ...] = ()
    script: Path | None = None
    version: int = 1


@dataclass(frozen=True, kw_only=True)
class Language(Component):
    """Lets a script whose name ends in `suffix` be named as a method. `code(path)` returns its `Annotator`."""

    suffix: str


@dataclass(frozen=True, kw_only=True)
class Preclusterer(Component):
    """`code(cells, seed)` returns a `Neighbourhood` of the query."""


@dataclass(frozen=True, kw_only=True)
class Strategy(Component):
    """`code(contest, options)` returns new candidates. Strategies run in the order that the config names them."""


@dataclass(frozen=True, kw_only=True)
class Scorer(Component):
    """`code(contest, options)` returns the `Scores` of the contest's candidates."""


@dataclass(frozen=True, kw_only=True)
class Modality:
    """A kind of query data.

    Attributes
    ----------
    panels
        Method names by panel. The panel "all" is implied: every available annotator of the modality.
    originals
        The authors' own implementation of a panel's method, which `--paper` prefers where it is installed.
    min_shared_genes, min_shared_share
        A reference must share this many genes with the query, and this share of the smaller gene set.
    options, paper_options
        Defaults for methods' options on this kind of data, by method; and what `--paper` lays over them.
    assay
        What the query's features are: "genes", "peaks", or a name of its own with `marked_by`. With
        `has_coordinates`, it lets the modality be inferred from the data.
    marked_by
        For an assay of its own: a regular expression for what files call it, in any letter case, as a feature type
        in `var` or as the name of a MuData's modality or of a Seurat assay. Those features are then read from the
        query and from the references, and stand wherever genes would.
    reader
        Optionally "module:function" from the query's source and the `Config` to a `camus.modality.Dataset`, for a
        query that is more than a matrix of genes.
    has_coordinates
        Whether `obsm["spatial"]` is read.
    rejects_novel
        Whether novel cells are labelled unknown by default. If not, they are only flagged.
    cells_per_part
        A larger query is read and annotated in even parts of at most this many cells, each a sample of the whole.
    diagnose
        Optionally "module:function" from a `Task` to the reference types that its genes cannot separate, as
        triples: a type, the type that it is mistaken for, and how often.
    """

    name: str
    summary: str
    panels: Mapping[str, tuple[str, ...]]
    preclusterer: str
    paper_preclusterer: str
    scorer: str
    paper_scorer: str
    strategies: tuple[str, ...]
    paper_strategies: tuple[str, ...]
    resolution: float
    min_shared_genes: int
    min_shared_share: float
    originals: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    paper_options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    assay: str = "genes"
    marked_by: str | None = None
    reader: str | None = None
    has_coordinates: bool = False
    rejects_novel: bool = False
    cells_per_part: int = 50_000
    diagnose: str | None = None

    @property
    def reference_assay(self) -> str:
        return self.assay if self.marked_by else "genes"

    def runs(self, method: Annotator) -> bool:
        in_a_panel = any(method.name in names for names in self.panels.values())
        return in_a_panel or method.modalities is None or self.name in method.modalities
