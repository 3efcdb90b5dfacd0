"""Read a query: one sample or several."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from camus.config import Config
from camus.data import Cells, Memo
from camus.errors import InputError
from camus.read.cohort import stacked
from camus.read.columns import batches_in, labels_in, with_tables
from camus.read.dataset import Dataset, Unread, gene_names, record_of
from camus.read.features import Assay
from camus.read.matrix import find_matrix
from camus.read.source import GeneHint, Sample, Source, name_sources, open_sample
from camus.read.space import are_spots, read_coordinates
from camus.read.stored import check_size

MIN_QUERY_CELLS = 10
# A part is this many stretches of consecutive cells: quick to read, and still a sample of a sorted file.
STRETCHES = 200


@dataclass(frozen=True, eq=False)
class OpenQuery:
    """Samples that were opened to see what they hold, and need not be parsed again. `rows` are the cells to read."""

    samples: list[Sample]
    rows: np.ndarray | None = None
    memo: Memo = field(default_factory=Memo)

    def n_cells(self, assay: Assay, config: Config) -> int:
        return sum(len(sample.assay(assay, config.query_settings.matrix).obs) for sample in self.samples)

    def parts(self, assay: Assay, config: Config) -> list["OpenQuery"]:
        """Even samples of the cells, which together hold each cell once; none if the query is small."""
        n_cells = self.n_cells(assay, config)
        n_parts = -(-n_cells // (config.cells_per_part or n_cells + 1))
        if n_parts < 2:
            return []
        owners = np.arange(n_cells) * (STRETCHES * n_parts) // n_cells % n_parts
        return [replace(self, rows=np.flatnonzero(owners == part)) for part in range(n_parts)]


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
    beside: Dataset | None = None,
) -> Dataset:
    """Of obs, only the columns that the config names are read, so no other labels can reach a method.

    `assay` says which features to take from a file that holds several kinds. A file that has only the other kind is
    returned as it is. With `beside`, the file holds another assay of those cells, which are found by name.
    """
    with open_query(source, config) as query:
        whole = describe_query(query, config, assay, allow_scaled, has_coordinates)
        return whole.read(query.rows if beside is None else _rows_of(beside, whole.data))


def describe_query(
    query: OpenQuery, config: Config, assay: Assay, allow_scaled: bool = False, has_coordinates: bool = False
) -> Unread:
    """All but the values, which can be read while the query is open."""

    def describe() -> Unread:
        name, n_cells = query.samples[0].name if len(query.samples) == 1 else "The query", query.n_cells(assay, config)
        if n_cells < MIN_QUERY_CELLS:
            cure = "Give it together with other samples."
            raise InputError(f"{name} has {n_cells} cells; clustering needs at least {MIN_QUERY_CELLS}. {cure}")
        check_size(name, n_cells, 0)
        samples = [_describe_sample(sample, config, assay, allow_scaled, has_coordinates) for sample in query.samples]
        whole = samples[0] if len(samples) == 1 else stacked(samples)
        if (columns := whole.data.columns) and not any(column.types for column in columns.values()):
            raise InputError(f"{name}: every label in {', '.join(columns)} is blank. Name a column of cell types.")
        return whole

    settings = config.query_settings, config.columns, config.batch_key, assay, allow_scaled, has_coordinates
    described: Unread = query.memo.get(repr(settings), describe)
    return described


def _rows_of(cells: Dataset, whole: Dataset) -> np.ndarray:
    names, rows = whole.cell_names, cells.rows
    if rows is not None and rows.max() < len(names) and names[rows].equals(cells.cell_names):
        return rows  # in the same order, even names that repeat are safe
    if names.has_duplicates or not cells.cell_names.isin(names).all():
        raise InputError(f"{whole.name} must hold every cell of {cells.name} once, under the same name.")
    return np.asarray(names.get_indexer(cells.cell_names))


def _describe_sample(sample: Sample, config: Config, assay: Assay, allow_scaled: bool, has_coordinates: bool) -> Unread:
    name, choice = sample.name, config.query_settings
    stored = sample.assay(assay, choice.matrix)
    obs = with_tables(stored.obs, choice.labels, [*config.columns, *filter(None, [config.batch_key])], name)
    labels = {column: labels_in(obs, column, name) for column in config.columns}
    batches = batches_in(obs, config.batch_key, name) if config.batch_key else None
    coordinates = read_coordinates(stored, name) if has_coordinates else None
    matrix = find_matrix(stored, choice, name, allow_scaled=allow_scaled, assay=assay)
    warnings = []
    if obs.index.has_duplicates:
        warnings.append("Some cells of the query share a name: join the labels by position, not by name.")
    if are_spots(stored):
        warnings.append(
            f"{name} looks like an array of spots, each of which may hold several cells. A label then names only "
            "the leading type of a spot; a deconvolution method gives its mixture."
        )
    if matrix.assay == "genes" and matrix.shape[1] > 5_000 and matrix.is_mostly_empty:
        warnings.append(f"Most barcodes of {name} have under 10 genes. If they are empty droplets, filter them first.")
    data = Dataset(
        name,
        Cells(csr_array(matrix.shape, dtype=np.float32), matrix.kind, batches.codes if batches else None, coordinates),
        obs.index,
        gene_names(matrix, choice, name),
        labels,
        choice.species,
        record_of(sample, matrix) | ({"batches": batches.types} if batches else {}),
        var=matrix.var,
        warnings=tuple(warnings),
    )
    return Unread(data, matrix.read)
