"""Read a query: one sample or several."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from os import PathLike
from typing import TypeAlias

import numpy as np

from camus.config import Config
from camus.data import Cells
from camus.errors import InputError
from camus.read.cohort import stacked
from camus.read.columns import batches_in, labels_in, with_tables
from camus.read.dataset import Dataset, gene_names, record_of
from camus.read.features import Assay
from camus.read.matrix import read_matrix
from camus.read.source import GeneHint, Sample, Source, name_sources, open_sample
from camus.read.space import are_spots, read_coordinates
from camus.read.stored import check_size

MIN_QUERY_CELLS = 10


@dataclass(frozen=True, eq=False)
class OpenQuery:
    """Samples that were opened to see what they hold, and need not be parsed again."""

    samples: list[Sample]


Queries: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]


def name_samples(query: Queries) -> dict[str, Source]:
    named = name_sources(query, "sample")
    if not named:
        raise InputError("Give a query: an AnnData or a path, or several.")
    first, *others = named.values()
    return named if others or isinstance(first, str | PathLike) or isinstance(query, Mapping) else {"query": first}


@contextmanager
def open_query(query: Queries | OpenQuery, config: Config, other_genes: GeneHint = tuple) -> Iterator[OpenQuery]:
    if isinstance(query, OpenQuery):
        yield query
        return
    with ExitStack() as files:
        choice, named = config.query_settings, name_samples(query).items()
        yield OpenQuery([files.enter_context(open_sample(one, name, choice, other_genes)) for name, one in named])


def read_query(
    source: Queries | OpenQuery,
    config: Config,
    *,
    allow_scaled: bool = False,
    has_coordinates: bool = False,
    assay: Assay = "genes",
) -> Dataset:
    """Of obs, only the columns that the config names are read, so no other labels can reach a method.

    `assay` says which features to take from a file that holds several kinds. A file that has only the other kind is
    returned as it is.
    """
    with open_query(source, config) as query:
        name = query.samples[0].name if len(query.samples) == 1 else "The query"
        n_cells = sum(len(sample.assay(assay, config.query_settings.matrix).obs) for sample in query.samples)
        if n_cells < MIN_QUERY_CELLS:
            cure = "Give it together with other samples."
            raise InputError(f"{name} has {n_cells} cells; clustering needs at least {MIN_QUERY_CELLS}. {cure}")
        check_size(name, n_cells, 0)
        parts = [_read_sample(sample, config, assay, allow_scaled, has_coordinates) for sample in query.samples]
    data = parts[0] if len(parts) == 1 else stacked(parts)
    if data.columns and not any(column.types for column in data.columns.values()):
        raise InputError(f"{name}: every label in {', '.join(data.columns)} is blank. Name a column of cell types.")
    return data


def _read_sample(sample: Sample, config: Config, assay: Assay, allow_scaled: bool, has_coordinates: bool) -> Dataset:
    name, choice = sample.name, config.query_settings
    stored = sample.assay(assay, choice.matrix)
    obs = with_tables(stored.obs, choice.labels, [*config.columns, *filter(None, [config.batch_key])], name)
    labels = {column: labels_in(obs, column, name) for column in config.columns}
    batches = batches_in(obs, config.batch_key, name) if config.batch_key else None
    coordinates = read_coordinates(stored, name) if has_coordinates else None
    matrix = read_matrix(stored, choice, name, allow_scaled=allow_scaled, assay=assay)
    warnings = []
    if are_spots(stored):
        warnings.append(
            f"{name} looks like an array of spots, each of which may hold several cells. A label then names only "
            "the leading type of a spot; a deconvolution method gives its mixture."
        )
    if matrix.assay == "genes" and matrix.x.shape[1] > 5_000 and np.median(np.diff(matrix.x.indptr)) < 10:
        warnings.append(f"Most barcodes of {name} have under 10 genes. If they are empty droplets, filter them first.")
    return Dataset(
        name,
        Cells(matrix.x, matrix.kind, batches.codes if batches else None, coordinates),
        obs.index,
        gene_names(matrix, choice, name),
        labels,
        choice.species,
        record_of(sample, matrix),
        var=matrix.var,
        warnings=tuple(warnings),
    )
