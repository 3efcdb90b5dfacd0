"""A run's tables, and the folder that stores them."""

import json
import logging
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from camus.csv_files import read_csv, write_csv
from camus.errors import InputError, describe
from camus.report.extracts import EXTRACT_FILES, Extracts, is_extract
from camus.staging import replacing

if TYPE_CHECKING:
    from anndata import AnnData

FORMAT_VERSION = 1
PARQUET_ROWS = 100_000
RUN, LABELS, RANKING = "run.json", "labels.csv", "ranking.csv"
CANDIDATES, LABEL_MAP, REPORT = "candidates.parquet", "label_map.csv", "report.html"
FILES = RUN, LABELS, RANKING, CANDIDATES, LABEL_MAP, REPORT, *EXTRACT_FILES.values()
TEXT_COLUMNS = {"cell", "label", "best_guess", "parent", "status", "candidate", "reference", "method", "strategy"}
TEXT_COLUMNS |= {"source", "type", "matched_by", "sample"}


@dataclass(eq=False, repr=False)
class Result:
    """The outcome of `annotate` or `rank`; docs/outputs.md explains every column.

    Attributes
    ----------
    labels
        One row per query cell, in input order and indexed by its name.
    ranking
        One row per candidate, best first.
    candidates
        Each candidate's labels, one row per cell.
    label_map
        The type that each source's labels were matched to.
    run
        The resolved config, versions, seeds, the matrices and genes used, and the warnings.
    extracts
        The cell map and the marker genes that `camus.pl` and the report show.
    """

    labels: pd.DataFrame
    ranking: pd.DataFrame
    candidates: pd.DataFrame
    label_map: pd.DataFrame
    run: dict[str, Any]
    extracts: Extracts = field(default_factory=Extracts)

    def __post_init__(self) -> None:
        self.labels.index = self.candidates.index = pd.Index(self.labels["cell"].to_numpy())

    def __repr__(self) -> str:
        return f"Result({len(self.labels)} cells, {len(self.ranking)} candidates, selected {self.selected!r})"

    @property
    def selected(self) -> str:
        """The name of the candidate whose labels were taken."""
        return str(self.ranking["candidate"].iloc[0])

    @property
    def verdict(self) -> dict[str, Any] | None:
        """`outcome`, `message` and the types to `review`. None in a result that was stored without one."""
        return self.run.get("verdict")

    @property
    def warnings(self) -> list[str]:
        """What the run did differently than asked, or could not check."""
        return list(self.run["warnings"])

    @property
    def types(self) -> pd.DataFrame:
        """One row per best guess, those to review first: its cells, confidence, rival type and markers."""
        from camus.report.summary import Summary

        return Summary(self).types

    def add_to(
        self, adata: "AnnData", *, prefix: str = "camus_", overwrite: bool = False, sample: str | None = None
    ) -> None:
        """Add the columns of `labels` to `adata.obs`, matching cells by name. `sample` picks one of a cohort's."""
        labels = self.labels.drop(columns="cell")
        if sample is not None:
            if "sample" not in labels or not (labels["sample"] == sample).any():
                raise InputError(f"The result has no sample {sample!r}.")
            labels = labels[labels["sample"] == sample]
        labels = labels.add_prefix(prefix)
        if not overwrite and (taken := [column for column in labels if column in adata.obs]):
            raise InputError(f"obs already has {taken[0]!r}. Choose another prefix, or pass overwrite=True.")
        if not labels.index.equals(adata.obs_names):
            if labels.index.has_duplicates or not adata.obs_names.isin(labels.index).all():
                raise InputError("These are not the cells of the result: their names differ, or repeat.")
            labels = labels.loc[adata.obs_names]
        for column, values in labels.items():
            adata.obs[column] = values.to_numpy() if values.dtype.kind == "f" else pd.Categorical(values.astype(str))

    def save(self, folder: str | PathLike[str], *, keep: Collection[str] = ()) -> None:
        """Write the files and the report, except those named in `keep`, in place of an earlier result: all or none."""
        folder = Path(folder)
        check_folder(folder, keep)
        with replacing(folder, [file for file in FILES if file not in keep]) as staged:
            (staged / RUN).write_text(json.dumps(self.run, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
            for file, table in ((LABELS, self.labels), (RANKING, self.ranking), (LABEL_MAP, self.label_map)):
                write_csv(table, staged / file)
            _write_parquet(self.candidates, staged / CANDIDATES)
            self.extracts.save(staged)
            try:
                page = self._page()
            except Exception as error:  # a fault in drawing must not cost the result
                logging.getLogger("camus").warning("Warning: there is no %s (%s).", REPORT, describe(error))
            else:
                (staged / REPORT).write_bytes(page)

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write only the report. It replaces an earlier report, and no other file."""
        path = Path(path)
        if os.path.lexists(path) and not _is_report(path):
            raise InputError(f"{path} is not a report that CAMUS wrote. Move it, or choose another name.")
        with replacing(path.parent, [path.name]) as staged:
            (staged / path.name).write_bytes(self._page())

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """Read a result that `save` or a run wrote to this folder."""
        folder = Path(folder)
        try:
            run = json.loads((folder / RUN).read_bytes())
            if run["format_version"] > FORMAT_VERSION:
                raise ValueError(f"its format, {run['format_version']}, needs a newer CAMUS")
            labels, ranking, label_map = (
                read_csv(folder / file, TEXT_COLUMNS) for file in (LABELS, RANKING, LABEL_MAP)
            )
            return cls(labels, ranking, pd.read_parquet(folder / CANDIDATES), label_map, run, Extracts.load(folder))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"Cannot load a result from {folder}: {error}") from error

    def _page(self) -> bytes:
        from camus.report.page import report_html

        return report_html(self).encode()

    def _repr_html_(self) -> str:
        from camus.report.page import notebook_html

        return notebook_html(self)


def check_folder(folder: Path, keep: Collection[str] = ()) -> None:
    """Refuse a folder in which writing a result would replace something that is not one."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the result.")
    for file in FILES:
        if file not in keep and os.path.lexists(folder / file) and not _is_ours(folder / file):
            raise InputError(f"{folder} holds a {file} that CAMUS did not write. Choose another folder.")


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    """Block by block: as one piece of text, many candidates' labels for a million cells take gigabytes."""
    starts = range(0, len(table), PARQUET_ROWS)
    blocks = (pa.Table.from_pandas(table.iloc[at : at + PARQUET_ROWS], preserve_index=False) for at in starts)
    first = next(blocks)
    with parquet.ParquetWriter(path, first.schema) as file:
        for block in chain([first], blocks):
            file.write_table(block)


def _is_ours(path: Path) -> bool:
    """A result may lack the report and the extracts, so they carry their own marks. run.json vouches for the rest."""
    if path.name == REPORT:
        return _is_report(path)
    if path.name in EXTRACT_FILES.values():
        return is_extract(path)
    return path.is_file() and _has_mark(path.with_name(RUN), b'"format_version"', within=100)


def _is_report(path: Path) -> bool:
    return _has_mark(path, b'<meta name="generator" content="CAMUS ', within=200)


def _has_mark(path: Path, mark: bytes, within: int) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return mark in file.read(within)
