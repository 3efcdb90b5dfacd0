"""Labels gathered into types, and types nested under others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from camus.labels.sources import LabelSource
from camus.labels.spelling import are_codes, includes, telling_words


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
    """One source's name for one of its types. `resemblance` is to the query cells that were given the type."""

    source: LabelSource
    text: str
    is_code: bool
    words: tuple[str, ...]
    group: Group = field(default_factory=Group)
    matched_by: str = ""
    resemblance: float = 0.0

    def may_include(self, other: "Label") -> bool:
        """Whether the other's words say that it is this type or a subtype."""
        return not (self.is_code or other.is_code) and includes(self.words, other.words)


def labels_of(sources: Sequence[LabelSource]) -> dict[str, list[Label]]:
    """Each source's labels, every one a type of its own."""
    labels = {}
    for source in sources:
        readings = zip(source.types, are_codes(source.types), telling_words(source.types), strict=True)
        labels[source.name] = [Label(source, *reading) for reading in readings]
        for label in labels[source.name]:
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
