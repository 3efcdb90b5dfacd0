"""One vocabulary from many: the user's map first, then spelling, then expression."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from camus.errors import InputError
from camus.genes.orthologs import PairTable
from camus.labels.by_expression import match_by_expression
from camus.labels.expression import type_similarity
from camus.labels.groups import Group, Label, labels_of, merge
from camus.labels.sources import LabelSource
from camus.labels.spelling import plain, spelling_keys
from camus.labels.user_map import Rule
from camus.labels.vocabulary import Vocabulary
from camus.read.dataset import Dataset


class Harmony:
    """The types of a run, and which labels of which sources they gather."""

    def __init__(self, labels: Mapping[str, list[Label]], tables: Sequence[PairTable], warnings: list[str]) -> None:
        self._labels, self._tables, self.warnings = labels, tables, warnings
        used = (group for own in labels.values() for label in own for group in (label.group, *label.group.ancestors()))
        self._codes = {group: code for code, group in enumerate(dict.fromkeys(used))}
        self.vocabulary = Vocabulary(
            _names(list(self._codes)),
            np.array([self._codes[group.parent] if group.parent else -1 for group in self._codes], dtype=np.int32),
            {name: np.array([self._codes[label.group] for label in own], np.int32) for name, own in labels.items()},
        )

    def name_after(self, query: Dataset, labels: np.ndarray) -> Vocabulary:
        """Where expression joined different names, take that of the reference type most like the labelled cells."""
        annotated = LabelSource.on_query("", query, labels, self.vocabulary.names)
        for name, own in self._labels.items():
            joined = any(member.matched_by == "expression" for label in own for member in label.group.members)
            if joined and own[0].source.is_reference:
                similarity = type_similarity(own[0].source, annotated, self._tables)[0]
                for label, row, code in zip(own, similarity, self.vocabulary.codes[name], strict=True):
                    label.resemblance = row[self.vocabulary.lineage[:, code]].max()
        self.vocabulary = replace(self.vocabulary, names=_names(list(self._codes)))
        return self.vocabulary

    def marker_types(self) -> dict[str, int]:
        """The code of each type of the user's marker table that was matched."""
        return {label.text: self._codes[label.group] for label in self._labels.get(LabelSource.MARKERS, [])}

    def table(self) -> pd.DataFrame:
        """The matching, as label_map.csv holds it."""
        names = dict(zip([None, *self._codes], ["", *self.vocabulary.names], strict=True))
        labels = (label for own in self._labels.values() for label in own)
        rows = [(label.source.name, label.text, label.group, label.matched_by) for label in labels]
        rows += [("", names[group], group, "user") for group in self._codes if not group.members]
        return pd.DataFrame(
            [(source, text, names[group], names[group.parent], how) for source, text, group, how in rows],
            columns=["source", "label", "type", "parent", "matched_by"],
        )


def harmonise(
    sources: Sequence[LabelSource], rules: Sequence[Rule], tables: Sequence[PairTable], *, automatic: bool
) -> Harmony:
    """Without `automatic`, only the user's rules and identical names join labels."""
    by_source = labels_of(sources)
    labels = [label for own in by_source.values() for label in own]
    fixed, warnings = _apply_rules(labels, rules)
    if automatic:
        named = [label for label in labels if not (label.is_code and label.source.is_reference)]
        _match_by_key(named, fixed, lambda text: [plain(text)], within_source=True)
        _match_by_key(named, fixed, spelling_keys, within_source=False)
        _match_codes(labels)
        markers = by_source.get(LabelSource.MARKERS, [])
        match_by_expression({name: own for name, own in by_source.items() if own and own is not markers}, tables)
    else:
        _match_by_key(labels, fixed, lambda text: [text], within_source=True)
    if LabelSource.MARKERS in by_source:
        by_source[LabelSource.MARKERS] = _matched_markers(by_source[LabelSource.MARKERS], labels, warnings)
    return Harmony(by_source, tables, warnings)


def _apply_rules(labels: list[Label], rules: Sequence[Rule]) -> tuple[dict[str, Group], list[str]]:
    names = dict.fromkeys(name for rule in rules for name in (rule.type, rule.parent) if name)
    fixed = {name: Group(fixed_name=name) for name in names}
    for rule in rules:
        if rule.parent:
            fixed[rule.type].parent = fixed[rule.parent]
    exact = {(rule.source, rule.label): rule for rule in rules}
    loose = {(plain(rule.source), plain(rule.label)): rule for rule in rules}
    used = set()
    for label in labels:
        for source in (label.source.name, ""):
            if found := exact.get((source, label.text)) or loose.get((plain(source), plain(label.text))):
                merge(fixed[found.type], label.group, "user")
                used.add(found)
                break
    idle = [rule.label for rule in rules if rule not in used and rule.label not in {r.parent for r in rules}]
    warning = f"{len(idle)} row(s) of the label map fit no label of this run: {', '.join(idle[:5])}."
    return fixed, [warning] if idle else []


def _match_by_key(
    labels: list[Label], fixed: Mapping[str, Group], keys: Callable[[str], Iterable[str]], *, within_source: bool
) -> None:
    """Join labels that share a key with each other, or with a name that the user gave."""
    named = {key: group for name, group in fixed.items() for key in keys(name)}
    first: dict[str, Label] = {}
    for label in sorted(labels, key=lambda label: label.group.fixed_name is None):
        for key in sorted(keys(label.text)):
            other = named.get(key) or first.setdefault(key, label).group
            if within_source or not other.sources & label.group.sources:
                merge(other, label.group, "spelling")


def _match_codes(labels: list[Label]) -> None:
    """A column or marker list that uses a reference's codes means the types of the first reference that has them."""
    owners = {label.text: label for label in reversed(labels) if label.is_code and label.source.is_reference}
    for label in labels:
        if not label.source.is_reference and label.text in owners:
            merge(owners[label.text].group, label.group, "spelling")


def _matched_markers(markers: list[Label], labels: list[Label], warnings: list[str]) -> list[Label]:
    """Marker lists have no profiles, so one that spelling left alone joins the only type whose words fit it."""
    others = [label for label in labels if label.source.name != LabelSource.MARKERS]
    known = {group for label in others for group in (label.group, *label.group.ancestors())}
    for marker in (marker for marker in markers if marker.group not in known):
        related = {label.group for label in others if label.may_include(marker) or marker.may_include(label)}
        if len(related) == 1:
            merge(related.pop(), marker.group, "spelling")
    matched = [marker for marker in markers if marker.group in known]
    lost = ", ".join([marker.text for marker in markers if marker not in matched][:10])
    if not matched:
        cure = "Put a type and its genes in each row, under the names of the references, or pass --label-map."
        raise InputError(f"No reference or column has a type of the marker table ({lost}). {cure}")
    if lost:
        warnings.append(f"No reference or column has these types of the marker table, so they are unused: {lost}.")
    return matched


def _names(groups: list[Group]) -> list[str]:
    """A real name before a code, a reference's before a column's, then the most fitting and the commonest."""
    names: dict[Group, str] = {group: group.fixed_name for group in groups if group.fixed_name}
    for group in (group for group in groups if not group.fixed_name):
        uses = Counter(label.text for label in group.members if not label.is_code)
        ranks = {m: (not m.is_code, m.source.is_reference, m.resemblance + 0.05 * uses[m.text]) for m in group.members}
        # The same code in two references may stand for two types, which then need different names.
        preferred = max(ranks, key=ranks.__getitem__)
        taken = preferred.text in names.values()
        names[group] = f"{preferred.text} ({preferred.source.name})" if taken else preferred.text
    return [names[group] for group in groups]
