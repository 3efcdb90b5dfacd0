"""Whether cells really look like the types they were given. Voters agree on wrong labels when no reference has the
right one, so these signals are what tell a novel type from a known one.

One cell shows too few genes, so markers are judged on groups: the cells of one fine cluster and one label.
"""

import numpy as np

from camus.compute import Profiles, group_means, log_normalised, sample_per_group
from camus.contest import Contest, recode
from camus_plugins.blocks.matching import type_profiles
from camus_plugins.evidence.witnesses import witnesses

MARKERS_PER_TYPE = 20
CELLS_PER_GROUP = 100
SMALL_GROUP = 3
WIDE_MARGIN = 0.7
REFERENCE_TEMPERATURE = 0.1


def likeness(contest: Contest, labels: np.ndarray, groups: np.ndarray) -> dict[str, np.ndarray]:
    """Signals per cell. Each reference that knows a cell's label has a say, by how well it matches the cell's group."""
    sizes, tops = np.bincount(groups), contest.vocabulary.tops
    group_labels = np.zeros(len(sizes), np.int32)
    group_labels[groups] = recode(labels, tops)
    rows = sample_per_group(groups, CELLS_PER_GROUP, np.random.default_rng(0))
    known = np.isin(group_labels, np.concatenate([tops[reference.types] for reference in contest.references]))
    sums: dict[str, np.ndarray] = {}
    total, best = np.zeros(len(sizes)), np.full(len(labels), -1, np.float32)
    for reference in contest.references:
        match, task = witnesses(contest)[reference.name].match, reference.task()
        means, namesakes = group_means(match, groups, len(sizes)), group_labels[:, None] == tops[reference.types]
        knows = namesakes.any(axis=1)
        # A reference that lacks the label judges the group as its own best type.
        namesakes[~knows, means[~knows].argmax(axis=1)] = True
        given = np.where(namesakes, means, -np.inf).argmax(axis=1)
        (own, margin), (group_own, group_margin) = _match(match, namesakes[groups]), _match(means, namesakes)
        by_group = {"group_margin": group_margin, "group_match": group_own}
        if task.query.n_genes:
            expression = group_means(log_normalised(task.query.take(rows)), groups[rows], len(sizes))
            by_group |= _marker_signals(expression, type_profiles(task), given, group_labels, sizes, group_own)
        weight = np.exp(group_own / REFERENCE_TEMPERATURE) * (knows + 1e-6)
        for name, values in ({name: values[groups] for name, values in by_group.items()} | {"margin": margin}).items():
            sums[name] = sums.get(name, 0) + weight[groups] * values
        total, best = total + weight, np.maximum(best, np.where((knows | ~known)[groups], own, -1))
    return {name: values / total[groups] for name, values in sums.items()} | {"match": best, "known": known[groups]}


def _match(match: np.ndarray, namesakes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The match with the given type, and its lead over the best other type."""
    own = np.where(namesakes, match, -1).max(axis=1)
    return own, np.clip(own - np.where(namesakes, -1, match).max(axis=1), -WIDE_MARGIN, WIDE_MARGIN)


def _marker_signals(
    seen: np.ndarray, profiles: Profiles, given: np.ndarray, labels: np.ndarray, sizes: np.ndarray, match: np.ndarray
) -> dict[str, np.ndarray]:
    """Per group of `seen`, which is groups by genes. All but the last are shares.

    recall: of its type's markers, what it shows. exclusive_recall: the same, of markers that no other type has.
    precision: of its own markers, what the type shows. impostor: how far it stands apart from the best group of its
    label while lacking that group's markers. Stimulated and cycling cells only add genes, so they score low.
    """
    means, n_types = profiles.means, len(profiles.means)
    n_markers = min(MARKERS_PER_TYPE, max(means.shape[1] // n_types, 3))
    rest = ((means.sum(axis=0) - means) / (n_types - 1))[given]
    rival = profiles.rivals
    markers = profiles.top_markers(n_markers)[given]
    exclusive = profiles.exclusive_markers(max(n_markers // 2, 3))[given]

    others = (labels[:, None] != labels) * np.sqrt(sizes, dtype=np.float32)
    weights = others.sum(axis=1, keepdims=True)
    gain = seen - np.where(weights > 0, others @ seen / np.maximum(weights, 1), rest)
    merit = match + 0.01 * np.log(sizes) - 0.1 * (sizes < SMALL_GROUP)
    leader = np.where(labels[:, None] == labels, merit, -np.inf).argmax(axis=1)
    sampled = np.minimum(sizes, CELLS_PER_GROUP)
    beyond = np.take_along_axis(seen - seen[leader], _top(seen - seen[leader], 5), axis=1).mean(axis=1)
    apart = np.clip(beyond - 3 * np.sqrt(1 / sampled + 1 / sampled[leader]), 0, 2)
    return {
        "recall": _share(seen - rest, means[given] - rest, markers),
        "exclusive_recall": _share(seen - rival[given], (means - rival)[given], exclusive),
        "precision": _share(means[given] - rest, gain, _top(gain, n_markers)),
        "impostor": apart * (1 - _share(gain, gain[leader], exclusive)),
    }


def _top(values: np.ndarray, n: int) -> np.ndarray:
    n = min(n, values.shape[1])
    return np.argpartition(values, -n, axis=1)[:, -n:]


def _share(shown: np.ndarray, expected: np.ndarray, genes: np.ndarray) -> np.ndarray:
    shown, expected = (np.maximum(np.take_along_axis(values, genes, axis=1), 0) for values in (shown, expected))
    return np.asarray(np.minimum(shown, expected).sum(axis=1) / np.maximum(expected.sum(axis=1), 1e-9))
