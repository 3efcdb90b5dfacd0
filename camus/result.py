"""A run's tables, and the folder that stores them."""

import json
import tempfile
from collections.abc import Callable, Collection
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from camus.errors import InputError
from camus.read.tables import escape, unescape

if TYPE_CHECKING:
    from anndata import AnnData

FORMAT_VERSION = 1
RUN, LABELS, RANKING = "run.json", "labels.csv", "ranking.csv"
CANDIDATES, LABEL_MAP = "candidates.parquet", "label_map.csv"
FILES = RUN, LABELS, RANKING, CANDIDATES, LABEL_MAP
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
    """

    labels: pd.DataFrame
    ranking: pd.DataFrame
    candidates: pd.DataFrame
    label_map: pd.DataFrame
    run: dict[str, Any]

    def __post_init__(self) -> None:
        self.labels.index = self.candidates.index = pd.Index(self.labels["cell"].to_numpy())

    def __repr__(self) -> str:
        return f"Result({len(self.labels)} cells, {len(self.ranking)} candidates, selected {self.selected!r})"

    @property
    def selected(self) -> str:
        return str(self.ranking["candidate"].iloc[0])

    @property
    def verdict(self) -> dict[str, Any] | None:
        """`outcome`, `message` and the types to `review`. None in a result that was stored without one."""
        return self.run.get("verdict")

    @property
    def warnings(self) -> list[str]:
        return list(self.run["warnings"])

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
        """Write the files, except those named in `keep`. An earlier result in the folder is replaced."""
        folder = Path(folder)
        check_folder(folder, keep)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as name:
            staged = Path(name)
            (staged / RUN).write_text(json.dumps(self.run, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
            for file, table in ((LABELS, self.labels), (RANKING, self.ranking), (LABEL_MAP, self.label_map)):
                write_csv(table, staged / file)
            self.candidates.to_parquet(staged / CANDIDATES, index=False)
            for file in FILES:
                if file not in keep:
                    (staged / file).replace(folder / file)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        folder = Path(folder)
        try:
            run = json.loads((folder / RUN).read_bytes())
            if run["format_version"] > FORMAT_VERSION:
                raise ValueError(f"its format, {run['format_version']}, needs a newer CAMUS")
            labels, ranking, label_map = (_read_csv(folder / file) for file in (LABELS, RANKING, LABEL_MAP))
            return cls(labels, ranking, pd.read_parquet(folder / CANDIDATES), label_map, run)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"Cannot load a result from {folder}: {error}") from error


def check_folder(folder: Path, keep: Collection[str] = ()) -> None:
    """Refuse a folder in which writing a result would replace something that is not one."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the result.")
    present = [file for file in FILES if file not in keep and (folder / file).exists()]
    if present and not ((folder / RUN).is_file() and b'"format_version"' in (folder / RUN).read_bytes()[:100]):
        raise InputError(f"{folder} holds a {present[0]} that CAMUS did not write. Choose another folder.")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    text = [column for column in table if table[column].dtype.kind == "O"]
    table.assign(**{column: _map_text(table[column], escape) for column in text}).to_csv(path, index=False)


def _read_csv(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    for column, values in table.items():
        if column in TEXT_COLUMNS:
            table[column] = _map_text(values, unescape)
        elif values.isin(["True", "False"]).all():
            table[column] = values == "True"
        else:
            whole = values.str.fullmatch(r"-?\d+").all()
            table[column] = values.mask(values == "", "nan").to_numpy(object).astype(np.int64 if whole else np.float64)
    return table


def _map_text(values: pd.Series, change: Callable[[str], str]) -> pd.Series:
    changed = {text: new for text in values.dropna().unique() if (new := change(text)) != text}
    return values.map(changed).fillna(values) if changed else values
