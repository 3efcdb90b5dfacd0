"""A job is a small value that names its inputs. Workers import this module, so it stays light."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from camus.data import Prediction
from camus.plugin import Options
from camus.run.forms import Form


@dataclass(frozen=True)
class Outcome:
    """What a job left in the cache. Probabilities stay on disk until someone asks."""

    path: Path
    labels: np.ndarray
    seconds: float
    warnings: list[str]
    types: list[str]
    has_probabilities: bool

    @classmethod
    def read(cls, path: Path) -> Self:
        with np.load(path) as stored:
            texts = stored["warnings"].tolist(), stored["types"].tolist()
            return cls(path, stored["labels"], float(stored["seconds"]), *texts, "probabilities" in stored)

    def probabilities(self) -> np.ndarray:
        with np.load(self.path) as stored:
            return np.asarray(stored["probabilities"])


@dataclass(frozen=True)
class Job:
    """One method on one pairing, or one stored model on the query.

    Attributes
    ----------
    key
        A hash of all that decides its result.
    code
        A function, or its name as "module:function".
    inputs
        The values of the scratch folder that it reads. The first is the recipe, whose `run` does the work.
    """

    key: str
    seed: int
    code: str | Callable[..., Any]
    form: Form
    options: Options
    inputs: tuple[str, ...]
    gpu: bool = False

    def store(self, cache: Path, prediction: Prediction, seconds: float, warnings: list[str], types: list[str]) -> None:
        """Write whole or not at all, so that an interrupted run resumes cleanly."""
        arrays: dict[str, Any] = {"warnings": np.array(warnings, dtype=str), "types": np.array(types, dtype=str)}
        if prediction.probabilities is not None:
            arrays["probabilities"] = prediction.probabilities
        partial = cache / f"{self.key}.{os.getpid()}.partial.npz"
        np.savez(partial, labels=prediction.labels, seconds=seconds, **arrays)
        partial.replace(cache / f"{self.key}.npz")
