"""Annotate new samples as a saved run did: the same references, settings, label matching, winner and thresholds."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

from camus.config import Config, load_config, validate
from camus.errors import InputError, describe
from camus.inputs import Inputs
from camus.panel import COLUMN
from camus.read.source import Source
from camus.result import LABEL_MAP, RUN, Result

# These describe that run's query or machine, not its choice.
NOT_REPEATED = {"query_settings", "batch_key", "activity", "columns", "h5ad", "like"}
NOT_REPEATED |= {"jobs", "threads", "scheduler", "cache"}
SAME_REFERENCE = ("fingerprint", "cells", "types")


@dataclass(frozen=True, eq=False)
class SavedRun:
    """`references` are the records of those that it could use. Its relative paths start from `base`."""

    folder: Path
    config: Config
    references: dict[str, dict[str, Any]]
    base: Path

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            return cls._of(Result.load(folder), folder)
        except (KeyError, TypeError, AttributeError, IndexError) as error:
            raise InputError(f"The run in {folder} is incomplete ({describe(error)}). Run it again.") from error

    @classmethod
    def _of(cls, saved: Result, folder: Path) -> Self:
        stored, base = saved.run["config"], Path(saved.run.get("working_folder", ""))
        references = {name: record for name, record in saved.run["references"].items() if "unusable" not in record}
        settings = {key: value for key, value in stored.items() if key not in NOT_REPEATED} | {
            "query_settings": {"species": stored["query_settings"]["species"]},
            "references": {
                name: own | {"path": None} for name, own in stored["references"].items() if name in references
            },
            "label_map": (folder / LABEL_MAP).absolute(),
            "select": saved.selected,
            "reference_cells_per_type": stored.get("reference_cells_per_type", 0),
        }
        if saved.ranking["method"].iloc[0] == COLUMN or not references:
            settings["columns"] = stored["columns"]
        return cls(folder, validate(Config, settings, str(folder / RUN), base), references, base)

    def settings(self, given: Config) -> Config:
        """What is given now overrides what was saved."""
        return load_config(self.config, **given.model_dump(exclude_unset=True))

    def sources(self, given: Mapping[str, Source]) -> dict[str, Source]:
        """The references under their saved names. One that is given again under a new name takes a free place."""
        strangers = [source for name, source in given.items() if name not in self.references]
        paths = {name: record["path"] and self.base / record["path"] for name, record in self.references.items()}
        free = [name for name in paths if name not in given]
        lost = [name for name in free if not (paths[name] and paths[name].exists())]
        places = free if len(strangers) == len(free) else lost
        if len(strangers) > len(places):
            raise InputError(
                f"The references of {self.folder} are {', '.join(paths)}. Drop the others, or drop --like."
            )
        if len(strangers) < len(places):
            where = self.references[places[0]]["path"] or "memory"
            raise InputError(f"{self.folder} read its reference {places[0]} from {where}. Give it again with --ref.")
        found: dict[str, Source | PathLike[str]] = {**paths, **given, **dict(zip(places, strangers, strict=True))}
        return {name: found[name] for name in paths}

    def check(self, inputs: Inputs) -> None:
        for name, saved in self.references.items():
            if name in inputs.unusable:
                raise InputError(f"The choice of {self.folder} cannot be repeated. {inputs.unusable[name]}")
            now = inputs.references[name].record()
            if any(now[key] != saved[key] for key in SAME_REFERENCE if key in saved):
                raise InputError(
                    f"The reference {name} is not what it was in {self.folder}. Restore it, or drop --like."
                )
