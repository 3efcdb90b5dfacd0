"""Whether cells really look like the types they were given. Voters agree on wrong labels when no reference has the
right one, so this is what keeps such labels from being confident."""

import numpy as np

from camus.compute import group_means, log_normalised
from camus.contest import Contest, Reference
from camus.data import ABSTAIN
from camus_plugins.blocks.matching import type_profiles
from camus_plugins.evidence.voters import expression_match
from camus_plugins.evidence.witnesses import witnesses

MARKERS_PER_TYPE = 20
# A cell's correlation falls with its depth, so it is judged as a share of that of the query's best cells.
MATCH_RANGE = 0.3, 0.7
# From what unrelated tissues reach to what the right type does, even across species.
RECALL_RANGE = 0.2, 0.5


def fit_of(contest: Contest, labels: np.ndarray) -> np.ndarray:
    """Per cell, from 0 to 1: the lower of its profile match and its type's marker recall. 1 where nothing is known."""
    match = expression_match(contest, labels, None)
    match /= max(np.quantile(np.nan_to_num(match), 0.9), 0.1)
    recall = np.fmax.reduce([_marker_recall(contest, reference, labels) for reference in contest.references])
    fit = np.minimum(np.interp(match, MATCH_RANGE, (0.01, 1)), np.interp(recall, RECALL_RANGE, (0.01, 1)))
    return np.asarray(np.nan_to_num(fit, nan=1), dtype=np.float32)


def _marker_recall(contest: Contest, reference: Reference, labels: np.ndarray) -> np.ndarray:
    """How much of what a type's markers gain over the other types is seen in the query cells given that type."""
    task, witness, tops = reference.task(), witnesses(contest)[reference.name], contest.vocabulary.at_top
    same = tops(labels)[:, None] == tops(reference.types)
    given = np.where(same.any(axis=1), np.where(same, witness.match, -np.inf).argmax(axis=1), ABSTAIN)
    profiles = type_profiles(task)
    markers = profiles.top_markers(min(MARKERS_PER_TYPE, max(task.query.n_genes // task.n_types, 3)))
    others = (profiles.means.sum(axis=0) - profiles.means) / (task.n_types - 1)
    seen, expected = (
        np.maximum(np.take_along_axis(means - others, markers, axis=1), 0)
        for means in (group_means(log_normalised(task.query), given, task.n_types), profiles.means)
    )
    recall = np.minimum(seen, expected).sum(axis=1) / np.maximum(expected.sum(axis=1), 1e-9)
    return np.asarray(np.append(recall, np.nan)[given])
