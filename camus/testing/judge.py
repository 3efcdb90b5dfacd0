"""What the checks of all hooks share."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from camus.compute import adjusted_mutual_information
from camus.data import Memo
from camus.errors import describe
from camus.plugin.specs import Component

COPY_FIRST = "changes its input, which others share. Copy an array, or the result of a step, before writing to it."
SEED_IT = "Draw every random number from {seed}, and keep no state between calls."
NEARLY_ALL = 0.9


class Fault(AssertionError):
    """A plugin breaks its contract."""


@dataclass(frozen=True)
class Judge:
    name: str

    def fault(self, problem: str) -> Fault:
        return Fault(f"{self.name} {problem}")

    def require(self, holds: Any, problem: str) -> None:
        if not holds:
            raise self.fault(problem)

    def loads(self, component: Component, kind: type) -> Callable[..., Any]:
        self.require(isinstance(component, kind), f"is no {kind.__name__}. Pass the description that the hook returns.")
        reason = component.unavailable()
        self.require(reason is None, str(reason))
        with self.running('to load. Its code must be a function, or "module:function" of one that can be imported'):
            component.versions()
            code = component.load()
        with self.running("to make its options. Give each a default"):
            component.options()
        return code

    @contextmanager
    def running(self, when: str, *inputs: Any) -> Iterator[None]:
        """The block must neither raise nor change the inputs. `when` completes "fails ..."."""
        before = _content(inputs)
        try:
            yield
        except Fault:
            raise
        except Exception as error:
            problem = COPY_FIRST if "read-only" in str(error) else f"fails {when}."
            raise self.fault(f"{problem} ({describe(error)})") from error
        self.require(_content(inputs) == before, COPY_FIRST)

    def accurate(self, labels: np.ndarray, truth: np.ndarray, floor: float, recode: str) -> None:
        """`recode` is the cure for the right groups under wrong codes."""
        accuracy = np.mean(labels == truth)
        if accuracy >= floor:
            return
        found = f"labels {accuracy:.0%} of easy cells right, under {floor:.0%}."
        if accuracy < 0.8 and adjusted_mutual_information(labels, truth) > NEARLY_ALL:
            raise self.fault(f"{found} It finds the groups but mixes up their types. {recode}")
        matched = sum(min(np.sum(labels == code), np.sum(truth == code)) for code in np.unique(truth))
        if accuracy < 0.5 and matched > 0.97 * len(truth):
            raise self.fault(f"{found} The numbers of each type are right: return the cells in the query's order.")
        raise self.fault(f"{found} Check its normalisation and options; lower min_accuracy only if it is meant to.")

    def probable(self, probabilities: np.ndarray, labels: np.ndarray, types: np.ndarray) -> None:
        """`types` is the code of each column."""
        shape = len(labels), len(types)
        self.require(np.shape(probabilities) == shape, f"must return probabilities of cells by types, {shape}.")
        valid = np.isfinite(probabilities).all() and probabilities.min() >= 0
        self.require(valid, "returns probabilities that are negative or not finite. Mind cells without counts.")
        sums = probabilities.sum(axis=1)
        judged = (labels >= 0) & (sums > 0)
        self.require(
            np.allclose(sums[judged], 1, atol=0.01) and sums.max() > 0,
            "returns probabilities that do not sum to 1 in each cell. Divide by the sum, or use camus.compute.softmax.",
        )
        tops = probabilities >= probabilities.max(axis=1, keepdims=True) - 1e-6
        agrees = (tops & (types == labels[:, None])).any(axis=1)[judged]
        self.require(
            agrees.sum() >= NEARLY_ALL * len(agrees),
            "returns probabilities that contradict its labels. Put the columns in the order of the types' codes.",
        )


def _content(value: Any) -> Any:
    """A copy that can be compared, without what was memoised."""
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if issparse(value):
        return value.shape, _content((value.data, value.indices, value.indptr))
    if is_dataclass(value):
        return [_content(getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, Mapping):
        return _content(list(value.items()))
    if isinstance(value, list | tuple):
        return list(map(_content, value))
    return None if isinstance(value, Memo) else value
