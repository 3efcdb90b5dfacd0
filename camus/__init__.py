"""Annotate single-cell data from several references and methods, and pick the best result without truth."""

import importlib
from typing import TYPE_CHECKING, Any

from camus.errors import CamusError, InputError, NoResultError

if TYPE_CHECKING:
    from camus import pl
    from camus.api import annotate, rank, score
    from camus.config import Config
    from camus.estimate.train import train_estimator
    from camus.evaluate.benchmark import benchmark
    from camus.inspection import inspect
    from camus.result import Result

__version__ = "0.3.0"
__all__ = [
    "CamusError",
    "Config",
    "InputError",
    "NoResultError",
    "Result",
    "annotate",
    "benchmark",
    "inspect",
    "pl",
    "rank",
    "score",
    "train_estimator",
]

# Loaded on first use, so that workers, plugins and `camus --help` start without pandas and anndata.
_HOMES = {
    "annotate": "camus.api",
    "rank": "camus.api",
    "score": "camus.api",
    "benchmark": "camus.evaluate.benchmark",
    "inspect": "camus.inspection",
    "train_estimator": "camus.estimate.train",
    "Config": "camus.config",
    "Result": "camus.result",
}


def __getattr__(name: str) -> Any:
    if name == "pl":
        return importlib.import_module("camus.pl")
    if name not in _HOMES:
        raise AttributeError(f"module 'camus' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
