"""Open a file, a folder or an object, and take one of its assays."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from anndata import AnnData

from camus.config import MatrixChoice
from camus.errors import InputError
from camus.plugin.registry import registry
from camus.read.features import Assay, assays_in
from camus.read.formats import read_file
from camus.read.formats.annotated import from_anndata, with_shared_obs
from camus.read.stored import Stored
from camus.read.tables import without_compression

Source: TypeAlias = AnnData | str | PathLike[str]
GeneHint: TypeAlias = Callable[[], Iterable[str]]

VENDORS_NAME = re.compile(
    r"outs|matrix|cell_by_gene|cell_feature_matrix|(sample_)?(filtered|raw)_(feature|peak|gene)_bc_matri(x|ces)"
)
MEASURED = re.compile(r"(sc|sn)?rna|gex|gene.?expression|spatial.*|xenium|vizgen|nanostring|originalexp|atac|peaks")
NOT_EXPRESSION = re.compile(r"adt|hto|prot.*|cite.*|integrated|.*activity|chromvar|prediction.*|.*control.*|blank.*")


@dataclass(frozen=True, eq=False)
class Sample:
    """An open file or object."""

    name: str
    source: Source
    format: str
    assays: list[Stored]

    @property
    def path(self) -> str | None:
        return str(self.source) if isinstance(self.source, str | PathLike) else None

    @cached_property
    def _holding(self) -> dict[Assay, list[Stored]]:
        found: dict[Assay, list[Stored]] = {}
        for stored in self.assays:
            named = [assay for assay, mark in registry().assays.items() if re.fullmatch(mark, stored.name, re.I)]
            for assay in named or assays_in(stored.var):
                found.setdefault(assay, []).append(stored)
        return found

    @property
    def kinds(self) -> list[Assay]:
        """What it measures. Gene activity or protein beside peaks is not expression."""
        derived = all(NOT_EXPRESSION.fullmatch(stored.name.casefold()) for stored in self._holding.get("genes", ()))
        first = ["peaks"] if "peaks" in self._holding and derived else ["genes", "peaks"]
        return [assay for assay in (*first, *registry().assays) if assay in self._holding]

    def check_marked(self, kind: Assay) -> None:
        """An assay that a modality adds is never guessed: genes would pass for it."""
        if kind in registry().assays and kind not in self._holding:
            raise InputError(f"{self.name} marks no feature as {kind}. Set var['feature_types'] to {kind!r} for them.")

    def assay(self, kind: Assay, matrix: str | None = None) -> Stored:
        """The assay that `matrix` names, or else the one that has this kind of features, as measured."""
        if len(self.assays) == 1:
            return self.assays[0]
        for stored in self.assays:
            if matrix and matrix.partition("/")[0] == stored.name:
                return stored

        def preference(stored: Stored) -> tuple[bool, bool, int]:
            name = stored.name.casefold()
            return not NOT_EXPRESSION.fullmatch(name), bool(MEASURED.fullmatch(name)), len(stored.var)

        return max(self._holding.get(kind, self.assays), key=preference)


def name_sources(sources: object, role: str, taken: Iterable[str] = ()) -> dict[str, Source]:
    """Files are named after their stems and objects are numbered; a name that is taken gets a suffix."""
    if isinstance(sources, Mapping):
        return {str(name): source for name, source in sources.items()}
    named: dict[str, Source] = {}
    listed = sources if isinstance(sources, Sequence | Set | Iterator) and not isinstance(sources, str) else [sources]
    for number, source in enumerate(listed, 1):
        if not (isinstance(source, AnnData | str | PathLike) or _is_mudata(source)):
            raise InputError(f"A {role} must be an AnnData or a path, not a {type(source).__name__}.")
        if not any(_same(source, other) for other in named.values()):
            stem = stem_of(source) if isinstance(source, str | PathLike) else f"{role}{number}"
            while stem in (*named, *taken):
                stem = f"{stem}_{number}"
            named[stem] = source
    return named


@contextmanager
def open_sample(source: Source, name: str, choice: MatrixChoice, other_genes: GeneHint = tuple) -> Iterator[Sample]:
    """`other_genes` is asked only about a text matrix whose own names do not show which way round it is."""
    with ExitStack() as files:
        if isinstance(source, str | PathLike):
            yield Sample(name, source, *read_file(existing(source), files, choice.cells_in, other_genes))
        elif _is_mudata(source):
            parts = [with_shared_obs(from_anndata(part, name), key, source.obs) for key, part in source.mod.items()]
            yield Sample(name, source, "MuData", parts)
        elif isinstance(source, AnnData):
            yield Sample(name, source, "AnnData", [from_anndata(source, name)])
        else:
            raise InputError(f"{name} must be an AnnData or a path, not a {type(source).__name__}.")


def existing(path: str | PathLike[str]) -> Path:
    found = Path(path).expanduser()
    if not found.exists():
        raise InputError(f"File not found: {path}. Check the path.")
    return found


def stem_of(path: str | PathLike[str]) -> str:
    """A file's name without its endings or, if a vendor gives that name to every sample, its folder's."""
    path = Path(path).resolve() if Path(path).name in ("", "..") else Path(path).absolute()
    stem = path.name if path.is_dir() and path.suffix != ".zarr" else without_compression(path).stem
    if path.suffix != ".h5ad" and VENDORS_NAME.fullmatch(stem) and path.parent.name:
        return stem_of(path.parent)
    return stem


def _same(first: Source, second: Source) -> bool:
    if isinstance(first, str | PathLike) and isinstance(second, str | PathLike):
        return Path(first).resolve() == Path(second).resolve()
    return first is second


def _is_mudata(source: object) -> bool:
    return "mudata" in sys.modules and isinstance(source, sys.modules["mudata"].MuData)
