"""A job is a small value that names its inputs. Workers import this module, so it stays light."""

import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import cloudpickle
import numpy as np

from camus.data import Prediction
from camus.plugin import Options
from camus.run.forms import Form


@dataclass(frozen=True)
class Failure:
    reason: str
    seconds: float = 0.0


@dataclass(frozen=True)
class Starved(Failure):
    """The job ran out of memory or was ended from outside, which may not have been its fault."""


# A finished job answers with the bytes of an .npz file, on any machine. The run's own process stores them.
Answer = bytes | Failure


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
    gpu
        Whether it should go to a cluster's GPU workers, if there are any.
    """

    key: str
    seed: int
    code: str | Callable[..., Any]
    form: Form
    options: Options
    inputs: tuple[str, ...]
    gpu: bool = False

    def packed(self) -> bytes | Failure:
        try:
            return bytes(cloudpickle.dumps(self))
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            return Failure(f"its options must be defined at the top of a module: {error}")


@dataclass(frozen=True)
class Outcome:
    """What a job left in the cache. Probabilities stay on disk until someone asks."""

    labels: np.ndarray
    seconds: float
    warnings: list[str]
    types: list[str]
    has_probabilities: bool
    reread: Callable[[], bytes]

    @staticmethod
    def encode(prediction: Prediction, seconds: float, warnings: list[str], types: list[str]) -> bytes:
        arrays: dict[str, Any] = {"warnings": np.array(warnings, dtype=str), "types": np.array(types, dtype=str)}
        if prediction.probabilities is not None:
            arrays["probabilities"] = prediction.probabilities
        content = io.BytesIO()
        np.savez(content, labels=prediction.labels, seconds=seconds, **arrays)
        return content.getvalue()

    @classmethod
    def decode(cls, content: bytes, reread: Callable[[], bytes]) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            warnings, types = stored["warnings"].tolist(), stored["types"].tolist()
            return cls(
                stored["labels"], float(stored["seconds"]), warnings, types, "probabilities" in stored.files, reread
            )

    def probabilities(self) -> np.ndarray:
        with np.load(io.BytesIO(self.reread()), allow_pickle=False) as stored:
            return np.asarray(stored["probabilities"])
