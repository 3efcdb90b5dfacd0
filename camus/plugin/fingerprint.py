"""A hash of a Python object that changes with its parameters and its code, so that the cache is never stale.

A pickle alone will not do. It holds only the name of whatever can be imported, so an edited module would look the
same; and it holds file names and line numbers, which differ between two sessions of one notebook.
"""

import ast
import dis
import hashlib
import importlib.util
import io
import site
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

# CAMUS's own version is in every cache key already, and what `__main__` defines is pickled whole.
UNSTAMPED = {"camus", "__main__", "", *sys.stdlib_module_names}


def fingerprint(value: object, *packages: str) -> str:
    """Of what a worker gets, and of the packages that it imports to use it. Files that the code opens are not seen."""
    pickled = io.BytesIO()
    pickler = _Pickler(pickled)
    pickler.dump(value)
    hashed = hashlib.sha256(pickled.getvalue())
    for stamp in sorted(_stamps([*packages, *pickler.modules], set(UNSTAMPED))):
        hashed.update(stamp)
    return hashed.hexdigest()[:16]


class _Pickler(cloudpickle.Pickler):
    """Leaves out what differs between sessions, and notes the modules that it meets. Its output cannot be loaded."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()

    def persistent_id(self, value: Any) -> Any:
        if type(value) is str:  # else it would matter whether equal strings are one object
            return value.encode(errors="surrogatepass")
        if type(value) in (set, frozenset) and all(type(member) is str for member in value):
            return type(value), sorted(value)
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            self.modules |= {step.argval for step in dis.get_instructions(value) if step.opname == "IMPORT_NAME"}
            return self.dispatch_table[CodeType](value.replace(co_filename="", co_firstlineno=1, co_linetable=b""))
        self.modules.add(value.__name__ if isinstance(value, ModuleType) else str(getattr(value, "__module__", "")))
        reduced = super().reducer_override(value)
        has_state = reduced is not NotImplemented and len(reduced) > 2
        if has_state and isinstance(value, type) and not issubclass(value, Enum):
            reduced[2][0].pop("__firstlineno__", None)
            return type, (value.__name__, value.__bases__), *reduced[2:]  # without its random id
        return reduced


def _stamps(modules: Iterable[str], seen: set[str]) -> Iterator[bytes]:
    """For an installed package, when it was installed. For the user's own, its source and what that imports."""
    libraries = [Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages())]
    packages = {module.partition(".")[0] for module in modules} - seen
    seen |= packages
    for package in packages:
        for place in _places(package):
            if any(map(place.is_relative_to, libraries)):
                stamped = next(place.glob("__init__.py"), place) if place.is_dir() else place
                yield f"{package} {stamped.stat().st_mtime_ns}".encode()
                continue
            for file in place.rglob("*.py") if place.is_dir() else [place]:
                source = file.read_bytes()
                yield file.name.encode() + source
                yield from _stamps(_imports(source), seen)


def _places(package: str) -> list[Path]:
    """Its folders, or its one file."""
    with suppress(ValueError):  # a module that was made in memory
        if spec := importlib.util.find_spec(package):
            places = map(Path, spec.submodule_search_locations or filter(None, [spec.origin]))
            return [place for place in places if place.exists()]
    return []


def _imports(source: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # not Python: a compiled module, or a draft that nothing imports
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module
