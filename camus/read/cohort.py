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
from camus.read.dataset import Dataset, Unread
from camus.read.features import assays_in

MIN_COMMON_SHARE = 0.5


def stacked(unread: Sequence[Unread]) -> Unread:
    """The cells of all samples in order, on the genes that all have. Each sample, or batch of one, is a batch."""
    samples = [sample.data for sample in unread]
    first, sizes = samples[0], [len(one.cells) for one in samples]
    kinds = {one.cells.kind for one in samples}
    if "scaled" in kinds and len(kinds) > 1:
        raise InputError("Some samples hold only scaled values and others do not. Give counts or log values for all.")
    mergers, kept = _on_common_genes(samples)
    warnings = [warning for one in samples for warning in one.warnings]
    if len(kept) < 0.9 * (widest := max(one.cells.n_genes for one in samples)):
        warnings.append(f"Only the {len(kept):,} genes that every sample has are used; the widest has {widest:,}.")
    origins = Labels(np.repeat(np.arange(len(samples), dtype=np.int32), sizes), [one.name for one in samples])
    own = [np.zeros(len(one.cells), int) if one.cells.batch is None else one.cells.batch for one in samples]
    batch = pd.factorize(np.concatenate(own).astype(np.int64) * len(samples) + origins.codes)[0].astype(np.int32)
    placed = [one.cells.coordinates for one in samples if one.cells.coordinates is not None]
    axes = min((positions.shape[1] for positions in placed), default=0)
    coordinates = np.vstack([positions[:, :axes] for positions in placed]) if len(placed) == len(samples) else None
    zeros = csr_array((sum(sizes), len(kept)), dtype=np.float32)
    cells = Cells(zeros, kinds.pop() if len(kinds) == 1 else "normalised", batch, coordinates)
    record = {"path": None, "kind": cells.kind, "cells": len(cells), "genes": cells.n_genes}
    data = replace(
        first,
        name="query",
        cells=cells,
        cell_names=first.cell_names.append([one.cell_names for one in samples[1:]]),
        genes=first.genes.take(kept),
        var=first.var.iloc[kept],
        columns={
            key: Labels(*encode(np.concatenate([one.columns[key].named() for one in samples]))) for key in first.columns
        },
        record=record | {"samples": {one.name: one.record for one in samples}},
        warnings=tuple(warnings),
        samples=origins,
    )

    def values(rows: np.ndarray) -> csr_array:
        starts, matrices = np.cumsum([0, *sizes]), []
        for number, own in enumerate(np.split(rows, np.searchsorted(rows, starts[1:-1]))):
            x = unread[number].values(own - starts[number])
            matrices.append(x @ mergers[number] if mergers else x)
        x = vstack(matrices, format="csr")
        x.sort_indices()
        return x

    return Unread(data, values)


def _on_common_genes(samples: Sequence[Dataset]) -> tuple[list[csr_array], np.ndarray]:
    """Each sample's genes by the common ones, unless all are alike; and the first's gene behind each of those."""
    first, others = samples[0], samples[1:]
    if all(_same_features(first, one) for one in others):
        return [], np.arange(first.cells.n_genes)
    matches = [match_genes(one.genes, first.genes) for one in others]
    has_peaks = "peaks" in assays_in(first.var)
    for one, match in zip(others, matches, strict=True):
        fewer, more = sorted((first.cells.n_genes, one.cells.n_genes))
        if has_peaks and match.n_shared < more:
            raise InputError(
                f"{first.name} and {one.name} have different peaks. Count all samples on one set of peaks."
            )
        if match.n_shared < MIN_COMMON_SHARE * fewer or match.rule != BY_NAME:
            raise InputError(
                f"{first.name} and {one.name} name too few genes alike to be one query. Give samples of one species "
                "and one kind of gene names, or run them apart with --like."
            )
    features = shared_features(matches)
    codes = features.query, *features.references
    found, kept = np.unique(features.query, return_index=True)
    return [one_hot(own, len(features)) for own in codes], kept[found >= 0]


def _same_features(first: Dataset, second: Dataset) -> bool:
    """An index that only numbers the rows proves nothing, so the columns must agree then."""
    return bool(first.var.index.equals(second.var.index)) and (
        bool(first.genes.spellings[0].distinct) or first.var.equals(second.var)
    )
