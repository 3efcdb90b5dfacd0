"""Find the matrix to use among X, the layers and .raw, and turn it into checked linear values."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.abc import CSCDataset, CSRDataset
from scipy.sparse import csr_array, issparse, vstack

from camus.compute import blocks
from camus.config import MatrixChoice
from camus.errors import InputError
from camus.read.scales import LARGEST_LOG, LOG_BASES, Scale, recognise, undo_log

SAMPLED_ROWS = 300
PARTIAL_COUNTS = {"spliced", "unspliced", "ambiguous", "nascent", "mature"}


@dataclass(frozen=True, eq=False)
class Matrix:
    x: csr_array
    var: pd.DataFrame
    location: str
    scale: Scale


def read_matrix(adata: AnnData, choice: MatrixChoice, name: str, *, allow_scaled: bool) -> Matrix:
    if 0 in adata.shape and adata.raw is None:
        raise InputError(f"{name} has no usable matrix: it has {adata.n_obs} cells and {adata.n_vars} genes.")
    stored = _stored_matrices(adata, name)
    if choice.matrix is not None:
        stored = _chosen(stored, choice.matrix, name)
    elif choice.kind is not None:
        stored = dict([next(iter(stored.items()))])
    samples = {location: _sample(matrix) for location, matrix in stored.items()}
    scales = {location: choice.kind or recognise(sample) for location, sample in samples.items() if sample.nnz}
    usable = [location for location, scale in scales.items() if allow_scaled or scale != "scaled"]
    if not usable:
        found = "; ".join(
            f"{location} holds {'scaled values (many are negative)' if location in scales else 'only zeros'}"
            for location in stored
        )
        raise InputError(f"{name} has no usable matrix: {found}. Put counts or log values in X, a layer or .raw.")

    def preference(location: str) -> tuple[bool, ...]:
        scale, layer = scales[location], location.removeprefix("layers/")
        is_expression = location in ("X", "raw") or re.search("count|raw|umi|norm|data|[ct]pm", layer.lower())
        return scale == "scaled", layer in PARTIAL_COUNTS, not is_expression, scale != "counts", scale in LOG_BASES

    location = min(usable, key=preference)
    x, scale = _load(stored[location]), scales[location]
    _check_values(x, scale, adata.obs_names, f"{name}: {location}")
    var = adata.raw.var if location == "raw" else adata.var
    return Matrix(undo_log(x, scale) if scale in LOG_BASES else x, var, location, scale)


def _stored_matrices(adata: AnnData, name: str) -> dict[str, Any]:
    layers = {key: adata.layers[key] for key in adata.layers if key is not None}  # anndata 0.13 lists X as None
    # Merged Seurat objects keep one layer of counts per sample; any one of them would lose the other samples.
    parts = [key for key in layers if re.fullmatch(r"counts\..+", key)]
    if len(parts) > 1 and "counts" not in layers:
        layers["counts"] = sum((_load(layers.pop(key)) for key in parts), csr_array(adata.shape, dtype=np.float32))
    has_x = "X" in adata.file if adata.isbacked else adata.X is not None
    stored = {"X": adata.X} if has_x else {}
    stored |= {f"layers/{key}": layers[key] for key in sorted(layers, key=lambda key: key.lower() != "counts")}
    if adata.raw is not None:
        stored["raw"] = adata.raw.X
    if not stored:
        raise InputError(f"{name} has no usable matrix: X, the layers and .raw are all empty.")
    if any(type(matrix).__module__.startswith("dask") for matrix in stored.values()):
        raise InputError(f"{name} holds a dask array. Load it first with adata.to_memory(), or pass the file's path.")
    return stored


def _chosen(stored: dict[str, Any], wanted: str, name: str) -> dict[str, Any]:
    for location in (wanted, f"layers/{wanted}"):
        if location in stored:
            return {location: stored[location]}
    raise InputError(f"{name} has no matrix {wanted!r}. Choose one of: {', '.join(stored)}.")


def _sample(matrix: Any) -> csr_array:
    rows = np.unique(np.linspace(0, matrix.shape[0] - 1, SAMPLED_ROWS).astype(int))
    return _load(matrix[rows])


def _load(matrix: Any) -> csr_array:
    """Float32, sorted, without stored zeros. It may share memory with `matrix`, which is never written to."""
    if isinstance(matrix, CSRDataset | CSCDataset):
        matrix = matrix.to_memory()
    if not issparse(matrix):
        parts = [csr_array(np.asarray(matrix[rows], dtype=np.float32)) for rows in blocks(matrix.shape[0])]
        matrix = vstack(parts, format="csr")
    matrix = matrix.tocsr()
    index = np.int32 if matrix.nnz < 2**31 else np.int64
    arrays = (matrix.data, np.float32), (matrix.indices, index), (matrix.indptr, index)
    x = csr_array(tuple(np.asarray(array, dtype=dtype) for array, dtype in arrays), shape=matrix.shape)
    if not (x.has_canonical_format and x.data.all()):
        x = x.copy()
        x.sum_duplicates()
        x.eliminate_zeros()
    return x


def _check_values(x: csr_array, scale: Scale, cells: pd.Index, where: str) -> None:
    def refuse(bad: np.ndarray, what: str, cure: str) -> None:
        rows = np.unique(np.searchsorted(x.indptr, np.flatnonzero(bad), side="right") - 1)
        examples = ", ".join(map(repr, cells[rows[:3]]))
        raise InputError(f"{where} has {what} in {len(rows)} of {x.shape[0]} cells ({examples}). {cure}")

    lowest, highest = x.data.min(), x.data.max()
    if not np.isfinite([lowest, highest]).all():
        refuse(~np.isfinite(x.data), "non-finite values (NaN or infinity)", "Replace them or remove those cells.")
    if scale != "scaled" and lowest < 0:
        refuse(x.data < 0, "negative values", "Expression cannot be negative: supply counts or log values.")
    if scale in LOG_BASES and highest > LARGEST_LOG[scale]:
        refuse(x.data > LARGEST_LOG[scale], "values too large for log values", "Put all cells on one scale.")
