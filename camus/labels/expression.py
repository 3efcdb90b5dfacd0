"""How alike the types of two sources are."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from camus.compute import Profiles, adapted_correlation, one_hot, unit_rows
from camus.genes.features import shared_features
from camus.genes.matching import match_genes
from camus.genes.orthologs import PairTable
from camus.labels.sources import LabelSource

MIN_SHARED_GENES = 15
MARKERS_PER_PAIR = 20


def type_similarity(first: LabelSource, second: LabelSource, tables: Sequence[PairTable]) -> tuple[np.ndarray, ...]:
    """How far each of first's types lies within each of second's, up to 1; and the reverse."""
    if first.on_cells is not None and second.on_cells is not None:
        shared = one_hot(first.on_cells, len(first.types)).T @ one_hot(second.on_cells, len(second.types))
        return _containment(shared.toarray()), _containment(shared.toarray().T)
    correlation = _profile_correlation(first, second, tables)
    return correlation, correlation.T


def _containment(shared: np.ndarray) -> np.ndarray:
    """The share of a row's cells that are in each column, beyond chance. Squared, it is as strict as a correlation."""
    chance = shared.sum(axis=0) / max(shared.sum(), 1)
    shares = shared / (shared.sum(axis=1, keepdims=True) + 1)
    return np.asarray(np.maximum((shares - chance) / np.maximum(1 - chance, 1e-9), 0) ** 2)


def _profile_correlation(first: LabelSource, second: LabelSource, tables: Sequence[PairTable]) -> np.ndarray:
    similarity = np.zeros((len(first.types), len(second.types)), dtype=np.float32)
    if not (first.profiles and first.genes and second.profiles and second.genes):
        return similarity
    features = shared_features([match_genes(first.genes, second.genes, tables)])
    sides = (first.profiles(), features.references[0]), (second.profiles(), features.query)
    present = [np.flatnonzero(profiles.sizes) for profiles, _ in sides]
    if len(features) < MIN_SHARED_GENES or min(map(len, present)) < 2:
        return similarity
    ours, theirs = (_merged(profiles, one_hot(codes, len(features))) for profiles, codes in sides)
    genes = np.union1d(ours.pairwise_markers(MARKERS_PER_PAIR), theirs.pairwise_markers(MARKERS_PER_PAIR))
    # A marker of one side counts as far as it also varies between the other side's types.
    weights = np.prod([np.sqrt(side.means.std(axis=0) + 0.05) / side.noise**0.5 for side in (ours, theirs)], axis=0)
    weights = np.sqrt(weights[genes])
    forth = adapted_correlation(csr_array(ours.means[:, genes]), theirs.means[:, genes], weights)
    back = adapted_correlation(csr_array(theirs.means[:, genes]), ours.means[:, genes], weights)
    # Two types also correlate by lacking the same genes, so they must be seen to raise the same ones.
    raised = [unit_rows((means - means.min(axis=0))[:, genes] * weights) for means in (ours.means, theirs.means)]
    similarity[np.ix_(*present)] = np.minimum((forth + back.T) / 2, 1.5 * raised[0] @ raised[1].T)
    return similarity


def _merged(profiles: Profiles, membership: csr_array) -> Profiles:
    """The types that have cells, on shared features, each scaled to the same total."""
    present = profiles.sizes > 0
    linear = np.expm1(profiles.means[present]) @ membership
    means = np.log1p(linear * 5000 / np.maximum(linear.sum(axis=1, keepdims=True), 1e-9))
    return Profiles(means, np.sqrt(profiles.sd**2 @ membership), profiles.sizes[present])
