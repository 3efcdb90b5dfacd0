"""An R script as a method. Describing it starts no R."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from camus.errors import InputError
from camus.plugin import Annotator, Deferred, Options
from camus_r.requirements import RPY2, RPackage

MAX_BYTES = 1_000_000
LOADED_PACKAGE = re.compile(r"""^(?:suppress\w+\()*library\(["']?([A-Za-z][A-Za-z0-9.]*)""", re.MULTILINE)

Value = bool | int | float | str


class ScriptOptions(Options):
    """Any names: each becomes an argument of the script's function."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Value | list[bool] | list[int] | list[float] | list[str] | None]


def r_annotator(script: str | PathLike[str], name: str | None = None, **fields: Any) -> Annotator:
    """Describe an R script that defines `annotate <- function(reference, labels, query)` as a method.

    The packages that it loads with `library` at the start of a line become its requirements. `name` is by default
    the file's, and `fields` are other fields of the `Annotator`.
    """
    path = Path(script).absolute()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a script.")
        source = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read the script {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"The script {path} is not UTF-8 text. Save it as that.") from error
    packages = dict.fromkeys(["Matrix", *LOADED_PACKAGE.findall(source)])
    needed = [RPackage(package, f'install.packages("{package}") or BiocManager::install, in R') for package in packages]
    described: dict[str, Any] = {
        "name": name or path.name,
        "summary": f"The R script {path.name}",
        # The text travels with each job, so the cache follows it and a cluster's workers need no copy.
        "code": Deferred("camus_r.script:transfer", source),
        "form": "joint",
        "modalities": None,
        "options": ScriptOptions,
        "requires": (RPY2, *needed),
        "script": path,
    }
    return Annotator(**described | fields)
