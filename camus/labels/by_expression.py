"""Match and nest the labels that spelling left apart."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from camus.genes.orthologs import PairTable
from camus.labels.expression import type_similarity
from camus.labels.groups import Group, Label, merge
from camus.labels.spelling import are_related

SAME_TYPE = 0.35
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
        related = np.array([[not (a.is_code or b.is_code) and are_related(a.text, b.text) for b in theirs] for a in ours])
        same_convention = min(open_ours.mean(), open_theirs.mean()) <= 0.5
        shift = np.where(related, RELATED_WORDS_BONUS, -SAME_CONVENTION_PENALTY * same_convention)
        shift += RELATED_WORDS_BONUS * np.equal.outer([a.text for a in ours], [b.text for b in theirs])
        is_open = np.outer(open_ours, open_theirs)
        subtypes += _splits(ours, theirs, forth, shift, is_open) + _splits(theirs, ours, back, shift.T, is_open.T)
        alike = np.minimum(forth, back.T) + np.maximum(shift, 0)
        near_best = alike >= np.maximum.outer(alike.max(axis=1), alike.max(axis=0)) - NEAR_BEST
        found = is_open & near_best & (alike + np.minimum(shift, 0) >= SAME_TYPE)
        synonyms += [(alike[i, j], ours[i], theirs[j]) for i, j in np.argwhere(found)]
    _merge_synonyms(synonyms, subtypes)
    _nest(subtypes)


def _unmatched(ours: list[Label], theirs: list[Label]) -> np.ndarray:
    matched = {label.group for label in theirs}
    return np.array([label.group not in matched for label in ours], dtype=bool)


def _splits(
    fine: list[Label], coarse: list[Label], within: np.ndarray, shift: np.ndarray, is_open: np.ndarray
) -> list[Link]:
    """Links from subtypes to their parent, where two or more labels of one source share a best match in the other."""
    best, strength = (within + np.maximum(shift, 0)).argmax(axis=1), within + shift
    links = []
    for j, parent in enumerate(coarse):
        children = np.flatnonzero((best == j) & is_open[:, j] & (strength[:, j] >= SUBTYPE))
        # Cluster numbers in a user's column are no finer or coarser types, only another view of the same cells.
        numbered = any(label.is_code and not label.source.is_reference for label in (parent, *fine))
        if len(children) > 1 and not numbered:
            links += [(strength[i, j], fine[i], parent) for i in children]
    return links


def _merge_synonyms(synonyms: list[Link], subtypes: list[Link]) -> None:
    """Strongest first. A type never holds two labels of one source, nor a label and its own subtype."""
    nested: dict[Label, set[Label]] = defaultdict(set)
    for _, child, parent in subtypes:
        nested[child].add(parent)
        nested[parent].add(child)
    for strength, first, second in sorted(synonyms, key=lambda link: -link[0]):
        a, b = first.group, second.group
        if not (a.sources & b.sources or any(other.group is b for label in a.members for other in nested[label])):
            merge(a, b, "expression")
        if first.group is second.group:
            first.support += strength
            second.support += strength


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
