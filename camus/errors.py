"""The failures that CAMUS explains to its users."""

from collections.abc import Iterator
from contextlib import contextmanager


class CamusError(Exception):
    """A failure whose message is meant for the user."""


class InputError(CamusError, ValueError):
    """The input cannot be used. The message names the cause and the cure."""


class RunError(InputError):
    """A disk or a cluster failed. It ends the run: going on without some candidates could change the winner."""


class NoResultError(CamusError):
    """Every candidate failed."""

    @classmethod
    def of(cls, reasons: dict[str, str]) -> "NoResultError":
        return cls("No candidate succeeded." + "".join(f"\n  {name}: {why}" for name, why in reasons.items()))


class MethodError(CamusError):
    """A method cannot work on this reference and query. It costs that candidate only."""


class MethodWarning(UserWarning):
    """Something that a method did differently than asked. It is recorded with the run."""


def describe(error: BaseException) -> str:
    """An exception on one line, for a table cell."""
    text = str(error) if isinstance(error, CamusError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())[:500]


@contextmanager
def writing_to(place: object, cure: str = "set TMPDIR to a folder with more room") -> Iterator[None]:
    """Turn a failure to write, by default to a temporary folder, into a `RunError`."""
    try:
        yield
    except OSError as error:
        raise RunError(f"Cannot write to {place}: {error.strerror or error}. Make room there, or {cure}.") from error
