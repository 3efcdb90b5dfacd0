"""The benchmark's preparation of a data set: no tiny types, and not too many cells."""

from pathlib import Path

import anndata
import numpy as np

from camus.compute import sample_per_group
from camus.errors import InputError
from camus.read.dataset import opened, read_labels

MIN_CELLS = 10
MAX_CELLS = 20_000
SPARED_TYPE_SIZE = 100


def prepared_rows(codes: np.ndarray, seed: int) -> np.ndarray:
    """Labelled cells of types with at least 10; above 20,000, a proportional sample that spares types under 100."""
    sizes = np.bincount(codes + 1)
    sizes[0] = 0
    sizes[sizes < MIN_CELLS] = 0
    share = min(1.0, MAX_CELLS / max(sizes.sum(), 1))
    limits = np.where(sizes < SPARED_TYPE_SIZE, sizes, np.ceil(sizes * share))
    return sample_per_group(codes + 1, limits, np.random.default_rng(seed))


def prepared_file(path: Path, label_key: str, folder: Path, seed: int) -> Path:
    """The path of a prepared copy under the same stem, or the file itself if every cell stays."""
    with opened(path) as adata:
        rows = prepared_rows(read_labels(adata, label_key, path.stem).codes, seed)
        if not len(rows):
            raise InputError(f"{path.stem} has no type with {MIN_CELLS} cells. Drop `prepare` from the suite.")
        if len(rows) == adata.n_obs:
            return path
        folder.mkdir(parents=True)
        with anndata.settings.override(allow_write_nullable_strings=True):
            adata.to_memory()[rows].copy().write_h5ad(folder / f"{path.stem}.h5ad")
    return folder / f"{path.stem}.h5ad"
