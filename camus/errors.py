"""The failures that CAMUS explains to its users."""


class CamusError(Exception):
    """A failure whose message is meant for the user."""


class InputError(CamusError, ValueError):
    """The input cannot be used. The message names the cause and the cure."""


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
