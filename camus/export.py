"""A copy of the query, with its labels in obs, as an .h5ad file."""

import shutil
import warnings
from collections.abc import Sequence
from pathlib import Path

import anndata
import h5py
from anndata import AnnData
from anndata.io import read_elem, write_elem

from camus.errors import InputError
from camus.folders import temporary_folder
from camus.read.convert import as_anndata, storable
from camus.read.features import Assay
from camus.read.source import Sample
from camus.result import Result

ANNOTATED = "annotated.h5ad"
MARK = "written-by-camus"


def check_target(path: Path) -> None:
    if not path.exists():
        return
    if path.is_file() and h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            if MARK in file.attrs:
                return
    raise InputError(f"{path.parent} holds an {path.name} that CAMUS did not write. Choose another folder.")


def write_annotated(result: Result, samples: Sequence[Sample], assay: Assay, matrix: str | None, path: Path) -> None:
    """One .h5ad file is copied whole. Of anything else, the assay's matrices, obs, var and positions are kept."""
    check_target(path)
    with temporary_folder(path.parent) as folder, warnings.catch_warnings(action="ignore"):
        staged, first = folder / path.name, samples[0]
        if len(samples) == 1 and first.format == "h5ad" and _is_current(Path(str(first.path)).expanduser()):
            shutil.copyfile(Path(str(first.path)).expanduser(), staged)
        else:
            parts = [as_anndata(sample.assay(assay, matrix)) for sample in samples]
            if len(parts) > 1:
                for part in parts:
                    part.var_names_make_unique()
            whole = parts[0] if len(parts) == 1 else anndata.concat(parts, join="outer", merge="first")
            whole.obs, whole.var = storable(whole.obs), storable(whole.var)
            whole.write_h5ad(staged)
        with h5py.File(staged, "r+") as file:
            obs = read_elem(file["obs"])
            holder = AnnData(obs=storable(obs) if any("/" in key for key in obs) else obs)
            result.add_to(holder, overwrite=True)
            with anndata.settings.override(allow_write_nullable_strings=True):
                write_elem(file, "obs", holder.obs)
            file.attrs[MARK] = True
        staged.replace(path)


def _is_current(path: Path) -> bool:
    with h5py.File(path, "r") as file:
        return "encoding-type" in file.attrs
