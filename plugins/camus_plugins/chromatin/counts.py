"""A data set's counts as the model reads them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

from camus.compute import in_blocks, row_sums, softmax, with_values
from camus.data import Cells
from camus_plugins.chromatin.effects import fitted_margins

# Counts of one cell are not independent evidence: however many it has, they weigh no more than this many.
EFFECTIVE_COUNTS = 500
FITTED_VALUES, FITTED_CELLS = 20_000_000, 5_000
PRIOR_CELLS = 3
PSEUDOCOUNT = 0.3


@dataclass(frozen=True, eq=False)
class Counts:
    """Square roots of counts: a second read in a peak is worth less than the first, but not nothing."""

    x: csr_array

    @classmethod
    def of(cls, cells: Cells) -> Self:
        return cls(with_values(cells.x, np.sqrt(cells.x.data)))

    @cached_property
    def depths(self) -> np.ndarray:
        return row_sums(self.x)

    @cached_property
    def by_peak(self) -> np.ndarray:
        return np.asarray(self.x.T @ np.ones(self.x.shape[0], np.float32))

    def likelihood(self, effects: np.ndarray, openness: np.ndarray) -> np.ndarray:
        """Cells by types, as logarithms, up to a constant per cell."""
        return self._normalised(self.x @ np.log(effects), effects, openness)

    def _normalised(self, summed: np.ndarray, effects: np.ndarray, openness: np.ndarray) -> np.ndarray:
        return np.asarray(summed - self.depths[:, None] * np.log(openness @ effects / openness.sum()))

    def openness(self, effects: np.ndarray, belief: np.ndarray) -> np.ndarray:
        return fitted_margins(effects, self.by_peak + PSEUDOCOUNT, self.depths @ belief)[0]

    def mixture(self, effects: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """The peaks' openness and the types' shares that explain these cells best, and how well.

        That is the log likelihood per count, less that of one profile for all cells.
        """
        shares = np.full(effects.shape[1], 1 / effects.shape[1], np.float32)
        belief, summed = np.tile(shares, (len(self.depths), 1)), self.x @ np.log(effects)
        for _ in range(30):
            openness = self.openness(effects, belief)
            raw = self._normalised(summed, effects, openness)
            belief = softmax(raw + np.log(shares))
            shares = shares_of(belief)
        common = self.by_peak + PSEUDOCOUNT
        moved = self.by_peak @ np.log(openness / openness.sum() / (common / common.sum()), dtype=np.float64)
        mixed = logsumexp(raw + np.log(shares), axis=1).sum(dtype=np.float64)
        return openness, shares, float((mixed + moved) / max(self.depths.sum(), 1))


def fitted_rows(cells: Cells) -> np.ndarray:
    """The cells that a model is fitted on, in random order: all, unless there are very many counts."""
    n_cells = max(FITTED_CELLS, FITTED_VALUES * len(cells) // max(cells.x.nnz, 1))
    return np.random.default_rng(0).permutation(len(cells))[:n_cells]


def likelihood_of_all(cells: Cells, effects: np.ndarray, openness: np.ndarray) -> np.ndarray:
    return in_blocks(cells, lambda block: Counts.of(block).likelihood(effects, openness))


def tempered(scores: np.ndarray, cells: Cells) -> np.ndarray:
    """Log scores as probabilities that do not claim more than the counts can show. Their order stays."""
    return softmax(scores / (1 + np.diff(cells.x.indptr)[:, None] / np.float32(EFFECTIVE_COUNTS)))


def shares_of(belief: np.ndarray) -> np.ndarray:
    return np.asarray((belief.sum(axis=0) + PRIOR_CELLS) / (len(belief) + PRIOR_CELLS * belief.shape[1]))
