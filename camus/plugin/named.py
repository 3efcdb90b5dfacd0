"""The setting `methods`: names of installed methods, paths of scripts, and the user's own Python objects."""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

import cloudpickle
from pydantic import BeforeValidator, ValidationInfo

from camus.errors import InputError, describe
from camus.plugin.adapt import as_annotator
from camus.plugin.registry import look_up, registry
from camus.plugin.specs import Annotator, Language, Modality

OBJECT = "python:"
RESERVED = ("column", "pretrained")  # what the ranking calls candidates that no method made


class OwnMethod(str):
    """A method that is not installed. In JSON it is its script's path or, for an object, only "python:NAME"."""

    annotator: Annotator

    @classmethod
    def of(cls, annotator: Annotator) -> Self:
        method = cls(annotator.script or OBJECT + annotator.name)
        method.annotator = annotator
        return method


def _parse(given: Any, info: ValidationInfo) -> tuple[str, ...]:
    folder = Path((info.context or {}).get("folder", ""))
    methods: list[str] = []
    for name, method in _entries(given.split(",") if isinstance(given, str) else given):
        if not isinstance(method, str | PathLike):
            taken = [*registry().components, *RESERVED, *(own.removeprefix(OBJECT) for own in methods)]
            methods.append(_described(method, name, taken))
        elif name not in (None, method):
            raise ValueError(f"{method} keeps its own name, so list it without {name!r}")
        elif isinstance(method, OwnMethod):
            methods.append(method)
        elif text := str(method).strip():
            methods.append(str((folder / Path(text).expanduser()).absolute()) if _language_of(text) else text)
    return tuple(methods)


Methods = Annotated[tuple[Any, ...], BeforeValidator(_parse)]  # as `str`, an OwnMethod would lose its annotator


def find_methods(names: Sequence[str], modality: Modality) -> list[Annotator]:
    """One that is named twice runs once."""
    methods: dict[str, Annotator] = {}
    for name in names:
        method = _found(name, names, modality)
        if not modality.runs(method):
            raise InputError(f"{method.name} is not for {modality.name} data. Add that to its modalities, or drop it.")
        if methods.setdefault(method.name, method).script != method.script:
            raise InputError(f"Two scripts are called {method.name}. Rename one.")
    return list(methods.values())


def find_method(name: str, modality: Modality | None = None) -> Annotator:
    """A script, or an installed method of this modality or of any."""
    if language := _language_of(name):
        script: Annotator = language.load()(Path(name))
        return script
    fitting = {one.name: one for one in registry().annotators.values() if modality is None or modality.runs(one)}
    return look_up(fitting, name, f"{modality.name} method" if modality else "method")


def as_setting(method: Annotator) -> str:
    """What names it in `methods`."""
    return method.name if registry().annotators.get(method.name) is method else OwnMethod.of(method)


def _entries(given: Any) -> Iterator[tuple[str | None, Any]]:
    """Each method, with the name that a dict gives it."""
    if isinstance(given, Mapping):
        yield from ((str(name), method) for name, method in given.items())
    elif isinstance(given, list | tuple | Set | Iterator) or getattr(given, "ndim", 0) > 0:
        for one in given:
            yield from _entries(one)
    else:
        yield None, given


def _described(method: Any, name: str | None, taken: Collection[str]) -> str:
    if isinstance(method, Annotator) and name in (None, method.name) and method in registry().annotators.values():
        return method.name
    try:
        annotator = as_annotator(method, name)
    except InputError as error:
        raise ValueError(str(error).rstrip(".")) from error
    folded, free, number = {other.casefold() for other in taken}, annotator.name, 1
    while free.casefold() in folded:
        if name is not None:
            raise ValueError(f"the name {name!r} is taken, so choose another")
        number += 1
        free = f"{annotator.name}-{number}"
    return OwnMethod.of(as_annotator(annotator, free))


def _language_of(name: str) -> Language | None:
    suffix = Path(name).suffix.casefold()
    if not suffix or name.startswith(OBJECT) or name in registry().annotators:
        return None
    return next((one for one in registry().languages.values() if one.suffix.casefold() == suffix), None)


def _found(name: str, names: Sequence[str], modality: Modality) -> Annotator:
    if isinstance(name, OwnMethod):
        try:
            cloudpickle.dumps(name.annotator.code)
        except Exception as error:  # pickling runs the object's own code
            cure = "Open files, connections and the like inside it."
            raise InputError(f"{name.annotator.name} cannot be sent to a worker ({describe(error)}). {cure}") from error
        return name.annotator
    if name.startswith(OBJECT):
        again = (f"{{{one.removeprefix(OBJECT)!r}: ...}}" if one.startswith(OBJECT) else repr(one) for one in names)
        raise InputError(
            f"The method {name.removeprefix(OBJECT)} was a Python object, which a saved run does not hold. "
            f"Give it again, from Python: camus.annotate(..., methods=[{', '.join(again)}])."
        )
    return find_method(name, modality)
