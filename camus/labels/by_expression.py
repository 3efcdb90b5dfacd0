"""Match and nest the labels that spelling left apart."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from camus.genes.orthologs import PairTable
from camus.labels.expression import type_similarity
from camus.labels.groups import Group, Label, merge

SAME_TYPE = 0.45
SUBTYPE = 0.45
# Sources that spell most types alike follow one convention, so a different name probably means a different type.
SAME_CONVENTION_PENALTY = 0.3
RELATED_WORDS_BONUS = 0.2
NEAR_BEST = 0.15

Link = tuple[float, Label, Label]


def match_by_expression(labels: Mapping[str, list[Label]], tables: Sequence[PairTable]) -> None:
    synonyms: list[Link] = []
    subtypes: list[Link] = []
    for ours, theirs in combinations(labels.values(), 2):
        open_ours, open_theirs = _unmatched(ours, theirs), _unmatched(theirs, ours)
        if not (open_ours.any() and open_theirs.any()):
            continue
        forth, back = type_similarity(ours[0].source, theirs[0].source, tables)
        wider = np.array([[a.may_include(b) for b in theirs] for a in ours])
        narrower = np.array([[b.may_include(a) for b in theirs] for a in ours])
        related = wider | narrower | np.equal.outer([a.text for a in ours], [b.text for b in theirs])
        same_convention = min(open_ours.mean(), open_theirs.mean()) <= 0.5
        shift = np.where(related, RELATED_WORDS_BONUS, -SAME_CONVENTION_PENALTY * same_convention)
        is_open, finer, coarser = np.outer(open_ours, open_theirs), narrower & ~wider, wider & ~narrower
        subtypes += _splits(ours, theirs, forth, shift, is_open & ~coarser, finer)
        subtypes += _splits(theirs, ours, back, shift.T, (is_open & ~finer).T, coarser.T)
        alike = np.minimum(forth, back.T) + np.maximum(shift, 0)
        near_best = alike >= np.maximum.outer(alike.max(axis=1), alike.max(axis=0)) - NEAR_BEST
        found = is_open & (near_best | wider & narrower) & (alike + np.minimum(shift, 0) >= SAME_TYPE)
        synonyms += [(alike[i, j] + (wider & narrower)[i, j], ours[i], theirs[j]) for i, j in np.argwhere(found)]
    _merge_synonyms(synonyms, subtypes)
    _nest(subtypes)


def _unmatched(ours: list[Label], theirs: list[Label]) -> np.ndarray:
    matched = {label.group for label in theirs}
    return np.array([label.group not in matched for label in ours], dtype=bool)


def _splits(
    fine: list[Label],
    coarse: list[Label],
    within: np.ndarray,
    shift: np.ndarray,
    allowed: np.ndarray,
    named: np.ndarray,
) -> list[Link]:
    """Links to a parent: from labels `named` as its subtypes, and from two or more whose best match it is."""
    strength = within + shift
    certain = allowed & named & (strength >= SAME_TYPE)
    best = (within + np.maximum(shift, 0) + certain).argmax(axis=1)
    links = []
    for j, parent in enumerate(coarse):
        children = np.flatnonzero((best == j) & (certain[:, j] | allowed[:, j] & (strength[:, j] >= SUBTYPE)))
        # Cluster numbers in a user's column are no finer or coarser types, only another view of the same cells.
        numbered = any(label.is_code and not label.source.is_reference for label in (parent, *fine))
        if (len(children) > 1 or certain[children, j].any()) and not numbered:
            links += [(strength[i, j], fine[i], parent) for i in children]
    return links


def _merge_synonyms(synonyms: list[Link], subtypes: list[Link]) -> None:
    """Strongest first. A type holds one label of a source, and none of a source that has its parent or subtypes."""
    nested: dict[Label, set[str]] = defaultdict(set)
    for _, child, parent in subtypes:
        nested[child].add(parent.source.name)
        nested[parent].add(child.source.name)
    for _, first, second in sorted(synonyms, key=lambda link: -link[0]):
        barred = first.group.sources.union(*(nested[label] for label in first.group.members))
        if not barred & second.group.sources:
            merge(first.group, second.group, "expression")


def _nest(subtypes: list[Link]) -> None:
    """Each type goes under its deepest, then its most similar, possible parent."""
    options: dict[Group, dict[Group, float]] = defaultdict(lambda: defaultdict(float))
    for strength, child, parent in subtypes:
        if not (child.group.fixed_name or child.group.sources & parent.group.sources):
            options[child.group][parent.group] += strength
    for child_group, parents in options.items():
        depth = {parent: len(parents.keys() & options.get(parent, {}).keys()) for parent in parents}
        for choice in sorted(parents, key=lambda parent: (-depth[parent], -parents[parent])):
            if child_group not in choice.ancestors():
                child_group.parent = choice
                break
