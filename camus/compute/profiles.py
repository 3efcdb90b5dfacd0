"""The expression profile of each type, and the genes that tell types apart."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from camus.compute.expression import group_means, log_normalised, sample_per_group, top_columns, with_values
from camus.data import Cells

CELLS_PER_TYPE = 500
# Added to each gene's deviation, so that a gene seen in a few cells does not look like a perfect marker.
NOISE_FLOOR = 0.3


@dataclass(frozen=True, eq=False)
class Profiles:
    """Types by genes means of log values, each gene's deviation within types, and the cells behind each mean."""

    means: np.ndarray
    sd: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, cells: Cells, labels: np.ndarray) -> Self:
        """Cells labelled -1 are left out; large types are sampled."""
        rows = sample_per_group(labels + 1, CELLS_PER_TYPE, np.random.default_rng(0))
        rows = rows[labels[rows] >= 0]
        x, labels = log_normalised(cells.take(rows)), labels[rows]
        sizes = np.bincount(labels)
        means, squares = (group_means(values, labels, len(sizes)) for values in (x, with_values(x, x.data**2)))
        weights = np.minimum(sizes, 20) / np.minimum(sizes, 20).sum()
        return cls(means, np.sqrt(weights @ np.maximum(squares - means**2, 0)).astype(np.float32), sizes)

    @property
    def noise(self) -> np.ndarray:
        return self.sd + NOISE_FLOOR

    def top_markers(self, n: int) -> np.ndarray:
        """Types by n: the genes highest in each type against the mean of the others."""
        return top_columns((self.means - self.means.mean(axis=0)) / self.noise, n)

    @property
    def rivals(self) -> np.ndarray:
        """Types by genes: the highest mean among the other types."""
        second, first = np.sort(self.means, axis=0)[-2:]
        return np.asarray(np.where(self.means >= first, second, first))

    def exclusive_markers(self, n: int) -> np.ndarray:
        """Types by n: the genes highest in each type against every other."""
        return top_columns((self.means - self.rivals) / self.noise, n)

    def pairwise_markers(self, n: int, max_rivals: int = 15) -> np.ndarray:
        """The union of the n genes that best raise each type over each of its closest rivals."""
        scaled = self.means / self.noise
        if scaled.shape[1] <= n:
            return np.arange(scaled.shape[1])
        products = scaled @ scaled.T
        rivals = top_columns(2 * products - np.diag(products), max_rivals + 1)[:, 1:]
        raised = (np.argpartition(scaled[others] - own, n)[:, :n] for own, others in zip(scaled, rivals, strict=True))
        return np.unique(np.concatenate(list(raised)))
