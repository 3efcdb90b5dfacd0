"""What a plugin needs installed, checked without importing it."""

import importlib
import importlib.metadata
import importlib.util
from dataclasses import dataclass
from typing import Protocol


class Requirement(Protocol):
    @property
    def install(self) -> str:
        """The command that installs it."""

    def missing(self) -> str | None:
        """What is missing and the command that installs it; None when it is found."""

    def version(self) -> str:
        """The installed version, for cache keys and the run record."""

    def check(self) -> None:
        """Really load it, and raise if that fails."""


@dataclass(frozen=True)
class Package:
    """A Python package: its import name, its distribution and the command that installs it."""

    module: str
    distribution: str
    install: str

    def missing(self) -> str | None:
        if importlib.util.find_spec(self.module) is None:
            return f"needs {self.distribution}; install it with: {self.install}"
        return None

    def version(self) -> str:
        return f"{self.distribution} {importlib.metadata.version(self.distribution)}"

    def check(self) -> None:
        importlib.import_module(self.module)
