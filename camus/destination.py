"""Refuse a folder for the result before any work, if writing there would cost the user a file."""

from pathlib import Path

from camus.config import Config
from camus.errors import InputError
from camus.export import ANNOTATED, check_target
from camus.read.formats import is_zarr
from camus.result import FILES, LABEL_MAP, check_folder


def spared(out: Path, config: Config) -> list[str]:
    """Correcting label_map.csv in place and running again is the intended use, so that one file is left alone."""
    return [LABEL_MAP] if config.label_map and config.label_map.resolve() == (out / LABEL_MAP).resolve() else []


def check_destination(out: Path, files: list[Path], config: Config) -> None:
    read = {path.resolve() for path in files}
    if config.like and config.like.resolve() == out.resolve():
        raise InputError(f"The result would replace the run that it follows, {out}. Choose another folder.")
    if inside := [path for path in read if is_zarr(path) and out.resolve().is_relative_to(path)]:
        raise InputError(f"The result would be written into the input {inside[0]}. Choose another folder.")
    for file in [*FILES, ANNOTATED] if config.h5ad else FILES:
        if (out / file).resolve() in read and file not in spared(out, config):
            raise InputError(f"The result would replace the input {out / file}. Choose another folder.")
    check_folder(out, spared(out, config))
    if config.h5ad:
        check_target(out / ANNOTATED)
