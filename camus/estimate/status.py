"""Why a cell's label may not hold: it is novel, ambiguous, low in counts, or a mixture of two types."""

import numpy as np

from camus.compute import Profiles, log_values, sample_per_group
from camus.contest import OK
from camus.data import Cells

NOVEL, AMBIGUOUS, LOW_COUNT, MIXED = "novel", "ambiguous", "low-count", "mixed"
AMBIGUOUS_BELOW = 0.5
# Low in counts: under this share of the median cell's genes or peaks, and under this many.
LOW_SHARE, LOW_FEATURES = 0.2, 150
MARKERS_PER_TYPE, MIN_CELLS = 15, 10
# Mixed: at least this far towards both types' marker levels, and this many spreads beyond the cells of its label.
MIXED_LEVEL, MIXED_SPREADS = 0.3, 2.2


def statuses(low: np.ndarray, mixed: np.ndarray, novel: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """The first that applies. Sparse and mixed cells look unlike any type too, but there is no new type behind them."""
    reasons = {LOW_COUNT: low, MIXED: mixed, NOVEL: novel, AMBIGUOUS: confidence < AMBIGUOUS_BELOW}
    return np.asarray(np.array([*reasons, OK], dtype=object)[np.select(list(reasons.values()), range(4), 4)])


def low_in_counts(cells: Cells) -> np.ndarray:
    detected = np.diff(cells.measured.x.indptr)
    return np.asarray(detected < min(LOW_SHARE * np.median(detected), LOW_FEATURES))


def mixed_cells(cells: Cells, labels: np.ndarray) -> np.ndarray:
    """Cells that show the markers of their own label and of another one, as the query's other cells define them."""
    types, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    large = np.flatnonzero((sizes >= MIN_CELLS) & (types >= 0))
    mixed = np.zeros(len(cells), bool)
    if len(large) < 2 or cells.kind == "scaled" or cells.chromatin:
        return mixed
    codes = np.where(np.isin(codes, large), np.searchsorted(large, codes), -1)
    levels = _marker_levels(cells, codes)
    rows = sample_per_group(codes + 1, 2000, np.random.default_rng(0))
    quantiles = [np.quantile(levels[rows[codes[rows] == code]], [0.5, 0.9], axis=0) for code in range(len(large))]
    usual, high = np.moveaxis(np.array(quantiles), 1, 0)  # labels by the types whose markers are measured
    for code in range(len(large)):
        members = np.flatnonzero(codes == code)
        foreign, full = levels[members] - usual[code], np.diag(usual) - usual[code]
        gained = foreign > np.maximum(MIXED_LEVEL * full, MIXED_SPREADS * (high[code] - usual[code]) + 0.1)
        kept = levels[members, code, None] - usual[:, code] > MIXED_LEVEL * (usual[code, code] - usual[:, code])
        mixed[members] = (gained & kept & (full > 0.3)).any(axis=1)
    return mixed


def _marker_levels(cells: Cells, codes: np.ndarray) -> np.ndarray:
    """Cells by types: the mean log expression of the genes that only that type raises."""
    profiles = Profiles.of(cells, codes)
    markers = profiles.exclusive_markers(max(min(MARKERS_PER_TYPE, cells.n_genes // (2 * len(profiles.means))), 1))
    genes, places = np.unique(markers, return_inverse=True)
    weights = np.zeros((len(genes), len(markers)), np.float32)
    weights[places.reshape(markers.shape), np.arange(len(markers))[:, None]] = 1 / markers.shape[1]
    return np.asarray(log_values(cells, genes) @ weights)
