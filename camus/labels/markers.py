"""A user's marker genes."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from camus.errors import InputError
from camus.genes.matching import match_genes
from camus.genes.names import GeneNames
from camus.genes.orthologs import PairTable
from camus.read.tables import find_header, read_rows

TYPE_HEADERS = {"celltype", "celltypes", "type", "label", "cluster", "cell", "cellname", "group"}
GENE_HEADERS = {"gene", "genes", "marker", "markers", "markergene", "markergenes", "symbol", "genesymbol", "names"}


def read_markers(path: Path, query: GeneNames, tables: Sequence[PairTable]) -> dict[str, np.ndarray]:
    """Each type's markers as columns of the query. A row holds a type and one or more genes, in either order."""
    rows = read_rows(path)
    columns, start = find_header(rows, {"type": TYPE_HEADERS, "gene": GENE_HEADERS}, {"type", "gene"})
    if columns:
        # Cells past the header's last name are more genes of the same row.
        named = max(place for place, name in enumerate(rows[start - 1]) if name)
        spill = slice(named + 1, None) if columns["gene"] == named else slice(0)
        listed = [(row[columns["type"]], [row[columns["gene"]], *row[spill]]) for row in rows[start:]]
    else:
        first, second = (_n_found([row[place] for row in rows], query, tables) for place in (0, 1))
        listed = [(row[1], row[:1]) if first > second else (row[0], row[1:]) for row in rows]
    pairs = [(name, gene) for name, cells in listed if name for gene in re.findall(r"[^,;\s]+", " ".join(cells))]
    links = match_genes(GeneNames.of([gene for _, gene in pairs] or [""]), query, tables).links
    found: dict[str, list[int]] = {}
    for place, column in zip(*links.nonzero(), strict=True):
        found.setdefault(pairs[place][0], []).append(column)
    if not found:
        raise InputError(f"No gene in {path} is in the query. Give two columns headed cell_type and gene.")
    return {name: np.unique(genes) for name, genes in found.items()}


def _n_found(names: list[str], query: GeneNames, tables: Sequence[PairTable]) -> int:
    return match_genes(GeneNames.of(names), query, tables).n_shared
