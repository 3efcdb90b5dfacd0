"""The benchmark's measures of how undecided a method is about a cell."""

import numpy as np
from scipy.special import entr


def uncertainty(probabilities: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's entropy (0 to 1; NaN with one type) and enrichment, relative to the reference's `shares` of types.

    A cell without any probability counts as undecided.
    """
    enriched = probabilities / shares + 1e-30
    enriched /= enriched.sum(axis=1, keepdims=True)
    return entr(enriched).sum(axis=1) / (np.log(len(shares)) or np.nan), enriched.max(axis=1)
