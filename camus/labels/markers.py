"""A user's marker genes."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path

import numpy as np

from camus.errors import InputError
from camus.genes.matching import match_genes
from camus.genes.names import GeneNames
from camus.genes.orthologs import PairTable
from camus.read.tables import find_header, read_rows

HEADERS = {
    "type": {"celltype", "celltypes", "type", "label", "cluster", "cell", "cellname", "group"},
    "gene": {"gene", "genes", "marker", "markers", "markergene", "markergenes", "symbol", "genesymbol", "names"},
    "change": {"avglog2fc", "avglogfc", "logfoldchanges", "logfc", "log2fc", "log2foldchange"},
}
Listed = list[tuple[str, list[str]]]


def read_markers(path: Path, query: GeneNames, tables: Sequence[PairTable]) -> dict[str, np.ndarray]:
    """Each type's markers as columns of the query, from a row per type or gene, or from a column per type."""
    rows = read_rows(path, min_filled=1)
    columns, start = find_header(rows, HEADERS, {"type", "gene"})
    listed = _under_header(rows, columns, start) if columns else _without_header(rows, query, tables)
    pairs = [(name, gene) for name, cells in listed if name for gene in re.findall(r"[^,;\s]+", " ".join(cells))]
    links = match_genes(GeneNames.of([gene for _, gene in pairs] or [""]), query, tables).links
    found: dict[str, list[int]] = {}
    for place, column in zip(*links.nonzero(), strict=True):
        found.setdefault(pairs[place][0], []).append(column)
    if not found:
        raise InputError(f"No gene in {path} is in the query. Give two columns headed cell_type and gene.")
    return {name: np.unique(genes) for name, genes in found.items()}


def _under_header(rows: list[list[str]], columns: dict[str, int], start: int) -> Listed:
    # Cells past the header's last name are more genes of the same row.
    named = max(place for place, name in enumerate(rows[start - 1]) if name)
    spill = slice(named + 1, None) if columns["gene"] == named else slice(0)
    listed, name = [], ""
    for row in rows[start:]:
        name = row[columns["type"]] or name  # merged cells name a type once
        # Tests of differential expression also list the genes that a type lacks.
        if "change" not in columns or not row[columns["change"]].startswith("-"):
            listed.append((name, [row[columns["gene"]], *row[spill]]))
    return listed


def _without_header(rows: list[list[str]], query: GeneNames, tables: Sequence[PairTable]) -> Listed:
    def n_found(names: list[str]) -> int:
        return match_genes(GeneNames.of(names), query, tables).n_shared

    rows = list(dropwhile(lambda row: len(row) - row.count("") < 2, rows))
    if not rows:
        return []
    first, second = (n_found([row[place] for row in rows]) for place in (0, 1))
    if min(first, second) > max(first, second) / 4 and not n_found(rows[0]):
        return [(name, genes) for name, *genes in zip(*rows, strict=True)]
    return [(row[1], row[:1]) if first > second else (row[0], row[1:]) for row in rows]
