"""Cells by peaks, from a matrix or from fragments."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import pandas as pd

from camus.errors import InputError
from camus.modality import Config, Dataset, Source, intervals_of, is_fragments, read_query
from camus_plugins.modalities.atac.contigs import canonical
from camus_plugins.modalities.atac.fragments import tile_matrix


def read_peaks(source: Source, config: Config) -> tuple[Dataset, pd.DataFrame | None]:
    """The cells, and the position of each feature; None if the features are not peaks."""
    if is_fragments(source):
        path = Path(str(source))
        if config.columns:
            raise InputError(f"{path.name} holds fragments, which have no label columns. Give a matrix of peaks.")
        tiles, notes = tile_matrix(path)
        peaks = read_query(tiles, config, assay="peaks")
        record = peaks.record | {"path": str(path), "matrix": "fragments"}
        peaks = replace(peaks, name=path.name.split(".")[0], record=record, warnings=peaks.warnings + notes)
    else:
        peaks = read_query(source, config, assay="peaks")
    intervals = intervals_of(peaks.var)
    return peaks, None if intervals is None else intervals.assign(chrom=canonical(intervals["chrom"]))


def read_other(path: Path, assay: Literal["genes", "peaks"], beside: Dataset | None = None) -> Dataset:
    """A file beside the query, of whose obs nothing is read. With `beside`, only those cells, in their order."""
    data = read_query(path, Config(), assay=assay, beside=beside)
    if assay == "genes" and intervals_of(data.var) is not None:
        raise InputError(f"{path.name} holds peaks where genes were expected. Check the order of the files.")
    return data
