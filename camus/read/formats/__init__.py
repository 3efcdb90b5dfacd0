"""One reader per format. Each gives the assays of a file or folder, and leaves on disk the matrices that it can."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

import h5py

from camus.errors import InputError, describe
from camus.read.formats import annotated, loom, rds, tenx, text
from camus.read.formats.positions import with_positions
from camus.read.stored import Stored
from camus.read.tables import without_compression

# What the vendors' pipelines call their matrices, best first.
IN_A_FOLDER = (
    "*filtered_feature_bc_matrix.h5",
    "*filtered_peak_bc_matrix.h5",
    "*cell_feature_matrix.h5",
    "*filtered_feature_bc_matrix",
    "filtered_peak_bc_matrix",
    "cell_feature_matrix",
    "*cell_by_gene*.csv*",
    "*.mtx*",
    "filtered_gene_bc_matrices/*",
    "outs",
)
FORMATS = ".h5ad, .zarr, .h5mu, .loom, .rds, a 10x .h5 or matrix folder, Xenium or MERSCOPE output, or CSV or TSV text"


def read_file(
    path: Path, files: ExitStack, cells_in: str | None, other_genes: Callable[[], Iterable[str]]
) -> tuple[str, list[Stored]]:
    """The format's name and the assays. What stays open is closed with `files`."""
    path = _matrix_in(path)
    suffix = without_compression(path).suffix.lower()
    try:
        with warnings.catch_warnings(action="ignore"):  # the libraries' notes on old layouts and repeated names
            if path.is_dir():
                return "zarr", annotated.read_zarr(path)
            if h5py.is_hdf5(path):
                return _read_hdf5(path, files.enter_context(h5py.File(path, "r")))
            if suffix == ".rds":
                return rds.read_rds(path)
            if suffix == ".mtx":
                return "matrix folder", [with_positions(tenx.read_mtx(path), path.parent)]
            if suffix in text.SUFFIXES:
                cells_in = cells_in or ("rows" if "cell_by_gene" in path.name else None)
                return "text", [with_positions(text.read_text_matrix(path, cells_in, other_genes), path)]
    except InputError:
        raise
    except Exception as error:  # each library fails in its own ways on a damaged file
        cure = "It may be cut short or of another format: copy or save it again."
        raise InputError(f"Cannot read {path} as {suffix or 'data'} ({describe(error)}). {cure}") from error
    if suffix in (".h5ad", ".h5mu", ".h5", ".loom"):
        cure = "Unpack it first." if path.suffix.lower() != suffix else "Check its ending, or copy or save it again."
        raise InputError(f"Cannot read {path} as {suffix}: it is not an HDF5 file. {cure}")
    raise InputError(f"Cannot read {path}: its format is unknown. Give {FORMATS}.")


def is_zarr(path: Path) -> bool:
    return any((path / marker).is_file() for marker in ("zarr.json", ".zgroup"))


def _matrix_in(path: Path) -> Path:
    if not path.is_dir() or is_zarr(path):
        return path
    for pattern in IN_A_FOLDER:
        found = sorted(file for file in path.glob(pattern) if not file.name.startswith("."))
        if len({without_compression(file) for file in found}) > 1:
            raise InputError(f"{path} holds several matrices ({found[0].name}, {found[1].name}). Name the files.")
        if found:
            return _matrix_in(found[0])
    raise InputError(f"The folder {path} holds no matrix. Give {FORMATS}.")


def _read_hdf5(path: Path, file: h5py.File) -> tuple[str, list[Stored]]:
    if "mod" in file:
        return "h5mu", annotated.read_modalities(file, path)
    if "obs" in file:
        return "h5ad", [annotated.read_h5ad(file, path)]
    if "row_attrs" in file:
        return "loom", [loom.read_loom(file, path)]
    if assays := tenx.read_h5(file, path):
        return "10x h5", [with_positions(stored, path) for stored in assays]
    raise InputError(f"Cannot read {path}: this HDF5 file has an unknown layout. Give {FORMATS}.")
