"""Link the genes of two data sets, by name or through the table that fits them best."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations, product

import numpy as np
from scipy.sparse import csr_array

from camus.errors import InputError
from camus.genes.names import GeneNames, Spelling
from camus.genes.orthologs import PairTable
from camus.plugin import Modality

BY_NAME = "names"
BY_FOLDED_NAME = "case-insensitive symbols"
IDS_CURE = "pass a table of ids and symbols to --orthologs, or download one with --orthologs ensembl"


@dataclass(frozen=True, eq=False)
class GeneMatch:
    """`links` is reference genes by query genes, many to many. `rule` says what linked them."""

    links: csr_array
    rule: str
    reference: Spelling
    query: Spelling

    @property
    def n_shared(self) -> int:
        return _n_linked(self.links)


def match_genes(reference: GeneNames, query: GeneNames, tables: Sequence[PairTable] = ()) -> GeneMatch:
    """The features that two sides share, by their names or by the table of pairs that links the most."""
    pairs = list(product(reference.spellings, query.spellings))
    ours, theirs = max(pairs, key=lambda pair: len(pair[0].distinct & pair[1].distinct))
    by_name = ours.links(theirs)
    rows, columns = by_name.nonzero()
    same_case = len(rows) > 0 and np.mean(ours.names[rows] == theirs.names[columns]) > 0.8
    direct = GeneMatch(by_name, BY_NAME if same_case else BY_FOLDED_NAME, ours, theirs)
    tabled = _through_best_table(reference, query, tables)
    if tabled is None:
        return direct
    # Equal names mean one species, unless a table links clearly more. Equal letters in another case only suggest it.
    if tabled.n_shared <= direct.n_shared * (1.25 if same_case else 0.5):
        return direct
    if direct.n_shared < tabled.n_shared / 2:
        return tabled
    return GeneMatch(_completed(tabled.links, by_name), tabled.rule, tabled.reference, tabled.query)


def check_overlap(match: GeneMatch, n_shared: int, modality: Modality, other: str = "query") -> None:
    """Refuse an overlap that is small, or a small share of the smaller gene set: for spatial data, the panel."""
    smaller = min(len(match.reference), len(match.query))
    needed = max(modality.min_shared_genes, math.ceil(modality.min_shared_share * smaller))
    if n_shared >= needed:
        return
    cause = "A targeted panel needs --modality spatial." if n_shared > smaller / 2 else _likely_cause(match)
    raise InputError(f"only {n_shared} genes are shared with the {other}, and {needed} are needed. {cause}")


def _likely_cause(match: GeneMatch) -> str:
    sides = [[name for name in spelling.names if name] for spelling in (match.reference, match.query)]
    if not all(sides):
        return "One file has no gene names: put them in var_names, or name their column with gene_key."
    examples = [", ".join(names[:: max(len(names) // 3, 1)][:3]) for names in sides]
    shown = f"The reference has names like {examples[0]}; the query, {examples[1]}."
    if any(re.search("[ACGT]{12}", names[0]) for names in sides):
        return f"{shown} One has cells where its genes should be: transpose it."
    reference_ids, query_ids = match.reference.are_ids, match.query.are_ids
    if reference_ids != query_ids:
        return f"{shown} One uses Ensembl ids and the other symbols: {IDS_CURE}."
    return f"{shown} They are probably of different species: pass a table of their orthologues to --orthologs."


def _through_best_table(reference: GeneNames, query: GeneNames, tables: Sequence[PairTable]) -> GeneMatch | None:
    def fit(genes: GeneNames, column: Spelling) -> tuple[np.ndarray, Spelling]:
        spelling = max(genes.spellings, key=lambda spelling: spelling.has(column).sum())
        return spelling.has(column), spelling

    routes = []
    for table in tables:
        fits = [(column, fit(reference, column), fit(query, column)) for column in table.columns]
        for (left, (in_ours, ours), _), (right, _, (in_theirs, theirs)) in permutations(fits, 2):
            routes.append((np.sum(in_ours & in_theirs), table.name, ours, left, right, theirs))
    most = max((route[0] for route in routes), default=0)
    matches = []
    for count, name, ours, left, right, theirs in routes:
        if count > 0.5 * most:
            into, out_of = ours.rows_of(left), theirs.rows_of(right).T
            links = csr_array((into @ out_of > 0).astype(np.float32))
            # Symbols of related species often differ only in case, so case settles which column is whose.
            exact = _share_exact(into, ours, left) + _share_exact(out_of, right, theirs)
            matches.append((_n_linked(links) * (2 + exact), GeneMatch(links, f"table {name}", ours, theirs)))
    return max(matches, key=lambda scored: scored[0])[1] if matches else None


def _completed(links: csr_array, by_name: csr_array) -> csr_array:
    """Between related species, add namesakes of which the table links neither: tables miss renamed genes."""
    rows, columns = by_name.nonzero()
    free = (links.sum(axis=1)[rows] == 0) & (links.sum(axis=0)[columns] == 0)
    return links + csr_array((np.ones(free.sum(), np.float32), (rows[free], columns[free])), shape=links.shape)


def _share_exact(links: csr_array, ours: Spelling, theirs: Spelling) -> float:
    rows, columns = links.nonzero()
    return float(np.mean(ours.names[rows] == theirs.names[columns])) if len(rows) else 0.0


def _n_linked(links: csr_array) -> int:
    return int(min(np.count_nonzero(links.sum(axis=0)), np.count_nonzero(links.sum(axis=1))))
