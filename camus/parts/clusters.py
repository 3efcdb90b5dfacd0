"""One numbering of preclusters for all parts."""

import numpy as np
import pandas as pd

from camus.compute import group_means, log_normalised, sample_per_group, top_columns, unit_rows
from camus.contest import Contest
from camus.estimate.observe import GROUP_RESOLUTION

CELLS_PER_GROUP = 100
TELLING_FEATURES = 2000


class SharedClusters:
    """The first part's preclusters. A small cluster of another part joins the one that has its closest profile."""

    def __init__(self, first: Contest) -> None:
        groups, profiles = _group_profiles(first)
        self.features = top_columns(profiles.var(axis=0), TELLING_FEATURES)
        self.centre = profiles[:, self.features].mean(axis=0)
        self.directions = unit_rows(profiles[:, self.features] - self.centre)
        self.clusters = first.clusters[np.unique(groups, return_index=True)[1]]

    def of(self, part: Contest) -> np.ndarray:
        groups, profiles = _group_profiles(part)
        closest = np.argmax((profiles[:, self.features] - self.centre) @ self.directions.T, axis=1)
        return np.asarray(self.clusters[closest][groups])


def _group_profiles(contest: Contest) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's small cluster, and the mean of each of those."""
    groups = pd.factorize(contest.cluster(GROUP_RESOLUTION) * (contest.clusters.max() + 1) + contest.clusters)[0]
    rows = sample_per_group(groups, CELLS_PER_GROUP, np.random.default_rng(0))
    cells = (contest.query if contest.query.n_genes else contest.query.measured).take(rows)
    x = cells.x if cells.kind == "scaled" else log_normalised(cells)
    return groups, group_means(x, groups[rows], groups.max() + 1)
