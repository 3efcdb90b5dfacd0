"""What a plugin needs installed, checked without importing it."""

import importlib
import importlib.metadata
import importlib.util
import pkgutil
import re
from dataclasses import dataclass
from typing import Protocol


class Requirement(Protocol):
    """Anything that a plugin needs installed."""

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


@dataclass(frozen=True)
class Importable:
    """A Python object, named as "module:name". Its version follows its package's code."""

    name: str

    @property
    def _package(self) -> str:
        return re.split("[.:]", self.name)[0]

    @property
    def install(self) -> str:
        return f"the package that provides {self._package}"

    def missing(self) -> str | None:
        return None if importlib.util.find_spec(self._package) else f"needs {self.install}"

    def version(self) -> str:
        from camus.plugin.fingerprint import fingerprint

        return f"{self.name}, code {fingerprint(self.name, self._package)}"

    def check(self) -> None:
        pkgutil.resolve_name(self.name)
