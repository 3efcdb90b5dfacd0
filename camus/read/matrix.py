"""Find the matrix to use among X, the layers and .raw, and turn it into checked linear values."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from camus.config import MatrixChoice
from camus.errors import InputError, describe
from camus.read.features import Assay, assays_in
from camus.read.loading import load
from camus.read.recover import are_scaled_counts, as_counts
from camus.read.scales import LARGEST_LOG, LOG_BASES, Scale, recognise, undo_log
from camus.read.stored import Layer, Stored

SAMPLED_ROWS = 300
FEW_VALUES = 10
PARTIAL_COUNTS = {"spliced", "unspliced", "ambiguous", "nascent", "mature"}


@dataclass(frozen=True, eq=False)
class Matrix:
    """The chosen layer, whose values are not read yet.

    `scale` is what the file holds and `kind` what `read` returns. `columns` marks the features that are of `assay`.
    """

    name: str
    cell_names: pd.Index
    layer: Layer
    location: str
    scale: Scale
    kind: str
    assay: Assay
    columns: np.ndarray
    is_mostly_empty: bool

    @property
    def var(self) -> pd.DataFrame:
        return self.layer.var[self.columns]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.cell_names), int(self.columns.sum())

    def read(self, rows: np.ndarray) -> csr_array:
        with _reading(self.name):
            x = load(self.layer.values, self.columns, rows)
        _check_values(x, self.scale, self.cell_names[rows], f"{self.name}: {self.location}")
        x = undo_log(x, self.scale) if self.scale in LOG_BASES else x
        return as_counts(x) if self.kind == "counts" != self.scale else x


def find_matrix(
    stored: Stored, choice: MatrixChoice, name: str, *, allow_scaled: bool, assay: Assay = "genes"
) -> Matrix:
    """Everything is decided on a sample of rows, so that it holds alike for each part of a large query."""
    with _reading(name):
        layers = _on_offer(stored, choice, name)
        samples = {place: _sample(layer, assay) for place, layer in layers.items()}
    scales = {place: choice.kind or recognise(sample) for place, (sample, _) in samples.items() if sample.nnz}
    location = _best(layers, scales, name, allow_scaled)
    layer, scale, (sample, typical) = layers[location], scales[location], samples[location]
    kind = "log" if scale in LOG_BASES else scale
    if kind in ("log", "normalised") and choice.kind is None:
        kind = "counts" if are_scaled_counts(undo_log(sample, scale) if kind == "log" else sample) else kind
    location = f"{stored.name}/{location}".lstrip("/")
    return Matrix(name, stored.obs.index, layer, location, scale, kind, *_columns(layer, assay), typical < FEW_VALUES)


def scale_of(layer: Layer, assay: Assay) -> Scale | None:
    """None if it holds only zeros."""
    sample = _sample(layer, assay)[0]
    return recognise(sample) if sample.nnz else None


def _sample(layer: Layer, assay: Assay) -> tuple[csr_array, float]:
    """Rows that have values, and how many values the typical row has."""
    n_cells, columns = layer.values.shape[0], _columns(layer, assay)[1]
    sample = load(layer.values, columns, np.unique(np.linspace(0, n_cells - 1, SAMPLED_ROWS).astype(int)))
    sizes = np.diff(sample.indptr)
    if np.count_nonzero(sizes) < SAMPLED_ROWS / 10 < n_cells / 10:  # mostly empty droplets
        sample = load(layer.values, columns)
        sample = sample[np.sort(np.argsort(np.diff(sample.indptr))[-SAMPLED_ROWS:])]
    return sample[np.flatnonzero(np.diff(sample.indptr))], float(np.median(sizes))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # damage within a matrix shows only now, in each library's own way
        raise InputError(f"Cannot read the matrix of {name} ({describe(error)}). Copy or save it again.") from error


def _columns(layer: Layer, wanted: Assay) -> tuple[Assay, np.ndarray]:
    masks = assays_in(layer.var)
    assay = wanted if wanted in masks else next(iter(masks), wanted)
    return assay, masks.get(assay, np.zeros(len(layer.var), bool))


def _on_offer(stored: Stored, choice: MatrixChoice, name: str) -> dict[str, Layer]:
    if not stored.layers:
        raise InputError(f"{name} has no usable matrix: X, the layers and .raw are all empty.")
    if not (len(stored.obs) and assays_in(stored.var)):
        others = f" (its {len(stored.var)} features are proteins, controls or the like)" if len(stored.var) else ""
        size = "0 cells" if not len(stored.obs) else f"{len(stored.obs)} cells and 0 genes{others}"
        raise InputError(f"{name} has no usable matrix: it has {size}.")
    layers = dict(stored.layers)
    # Merged Seurat objects keep one layer of counts per sample; any one of them would lose the other samples.
    parts = [place for place in layers if place.startswith("layers/counts.")]
    if len(parts) > 1 and "layers/counts" not in layers:
        first, *rest = (layers.pop(place) for place in parts)
        layers["layers/counts"] = Layer(sum((load(part.values) for part in rest), load(first.values)), first.var)
    order = sorted(layers, key=lambda place: (place != "X", place == "raw", place.lower() != "layers/counts"))
    wanted = (choice.matrix or "").removeprefix(f"{stored.name}/")
    if wanted and wanted != stored.name:
        order = [place for place in (wanted, f"layers/{wanted}") if place in layers][:1]
        if not order:
            raise InputError(f"{name} has no matrix {choice.matrix!r}. Choose one of: {', '.join(layers)}.")
    return {place: layers[place] for place in order[: 1 if choice.kind else None]}


def _best(layers: dict[str, Layer], scales: dict[str, Scale], name: str, allow_scaled: bool) -> str:
    usable = [location for location, scale in scales.items() if allow_scaled or scale != "scaled"]
    if not usable:
        found = "; ".join(
            f"{location} holds {'scaled values (many are negative)' if location in scales else 'only zeros'}"
            for location in layers
        )
        raise InputError(f"{name} has no usable matrix: {found}. Put counts or log values in X, a layer or .raw.")

    def preference(location: str) -> tuple[bool, ...]:
        scale, layer = scales[location], location.removeprefix("layers/")
        is_expression = location in ("X", "raw") or re.search("count|raw|umi|norm|data|[ct]pm", layer.lower())
        return scale == "scaled", layer in PARTIAL_COUNTS, not is_expression, scale != "counts", scale in LOG_BASES

    return min(usable, key=preference)


def _check_values(x: csr_array, scale: Scale, cells: pd.Index, where: str) -> None:
    def refuse(bad: np.ndarray, what: str, cure: str) -> None:
        rows = np.unique(np.searchsorted(x.indptr, np.flatnonzero(bad), side="right") - 1)
        examples = ", ".join(map(repr, cells[rows[:3]]))
        raise InputError(f"{where} has {what} in {len(rows)} of {x.shape[0]} cells ({examples}). {cure}")

    lowest, highest = x.data.min(initial=0), x.data.max(initial=0)
    if not np.isfinite([lowest, highest]).all():
        refuse(~np.isfinite(x.data), "non-finite values (NaN or infinity)", "Replace them or remove those cells.")
    if scale != "scaled" and lowest < 0:
        refuse(x.data < 0, "negative values", "Expression cannot be negative: supply counts or log values.")
    if scale in LOG_BASES and highest > LARGEST_LOG[scale]:
        refuse(x.data > LARGEST_LOG[scale], "values too large for log values", "Put all cells on one scale.")
