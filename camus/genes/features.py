"""The merging rule: genes that links connect, directly or through others, form one feature and are summed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.sparse.csgraph import connected_components

from camus.genes.matching import GeneMatch


@dataclass(frozen=True, eq=False)
class Features:
    """The feature of each gene of the query and of each reference; -1 for a gene that is not shared."""

    query: np.ndarray
    references: tuple[np.ndarray, ...]
    names: list[str]

    def __len__(self) -> int:
        return len(self.names)


def shared_features(matches: Sequence[GeneMatch]) -> Features:
    """The features that the query and every reference have, in the order of the query's genes."""
    links = vstack([_without_bridges(match) for match in matches], format="coo")
    n_query = links.shape[1]
    size = n_query + links.shape[0]
    graph = csr_array((links.data, (links.col, links.row + n_query)), shape=(size, size))
    n_groups, groups = connected_components(graph, directed=False)
    sides = np.split(groups, np.cumsum([n_query] + [match.links.shape[0] for match in matches])[:-1])
    shared = np.all([np.bincount(side, minlength=n_groups) > 0 for side in sides], axis=0)
    codes = np.where(shared, np.cumsum(shared) - 1, -1).astype(np.int32)
    query, *references = (codes[side] for side in sides)
    found, first = np.unique(query, return_index=True)
    return Features(query, tuple(references), matches[0].query.names[first[found >= 0]].tolist())


def _without_bridges(match: GeneMatch) -> csr_array:
    """Drop links between two genes that are each linked to their own namesake, which keeps paralogues apart."""
    rows, columns = match.links.nonzero()
    namesakes = np.array(match.reference.folded, dtype=object)[rows] == np.array(match.query.folded, object)[columns]
    kept = namesakes | ~(np.isin(rows, rows[namesakes]) & np.isin(columns, columns[namesakes]))
    return csr_array((np.ones(kept.sum(), np.float32), (rows[kept], columns[kept])), shape=match.links.shape)
