"""Several samples as one query."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from camus.compute import one_hot
from camus.data import Cells
from camus.errors import InputError
from camus.genes.features import shared_features
from camus.genes.matching import BY_NAME, match_genes
from camus.labels.spelling import encode
from camus.read.columns import Labels
from camus.read.dataset import Dataset
from camus.read.features import assays_in

MIN_COMMON_SHARE = 0.5


def stacked(parts: Sequence[Dataset]) -> Dataset:
    """The cells of all parts in order, on the genes that all have. Each part, or batch of a part, is a batch."""
    first, sizes = parts[0], [len(part.cells) for part in parts]
    kinds = {part.cells.kind for part in parts}
    if "scaled" in kinds and len(kinds) > 1:
        raise InputError("Some samples hold only scaled values and others do not. Give counts or log values for all.")
    matrices, kept = _on_common_genes(parts)
    x = vstack(matrices, format="csr")
    x.sort_indices()
    warnings = [warning for part in parts for warning in part.warnings]
    if len(kept) < 0.9 * (widest := max(part.cells.n_genes for part in parts)):
        warnings.append(f"Only the {len(kept):,} genes that every sample has are used; the widest has {widest:,}.")
    samples = Labels(np.repeat(np.arange(len(parts), dtype=np.int32), sizes), [part.name for part in parts])
    own = [np.zeros(len(part.cells), int) if part.cells.batch is None else part.cells.batch for part in parts]
    batch = pd.factorize(np.concatenate(own).astype(np.int64) * len(parts) + samples.codes)[0].astype(np.int32)
    placed = [part.cells.coordinates for part in parts if part.cells.coordinates is not None]
    axes = min((positions.shape[1] for positions in placed), default=0)
    coordinates = np.vstack([positions[:, :axes] for positions in placed]) if len(placed) == len(parts) else None
    cells = Cells(x, kinds.pop() if len(kinds) == 1 else "normalised", batch, coordinates)
    record = {"path": None, "kind": cells.kind, "cells": len(cells), "genes": cells.n_genes}
    return replace(
        first,
        name="query",
        cells=cells,
        cell_names=first.cell_names.append([part.cell_names for part in parts[1:]]),
        genes=first.genes.take(kept),
        var=first.var.iloc[kept],
        columns={
            key: Labels(*encode(np.concatenate([part.columns[key].named() for part in parts]))) for key in first.columns
        },
        record=record | {"samples": {part.name: part.record for part in parts}},
        warnings=tuple(warnings),
        samples=samples,
    )


def _on_common_genes(parts: Sequence[Dataset]) -> tuple[list[csr_array], np.ndarray]:
    """Each part's matrix, and the first part's gene behind each column."""
    first, others = parts[0], parts[1:]
    if all(_same_features(first, part) for part in others):
        return [part.cells.x for part in parts], np.arange(first.cells.n_genes)
    matches = [match_genes(part.genes, first.genes) for part in others]
    has_peaks = "peaks" in assays_in(first.var)
    for part, match in zip(others, matches, strict=True):
        fewer, more = sorted((first.cells.n_genes, part.cells.n_genes))
        if has_peaks and match.n_shared < more:
            raise InputError(
                f"{first.name} and {part.name} have different peaks. Count all samples on one set of peaks."
            )
        if match.n_shared < MIN_COMMON_SHARE * fewer or match.rule != BY_NAME:
            raise InputError(
                f"{first.name} and {part.name} name too few genes alike to be one query. Give samples of one species "
                "and one kind of gene names, or run them apart with --like."
            )
    features = shared_features(matches)
    codes = features.query, *features.references
    found, kept = np.unique(features.query, return_index=True)
    matrices = [csr_array(part.cells.x @ one_hot(own, len(features))) for part, own in zip(parts, codes, strict=True)]
    return matrices, kept[found >= 0]


def _same_features(first: Dataset, second: Dataset) -> bool:
    """An index that only numbers the rows proves nothing, so the columns must agree then."""
    return bool(first.var.index.equals(second.var.index)) and (
        bool(first.genes.spellings[0].distinct) or first.var.equals(second.var)
    )
