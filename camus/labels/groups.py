"""Labels gathered into types, and types nested under others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from camus.labels.sources import LabelSource
from camus.labels.spelling import are_codes


@dataclass(eq=False)
class Group:
    """One type. `fixed_name` is set when the user named it, which no automatic step may undo."""

    members: list["Label"] = field(default_factory=list)
    parent: "Group | None" = None
    fixed_name: str | None = None

    @property
    def sources(self) -> set[str]:
        return {label.source.name for label in self.members}

    def ancestors(self) -> Iterator["Group"]:
        if self.parent is not None:
            yield self.parent
            yield from self.parent.ancestors()


@dataclass(eq=False)
class Label:
    """One source's name for one of its types. `support` sums its similarity to the labels that it was matched with."""

    source: LabelSource
    text: str
    is_code: bool
    group: Group = field(default_factory=Group)
    matched_by: str = ""
    support: float = 0.0


def labels_of(sources: Sequence[LabelSource]) -> dict[str, list[Label]]:
    """Each source's labels, every one a type of its own."""
    labels = {
        source.name: [Label(source, text, coded) for text, coded in zip(source.types, are_codes(source.types), strict=True)]
        for source in sources
    }
    for own in labels.values():
        for label in own:
            label.group.members.append(label)
    return labels


def merge(first: Group, second: Group, reason: str) -> None:
    """Make two types one, unless the user named both. A group that the user named stays the one that lives on."""
    if first is second or (first.fixed_name and second.fixed_name):
        return
    kept, gone = (second, first) if second.fixed_name else (first, second)
    kept.members += gone.members
    for label in kept.members:
        label.group, label.matched_by = kept, label.matched_by or reason
    gone.members = []
