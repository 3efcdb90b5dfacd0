"""Read a chromatin query: its peaks, the gene activity that they imply, and a bridge on the same peaks."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from camus.compute import top_columns
from camus.data import Cells, Memo
from camus.errors import InputError
from camus.modality import Config, Dataset, GeneNames, Source, match_genes
from camus_plugins.modalities.atac.annotation import read_annotation
from camus_plugins.modalities.atac.bridge import read_bridge
from camus_plugins.modalities.atac.build import check_build
from camus_plugins.modalities.atac.overlaps import gene_proximity
from camus_plugins.modalities.atac.peaks import read_other, read_peaks

MAX_PEAKS = 500_000
MIN_PLACED_GENES = 0.5


def read(source: Source, config: Config) -> Dataset:
    peaks, intervals = read_peaks(source, config)
    if intervals is None:
        return _activity_alone(peaks, config)
    query = replace(peaks, cells=_with_genes(peaks.cells, csr_array((len(peaks.cells), 0), dtype=np.float32)))
    query = replace(query, genes=GeneNames.of([]), record=peaks.record | {"peaks": len(intervals), "genes": 0})
    if config.genes:
        query = _with_summed_activity(query, intervals, config)
    if config.activity:
        query = _with_given_activity(query, config)
    if len(intervals) > MAX_PEAKS:
        query, intervals = _most_open(query, intervals)
    bridge = read_bridge(query, intervals, config)
    return replace(query, bridge=bridge, warnings=query.warnings + (bridge.warnings if bridge else ()))


def _with_genes(peaks: Cells, activity: csr_array, proximity: csr_array | None = None) -> Cells:
    return replace(peaks, x=activity, chromatin=True, peaks=peaks, proximity=proximity, memo=Memo())


def _with_summed_activity(query: Dataset, intervals: pd.DataFrame, config: Config) -> Dataset:
    assert config.genes
    peaks, genes = query.cells.measured, read_annotation(config.genes)
    near_starts = check_build(peaks, intervals, genes, f"{query.name} and {config.genes.name}")
    proximity = gene_proximity(intervals, genes)
    cells = _with_genes(peaks, query.cells.x, proximity)
    if not config.activity:
        linked = np.unique(cells.links.indices)
        if not len(linked):
            raise InputError(f"No peak of {query.name} lies in a gene of {config.genes.name}. Check the genome build.")
        activity = peaks.x @ cells.links[:, linked]
        activity.sort_indices()
        cells, genes = _with_genes(peaks, activity, proximity[:, linked]), genes.iloc[linked]
    names = GeneNames.from_var(genes.set_index("name")[["gene_id"]], None, config.genes.name)
    record = {"genes": len(genes), "activity": "peaks summed over each gene and the 2 kb before it"}
    return replace(query, cells=cells, genes=names, record=query.record | record | {"near_start_sites": near_starts})


def _with_given_activity(query: Dataset, config: Config) -> Dataset:
    assert config.activity
    activity = read_other(config.activity, "genes", beside=query)
    proximity, warnings = query.cells.proximity, query.warnings
    if proximity is not None:
        match = match_genes(query.genes, activity.genes)
        placed = match.n_shared / len(activity.genes)
        if placed < MIN_PLACED_GENES:
            raise InputError(
                f"Only {placed:.0%} of the genes of {activity.name} are in {config.genes}. Check the species."
            )
        if placed < 0.9:
            warnings += (f"{1 - placed:.0%} of the genes of {activity.name} have no position, and so no peaks.",)
        proximity = (proximity @ match.links).minimum(1)
    cells = replace(_with_genes(query.cells.measured, activity.cells.x, proximity), kind=activity.cells.kind)
    record = query.record | {"genes": cells.n_genes, "activity": str(config.activity)}
    return replace(query, cells=cells, genes=activity.genes, record=record, warnings=warnings)


def _activity_alone(query: Dataset, config: Config) -> Dataset:
    """Gene activity looks like expression, so it is taken as the query only if --activity says that it is."""
    if not config.activity or read_other(config.activity, "genes", beside=query).cells.n_genes != query.cells.n_genes:
        example = ", ".join(query.genes.spellings[0].names[:3])
        raise InputError(
            f"The features of {query.name} ({example}) are not peaks such as chr1:100-600. For expression, drop "
            "--modality atac. For gene activity, give the peaks as the query and this file as --activity, or, "
            "without peaks, this file as both."
        )
    if config.bridge_rna or config.bridge_atac:
        raise InputError("A bridge needs a query of peaks, tiles or fragments, not of gene activity.")
    return replace(query, cells=replace(query.cells, chromatin=True))


def _most_open(query: Dataset, intervals: pd.DataFrame) -> tuple[Dataset, pd.DataFrame]:
    """Most tiles of a genome hold a stray read or two. They count towards activity, and then go."""
    cells = query.cells
    kept = np.sort(top_columns(cells.measured.x.sum(axis=0), MAX_PEAKS))
    peaks = replace(cells.measured, x=cells.measured.x[:, kept], memo=Memo())
    cells = replace(cells, peaks=peaks, proximity=None if cells.proximity is None else cells.proximity[kept])
    query = replace(query, cells=cells, record=query.record | {"peaks_kept": MAX_PEAKS})
    return query, intervals.iloc[kept].reset_index(drop=True)
