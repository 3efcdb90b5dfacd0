"""Find plugins through their entry points. One that fails is listed with the reason and stops nothing else."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Any, TypeVar

import pluggy

from camus.errors import InputError, describe
from camus.plugin import hookspecs
from camus.plugin.specs import Annotator, Component, Language, Modality, Preclusterer, Scorer, Strategy

GROUP = "camus"
DISTRIBUTION = "camus-sc"
KINDS: dict[str, Any] = {
    "annotators": Annotator,
    "preclusterers": Preclusterer,
    "modalities": Modality,
    "strategies": Strategy,
    "scorers": Scorer,
    "languages": Language,
}

Found = TypeVar("Found")


@dataclass
class Registry:
    annotators: dict[str, Annotator] = field(default_factory=dict)
    preclusterers: dict[str, Preclusterer] = field(default_factory=dict)
    modalities: dict[str, Modality] = field(default_factory=dict)
    strategies: dict[str, Strategy] = field(default_factory=dict)
    scorers: dict[str, Scorer] = field(default_factory=dict)
    languages: dict[str, Language] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def components(self) -> dict[str, Component]:
        return {**self.preclusterers, **self.strategies, **self.scorers, **self.annotators}

    @property
    def assays(self) -> dict[str, str]:
        """Those that modalities add to genes and peaks, each with the pattern that marks it in a file."""
        added = (modality for modality in self.modalities.values() if modality.marked_by)
        return {modality.assay: f"{re.escape(modality.assay)}|{modality.marked_by}" for modality in added}

    def register(self, plugin: object, name: str) -> None:
        """Add all that a plugin describes, or, if any of it is faulty, nothing."""
        manager = pluggy.PluginManager(GROUP)
        manager.add_hookspecs(hookspecs)
        manager.register(plugin, name)
        manager.check_pending()
        described: dict[str, list[Any]] = {
            kind: [item for items in getattr(manager.hook, f"camus_{kind}")() for item in items] for kind in KINDS
        }
        for kind, items in described.items():
            for item in items:
                if not isinstance(item, KINDS[kind]):
                    raise TypeError(f"camus_{kind} returned {item!r}, which is no {KINDS[kind].__name__}")
                if item.name in (getattr(self, kind) if kind in ("modalities", "languages") else self.components):
                    raise ValueError(f"the name {item.name!r} is taken")
        for modality in described["modalities"]:
            re.compile(f"|{modality.marked_by}")  # a faulty pattern would otherwise stop the reading of every file
        for kind, items in described.items():
            getattr(self, kind).update({item.name: item for item in items})


@functools.cache
def registry() -> Registry:
    found = Registry()
    # Ours come first, so that no other package can take over a built-in's name.
    entries = sorted(entry_points(group=GROUP), key=lambda entry: entry.name)
    for entry in sorted(entries, key=lambda entry: entry.dist is None or entry.dist.name != DISTRIBUTION):
        try:
            found.register(entry.load(), entry.name)
        except (Exception, SystemExit) as error:
            found.failures[entry.name] = describe(error)
    return found


def look_up(choices: Mapping[str, Found], name: str, what: str) -> Found:
    for known, choice in choices.items():
        if known.casefold() == name.strip().casefold():
            return choice
    broken = "".join(f" Plugin {plugin} failed to load: {why}." for plugin, why in registry().failures.items())
    raise InputError(f"Unknown {what} {name!r}. Choose from: {', '.join(sorted(choices))}.{broken}")
