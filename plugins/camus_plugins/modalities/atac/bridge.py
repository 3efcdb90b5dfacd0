"""Cells with both RNA and chromatin, put on the query's peaks."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from camus.compute import row_sums
from camus.data import Cells
from camus.errors import InputError
from camus.modality import Config, Dataset, is_fragments
from camus_plugins.modalities.atac.fragments import recounted
from camus_plugins.modalities.atac.overlaps import overlaps
from camus_plugins.modalities.atac.peaks import read_other, read_peaks

MIN_CELLS = 20
MIN_COVERED = 0.25


def read_bridge(query: Dataset, intervals: pd.DataFrame, config: Config) -> Dataset | None:
    """One file may hold both assays. Fragments, if given, are preferred to a matrix."""
    first = config.bridge_rna or config.bridge_atac
    if first is None:
        if config.bridge_fragments:
            raise InputError("--bridge-fragments needs the same cells' RNA, from --bridge-rna.")
        return None
    chromatin = config.bridge_fragments or config.bridge_atac or first
    rna = read_other(first, "genes")
    if is_fragments(chromatin):
        rows, x, how = np.arange(len(rna.cells)), recounted(chromatin, rna.cell_names, intervals), "recounted"
    else:
        rows, x, how = _from_matrix(chromatin, rna, intervals)
    usable = (row_sums(x) > 0) & (row_sums(rna.cells.x)[rows] > 0)
    rows, x = rows[usable], x[np.flatnonzero(usable)]
    x.sort_indices()
    openness = query.cells.measured.x.T @ np.ones(len(query.cells), np.float32)
    covered = float(openness[np.unique(x.indices)].sum() / openness.sum())
    if len(rows) < MIN_CELLS or (covered < MIN_COVERED and how == "mapped by overlap"):
        raise InputError(
            f"The bridge has {len(rows)} cells with counts on the query's peaks, and covers {covered:.0%} of the "
            "query's counts. Check its genome build, or recount it with --bridge-fragments."
        )
    left_out = len(rna.cells) - len(rows)
    notes = (f"{left_out:,} cells of the bridge lack RNA or peaks and were left out.",) if left_out else ()
    return replace(
        rna,
        cells=replace(rna.cells.take(rows), peaks=Cells(x)),
        cell_names=rna.cell_names[rows],
        record=rna.record | {"cells": len(rows), "peaks": how, "query_counts_covered": round(covered, 3)},
        warnings=rna.warnings + notes,
    )


def _from_matrix(path: Path, rna: Dataset, intervals: pd.DataFrame) -> tuple[np.ndarray, csr_array, str]:
    """The rows of `rna` that have chromatin too, their counts on the query's peaks, and how they got there."""
    peaks, own = read_peaks(path, Config())
    if own is None:
        raise InputError(f"{path.name} holds no peaks. Give the bridge's peaks or fragments with --bridge-atac.")
    rows, x = np.arange(len(rna.cells)), peaks.cells.x
    if not rna.cell_names.equals(peaks.cell_names):
        rows = np.flatnonzero(rna.cell_names.isin(peaks.cell_names))
        if not len(rows) or rna.cell_names.has_duplicates or peaks.cell_names.has_duplicates:
            raise InputError(
                f"Cannot pair the cells of {rna.name} ({rna.cell_names[0]}, ...) and {peaks.name} "
                f"({peaks.cell_names[0]}, ...): a cell needs the same name in both, and no other may have it."
            )
        x = x[peaks.cell_names.get_indexer(rna.cell_names[rows])]
    if own.equals(intervals):
        return rows, x, "the query's"
    return rows, csr_array(x @ _mapping(own, intervals)), "mapped by overlap"


def _mapping(own: pd.DataFrame, intervals: pd.DataFrame) -> csr_array:
    """A peak counts for those that share at least a quarter of the shorter one, so that neighbouring tiles do not."""
    pairs = overlaps(own, intervals)
    starts, ends = ([own[end].to_numpy()[pairs.row], intervals[end].to_numpy()[pairs.col]] for end in ("start", "end"))
    pairs.data *= np.minimum(*ends) - np.maximum(*starts) >= np.min(np.subtract(ends, starts), axis=0) / 4
    mapping = pairs.tocsr()
    mapping.eliminate_zeros()
    return mapping
