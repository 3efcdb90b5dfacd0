"""Flags that several commands share. They are named after the settings of `Config`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)
KINDS = click.Choice(["counts", "normalised", "log", "log2", "log10", "scaled"], case_sensitive=False)
SIDES = click.Choice(["rows", "columns"], case_sensitive=False)
PER_FILE = ("species", "matrix", "kind", "gene_key", "labels", "cells_in")


def options(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


reading_options = options(
    click.option("--modality", help="rna, spatial, atac or a plugin's. Default: inferred."),
    click.option("--labels", type=PATH, multiple=True, help="A table of the query's cells and columns. Repeatable."),
    click.option("--matrix", help="The query's matrix: X, raw, a layer or an assay. Default: found."),
    click.option("--kind", type=KINDS, help="What that matrix holds. Default: recognised."),
    click.option("--gene-key", help="The query's var column of gene names. Default: found."),
    click.option("--cells-in", type=SIDES, help="Where a text matrix has its cells. Default: recognised."),
)
input_options = options(
    click.argument("query", type=PATH, nargs=-1, required=True),
    click.option("--ref", "references", type=PATH, multiple=True, help="A file of labelled cells. Repeatable."),
    click.option("--label-key", help="The references' column of cell types."),
    click.option("--out", type=PATH, required=True, help="The folder for the result."),
    click.option("--h5ad", is_flag=True, default=None, help="Also write the labelled query to OUT/annotated.h5ad."),
    click.option("--columns", help="The query's own label columns, separated by commas."),
    click.option("--markers", type=PATH, help="A table of cell types and their marker genes."),
    click.option("--label-map", type=PATH, help="A table that renames or nests labels."),
    click.option("--batch-key", help="The query's column of samples or sections."),
    click.option("--orthologs", type=PATH, multiple=True, help="A table of gene pairs, or 'ensembl'. Repeatable."),
    click.option("--species", help="The query's species, for --orthologs ensembl."),
    reading_options,
    click.option("--ref-species", help="As --species, for every reference."),
    click.option("--ref-labels", type=PATH, multiple=True, help="As --labels, for the references that it fits."),
    click.option("--ref-matrix", help="As --matrix, for every reference."),
    click.option("--ref-kind", type=KINDS, help="As --kind, for every reference."),
    click.option("--ref-gene-key", help="As --gene-key, for every reference."),
    click.option("--ref-cells-in", type=SIDES, help="As --cells-in, for every reference."),
)
atac_options = options(
    click.option("--genes", type=PATH, help="ATAC: the positions of genes, as BED, GTF or GFF."),
    click.option("--activity", type=PATH, help="ATAC: a ready matrix of gene activity."),
    click.option("--bridge-rna", type=PATH, help="ATAC: the RNA of paired cells, or a file with both assays."),
    click.option("--bridge-atac", type=PATH, help="ATAC: the peaks of the same paired cells."),
    click.option("--bridge-fragments", type=PATH, help="ATAC: their fragments, to recount on the query's peaks."),
)
method_options = options(
    click.option("--panel", help="fast (default), paper, all, or one from the config."),
    click.option("--methods", help="Methods or scripts (such as mine.R) separated by commas, instead of a panel."),
    click.option("--model", "models", type=PATH, multiple=True, help="A pretrained model that you trust. Repeatable."),
    click.option("--timeout", type=float, help="Seconds allowed for each job. Default: six hours."),
)
run_options = options(
    click.option("--score", help="evidence (default) or camus."),
    click.option("--paper", is_flag=True, default=None, help="The paper's procedure and nothing else."),
    click.option("--strategies", help="Any of ensemble, multi-ref and consensus, separated by commas."),
    click.option("--preclusterer", help="leiden (default) or scanpy."),
    click.option("--resolution", help="Of the preclusters: a number, or 'search'. Default: 0.4."),
    click.option("--estimator", type=PATH, help="An accuracy estimator made by `camus estimator train`."),
    click.option("--reject/--no-reject", default=None, help="Label novel cells unknown. Default: by modality."),
    click.option(
        "--cells-per-part",
        type=int,
        help="A larger query is read and annotated in parts of this many cells. Default: by modality.",
    ),
    click.option(
        "--reference-cells-per-type",
        type=int,
        help="A reference's larger types are sampled down to this; 0 keeps all. Default: 2,000, or all with --paper.",
    ),
    click.option("--jobs", type=int, help="Cores for the methods. Default: all."),
    click.option("--threads", type=int, help="Threads for each job, which suit a few heavy ones. Default: 1."),
    click.option("--scheduler", metavar="ADDRESS", help="Run the methods on this Dask cluster."),
    click.option("--seed", type=int, help="Default: 0."),
    click.option("--cache", type=PATH, help="A cache to share between runs. Default: OUT/cache."),
    click.option("--config", type=PATH, help="A YAML file of settings; flags override it."),
)


def settings_of(flags: dict[str, Any]) -> dict[str, Any]:
    settings = {name: value for name, value in flags.items() if value is not None and value != ()}
    for section, prefix in (("query_settings", ""), ("reference_settings", "ref_")):
        keys = [key for key in PER_FILE if prefix + key in settings]
        if keys:
            settings[section] = {key: settings.pop(prefix + key) for key in keys}
    return settings
