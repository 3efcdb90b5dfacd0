"""How much each type opens each peak: suggested by expression, then corrected by counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from camus.compute import group_means, row_sums, scale_rows
from camus.data import Task, step

# Chromatin follows one of these powers of expression; the most open peaks, promoters, follow it less.
COUPLINGS, PROMOTER_DISCOUNT = (0.4, 0.2, 0.1, 0.05), 0.4
COUPLING_VARIANCE = 0.1
PRIOR_COUNTS = 4


@step
def fold_changes(task: Task) -> np.ndarray:
    """Genes by types: log expression over the mean type's. The floor quiets weak genes and types with few counts."""
    means = group_means(scale_rows(task.reference.x), task.labels, task.n_types)
    weights = np.sqrt(np.bincount(task.labels))
    mean = weights @ means / weights.sum()
    counts = np.bincount(task.labels, row_sums(task.reference.x))[:, None]
    floor = 0.4 * mean + 0.03 / task.reference.n_genes + 1 / np.maximum(counts, 1)
    return np.ascontiguousarray(np.log((means + floor) / (mean + floor)).T, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Prior:
    """`changes` is peaks by types: what the linked genes do. `kinship` is types by types, 1 on the diagonal."""

    changes: np.ndarray
    kinship: np.ndarray
    coupling: float = COUPLINGS[0]

    @classmethod
    def of(cls, task: Task, links: csr_array | None, openness: np.ndarray) -> Self:
        genes = fold_changes(task.bridge or task)
        products = genes.T @ genes
        distances = np.maximum(np.diag(products) + np.diag(products)[:, None] - 2 * products, 0)
        typical = np.median(distances[np.triu_indices(task.n_types, 1)]) + 1e-9
        kinship = np.exp(-3 * distances / typical).astype(np.float32)
        if links is None:
            return cls(np.zeros((len(openness), task.n_types), np.float32), kinship)
        order, rank = np.argsort(openness, kind="stable"), np.zeros(len(openness), np.float32)
        rank[order] = np.cumsum(openness[order]) / max(openness.sum(), 1e-9)
        changes = scale_rows(links, sums=np.sqrt(row_sums(links))) @ fold_changes(task)
        return cls(changes * (1 + PROMOTER_DISCOUNT * (1 - 2 * rank))[:, None], kinship)

    def effects(self, tallies: Sequence[np.ndarray] = ()) -> np.ndarray:
        """Peaks by types. `tallies` are the peaks by types counts of data sets, each with an openness of its own.

        Counts first correct how closely each peak follows its genes, then kindred types together, then each type.
        """
        effects = np.exp(self.coupling * self.changes)
        if not tallies:
            return np.asarray(effects)
        # Where chromatin follows expression weakly, there is much background, and all its effects are as much smaller.
        caution = (COUPLINGS[0] / self.coupling) ** 2
        prior_counts, seen = caution * PRIOR_COUNTS, np.sum(tallies, axis=0)
        expected = _expected(effects, tallies)
        centred = self.changes - (_row_dots(expected, self.changes) / expected.sum(axis=1))[:, None]
        slopes = _row_dots(seen - expected, centred) / (_row_dots(expected, centred**2) + caution / COUPLING_VARIANCE)
        effects *= np.exp(np.clip(slopes, -1, 1)[:, None] * centred)
        effects *= (seen @ self.kinship + prior_counts) / (_expected(effects, tallies) @ self.kinship + prior_counts)
        return np.asarray(effects * (seen + prior_counts) / (_expected(effects, tallies) + prior_counts))


def fitted_margins(effects: np.ndarray, by_peak: np.ndarray, by_type: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The openness of each peak and the scale of each type with which the effects add up to these totals."""
    by_peak, by_type = by_peak.astype(np.float32) + 1e-6, by_type.astype(np.float32) + 1e-3
    scale = by_type
    for _ in range(3):
        openness = by_peak / (effects @ scale)
        scale = by_type / (openness @ effects)
    return openness, scale


def _expected(effects: np.ndarray, tallies: Sequence[np.ndarray]) -> np.ndarray:
    expected = np.full_like(effects, 1e-9)
    for tally in tallies:
        margins = tally @ np.ones(tally.shape[1], np.float32), np.ones(len(tally), np.float32) @ tally
        openness, scale = fitted_margins(effects, *margins)
        expected += effects * scale * openness[:, None]
    return expected


def _row_dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,ij->i", first, second))
