"""A user's map or hierarchy of labels, in the format of the label_map.csv that every run writes."""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from camus.errors import InputError
from camus.read.tables import find_header, read_rows, unescape

HEADERS = {
    "source": {"source", "reference"},
    "label": {"label", "from", "child", "subtype"},
    "type": {"type", "celltype", "to"},
    "parent": {"parent"},
}


@dataclass(frozen=True)
class Rule:
    """`label`, in `source` or else in every source, is the type `type`, whose parent is `parent` or else none."""

    source: str
    label: str
    type: str
    parent: str


def read_label_map(path: Path) -> list[Rule]:
    rows = read_rows(path)
    for required in ({"label", "type"}, {"label", "parent"}, {"type", "parent"}):
        columns, start = find_header(rows, HEADERS, required)
        if columns:
            break
    else:
        raise InputError(f"{path} needs a header: label and type to rename labels, or label and parent to nest them.")
    rules: dict[tuple[str, str], Rule] = {}
    for row in rows[start:]:
        source, label, name, parent = (unescape(row[columns[role]]) if role in columns else "" for role in HEADERS)
        label, name = label or name, name or label
        rule = Rule(source, label, name, "" if parent == name else parent)
        if rule.label and rules.setdefault((source, rule.label), rule) != rule:
            raise InputError(f"{path} has two different rows for {rule.label!r}. Keep one.")
    if not rules:
        raise InputError(f"{path} has no rows under its header.")
    _check_hierarchy(list(rules.values()), path)
    return list(rules.values())


def _check_hierarchy(rules: list[Rule], path: Path) -> None:
    parents: dict[str, str] = {}
    for rule in rules:
        if rule.parent and parents.setdefault(rule.type, rule.parent) != rule.parent:
            raise InputError(f"{path} puts {rule.type!r} under two parents. Keep one.")
    try:
        TopologicalSorter({name: [parent] for name, parent in parents.items()}).prepare()
    except CycleError as error:
        raise InputError(f"{path} makes {error.args[1][0]!r} its own ancestor. Remove a parent.") from None
