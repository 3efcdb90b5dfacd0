"""How alike types are, for weighted accuracy: nearness in the layout of each side's graph of types (PAGA)."""

import random
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from camus.compute import nearest, neighbour_average, one_hot
from camus.errors import InputError, describe
from camus.evaluate.spaces import components, labelled_cells

NEIGHBOURS = 15
MIN_CONNECTIVITY = 0.01
CLOSE = 0.5


def type_similarity(
    reference: Any, reference_labels: ArrayLike, query: Any, query_labels: ArrayLike, *, seed: int = 0
) -> pd.DataFrame:
    """Query types by reference types, from 0 to 1. Both matrices are cells by genes: counts, and gene activity."""
    sides = labelled_cells(reference, reference_labels), labelled_cells(query, query_labels)
    within = [_nearness(components(cells), labels, seed) for cells, labels in sides]
    return combined_similarity(within[0], within[1])


def combined_similarity(reference: pd.DataFrame, query: pd.DataFrame) -> pd.DataFrame:
    """From each side's types by types: their mean, the one side that has both types, or a path over common types."""
    common = query.index.intersection(reference.index)
    close = query[common].where(query[common] >= CLOSE)
    indirect = (close.fillna(0.0) @ reference.loc[common]).div(close.count(axis=1).clip(lower=1), axis=0)
    first, second = (side.reindex(index=query.index, columns=reference.index) for side in (reference, query))
    return ((first + second) / 2).fillna(first).fillna(second).fillna(indirect)


def connectivities(edges: csr_array, codes: np.ndarray) -> np.ndarray:
    """PAGA's: the directed edges between two types over the number expected by chance, and at most 1."""
    members = one_hot(codes, codes.max() + 1)
    counts = (members.T @ edges @ members).toarray().astype(np.float64)
    expected = np.outer(counts.sum(axis=1), np.bincount(codes)) / (len(codes) - 1)
    return np.asarray(np.minimum((counts + counts.T) / (expected + expected.T), 1) * (1 - np.eye(len(counts))))


def read_similarity(path: Path) -> pd.DataFrame:
    """A CSV file with a row per query type, named in its first column, and a column per reference type."""
    try:
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        table = table.set_index(table.columns[0]).astype(np.float64).rename(index=str.strip, columns=str.strip)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} as a CSV table of similarities: {describe(error)}") from error
    if table.empty or table.index.has_duplicates or not ((table >= 0) & (table <= 1)).all(axis=None):
        raise InputError(f"{path} must have one row per query type, with values from 0 to 1 between commas.")
    return table


def _nearness(points: np.ndarray, labels: np.ndarray, seed: int) -> pd.DataFrame:
    import igraph

    codes, types = pd.factorize(labels, sort=True)
    edges = neighbour_average(nearest(points, points, NEIGHBOURS)[0][:, 1:], len(points)).sign()
    weights = connectivities(edges, codes)
    graph = igraph.Graph.Weighted_Adjacency(np.where(weights >= MIN_CONNECTIVITY, weights, 0).tolist())
    start = np.random.default_rng(seed).random((len(types), 2)).tolist()
    igraph.set_random_number_generator(random.Random(seed))
    try:
        places = graph.layout_fruchterman_reingold("weight" if graph.ecount() else None, seed=start).coords
    finally:
        igraph.set_random_number_generator(random)
    return pd.DataFrame(np.exp(-cdist(places, places)), index=types, columns=types)
