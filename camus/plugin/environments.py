"""Python environments of their own, for adapters whose libraries clash with ours."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Environment:
    name: str
    packages: tuple[str, ...]
