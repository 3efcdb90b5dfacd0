"""Count a fragments file, through SnapATAC2."""

import tempfile
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import csr_array

from camus.compute import one_hot
from camus.errors import InputError
from camus.modality import open_text
from camus_plugins.blocks.wrapping import quietly_imported
from camus_plugins.catalogue.framework import SNAPATAC
from camus_plugins.modalities.atac.contigs import canonical

MIN_FRAGMENTS = 200


def tile_matrix(path: Path) -> tuple[AnnData, tuple[str, ...]]:
    """Cells by the 500-base tiles that have a count, and notes for the user."""
    sizes, counts = _survey(path)
    notes: tuple[str, ...] = ()
    # Most barcodes of an unfiltered file are empty droplets. Of a filtered one, every cell is kept.
    if (small := counts < MIN_FRAGMENTS).mean() > 0.5 and not small.all():
        counts = counts[~small]
        notes = (f"{path.name}: {small.sum():,} barcodes with under {MIN_FRAGMENTS} fragments were taken as empty.",)
    snapatac2, imported = _imported(path, sizes, counts.index)
    tiles = snapatac2.pp.add_tile_matrix(imported, inplace=False)
    x = _rows_of(tiles, counts.index)
    seen = np.unique(x.indices)
    names = {"obs": {"obs_names": counts.index}, "var": {"var_names": tiles.var_names[seen]}}
    return AnnData(x[:, seen], **names), notes


def recounted(path: Path, cells: pd.Index, intervals: pd.DataFrame) -> csr_array:
    """These cells by these peaks."""
    sizes, counts = _survey(path)
    if not cells.isin(counts.index).any():
        raise InputError(f"{path.name} has none of the bridge's cells: {counts.index[0]} against {cells[0]}.")
    spelt = intervals["chrom"].map(dict(zip(canonical(sizes.index.to_series()), sizes.index, strict=True)))
    names = spelt.astype(object) + ":" + intervals["start"].astype(str) + "-" + intervals["end"].astype(str)
    codes, distinct = pd.factorize(names)
    if not len(distinct):
        raise InputError(f"{path.name} shares no contig with the query's peaks. Check the genome build.")
    snapatac2, imported = _imported(path, sizes, cells)
    counted = snapatac2.pp.make_peak_matrix(imported, use_rep=list(distinct))
    return csr_array(_rows_of(counted, cells) @ one_hot(codes, len(distinct)).T)


def _survey(path: Path) -> tuple[pd.Series, pd.Series]:
    """How far each contig reaches, and each barcode's fragments. SnapATAC2 silently drops contigs it is not told of."""
    if reason := SNAPATAC.missing():
        raise InputError(f"Reading the fragments file {path.name} {reason}")
    sizes, counts = [], []
    try:
        with open_text(path) as file:
            header = sum(1 for _ in takewhile(lambda line: line.startswith("#"), file))  # barcodes may hold a #
            file.seek(0)
            types = {0: "category", 2: "int64", 3: "category"}
            layout = {"sep": "\t", "header": None, "skiprows": header, "na_filter": False, "chunksize": 2_000_000}
            for chunk in pd.read_csv(file, usecols=list(types), dtype=types, **layout):
                sizes.append(chunk.groupby(0, observed=True)[2].max().rename(index=str))
                counts.append(chunk[3].value_counts().rename(index=str))
    except (OSError, EOFError, ValueError) as error:
        raise InputError(f"Cannot read {path} as fragments ({error}). Is the file complete?") from error
    reach, total = (pd.concat(parts).groupby(level=0, observed=True) for parts in (sizes, counts))
    return reach.max().rename(index=str), total.sum().set_axis(total.sum().index.astype(str)).sort_index()


def _imported(path: Path, sizes: pd.Series, barcodes: Sequence[str]) -> tuple[Any, AnnData]:
    snapatac2 = quietly_imported("snapatac2")
    lengths = {str(contig): int(size) + 1 for contig, size in sizes.items()}
    with tempfile.TemporaryDirectory() as folder:
        try:
            return snapatac2, snapatac2.pp.import_fragments(
                path, lengths, min_num_fragments=0, sorted_by_barcode=False, whitelist=list(barcodes), tempdir=folder
            )
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic of its Rust core is no Exception
            raise InputError(f"SnapATAC2 cannot import {path}: {error}") from error


def _rows_of(counted: AnnData, cells: pd.Index) -> csr_array:
    """A cell without fragments gets an empty row."""
    x = csr_array(counted.X).astype(np.float32)
    return csr_array(one_hot(counted.obs_names.get_indexer(cells), counted.n_obs) @ x)
