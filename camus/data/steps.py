"""Memoised steps: what several jobs need is computed once, and shared between workers through memory maps."""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

import joblib
from filelock import FileLock

from camus.data.randomness import apart_from_the_job
from camus.errors import writing_to


class Memo:
    """Results of steps. With a folder, which must be private to the run, other processes share them."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self._results: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {"folder": self.folder, "_results": {}}

    def get(self, key: str, compute: Callable[[], Any]) -> Any:
        if key not in self._results:
            self._results[key] = compute() if self.folder is None else self._shared(self.folder, key, compute)
        return self._results[key]

    @staticmethod
    def _shared(folder: Path, key: str, compute: Callable[[], Any]) -> Any:
        with writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
        path = folder / hashlib.sha256(key.encode()).hexdigest()[:32]
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with apart_from_the_job():
                    value = compute()
                with writing_to(folder):
                    joblib.dump(value, path.with_suffix(".partial"))
                    path.with_suffix(".partial").replace(path)
        return joblib.load(path, mmap_mode="r")


class HasMemo(Protocol):
    @property
    def memo(self) -> Memo: ...


Subject = TypeVar("Subject", bound=HasMemo)
Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def step(
    function: Callable[Concatenate[Subject, Arguments], Value],
) -> Callable[Concatenate[Subject, Arguments], Value]:
    """Memoise a function of `Cells` or a `Task` and plain values. Callers must not change what it returns."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def memoised(subject: Subject, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        bound = signature.bind(subject, *args, **kwargs)
        bound.apply_defaults()
        key = f"{function.__module__}.{function.__qualname__}{list(bound.arguments.values())[1:]}"
        value: Value = subject.memo.get(key, lambda: function(subject, *args, **kwargs))
        return value

    return memoised
