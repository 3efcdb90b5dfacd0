"""Derive a task from another by changing its files. The changed copies go to a folder of their own."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from anndata import AnnData, settings
from pydantic import Field, NonNegativeFloat, PositiveInt
from scipy.sparse import csr_matrix

from camus.config import Names
from camus.errors import InputError
from camus.plugin import Options
from camus.read.dataset import opened, read_labels

Share = Annotated[float, Field(gt=0, le=1)]
SPARED_CELLS = 5


class Change(Options):
    """What happens to one side, in this order.

    Attributes
    ----------
    drop_types, types
        Types to remove by name, and the share of the others to keep, drawn at random. Two always stay.
    skew
        Each type keeps a random share of its cells, between 1 and 10 ** -skew.
    cells, features, reads
        The most cells to keep, the share of genes or peaks, and the share of counts.
    label_noise
        The share of cells that get another cell's label.
    shuffle
        Whether each cell gets another's counts. Of a bridge only the peaks are shuffled, which unpairs it.
    """

    drop_types: Names = ()
    types: Share = 1
    skew: NonNegativeFloat = 0
    cells: PositiveInt | None = None
    features: Share = 1
    reads: Share = 1
    label_noise: Annotated[float, Field(ge=0, le=1)] = 0
    shuffle: bool = False


class Changes(Options):
    """`bridge` changes its peaks."""

    query: Change | None = None
    references: Change | None = None
    bridge: Change | None = None
    seed: int = 0


def changed_file(path: Path, change: Change | None, label_key: str | None, folder: Path, seed: int) -> Path:
    """The path of a changed copy under the same stem, or the file itself if there is nothing to change."""
    if change is None:
        return path
    with opened(path) as adata:
        adata = changed(adata.to_memory(), change, label_key, np.random.default_rng([seed, *path.name.encode()]))
    folder.mkdir(parents=True, exist_ok=True)
    with settings.override(allow_write_nullable_strings=True):
        adata.write_h5ad(folder / f"{path.stem}.h5ad")
    return folder / f"{path.stem}.h5ad"


def changed(adata: AnnData, change: Change, label_key: str | None, rng: np.random.Generator) -> AnnData:
    """A copy with X, obs, var and obsm. Without `label_key`, all cells are of one type."""
    rows = _kept_cells(adata, change, label_key, rng)
    columns = np.sort(rng.permutation(adata.n_vars)[: round(change.features * adata.n_vars)])
    x, obs = (
        csr_matrix(adata.X)[rng.permutation(rows) if change.shuffle else rows][:, columns],
        adata.obs.iloc[rows].copy(),
    )
    if change.reads < 1:
        if not np.array_equal(x.data, x.data.round()):
            raise InputError("Only counts can be thinned, and X holds fractions. Drop `reads` from the task.")
        x.data = rng.binomial(x.data.astype(np.int64), change.reads).astype(np.float32)
        x.eliminate_zeros()
    if change.label_noise and label_key:
        noisy = np.where(rng.random(len(rows)) < change.label_noise, rng.permutation(len(rows)), np.arange(len(rows)))
        obs[label_key] = obs[label_key].to_numpy()[noisy]
    obsm = {key: np.asarray(values)[rows] for key, values in adata.obsm.items()}
    return AnnData(x, obs=obs, var=adata.var.iloc[columns].copy(), obsm=obsm)


def _kept_cells(adata: AnnData, change: Change, label_key: str | None, rng: np.random.Generator) -> np.ndarray:
    kept = np.ones(adata.n_obs, dtype=bool)
    if label_key:
        labels = read_labels(adata, label_key, "A changed file")
        offered = rng.permutation(np.flatnonzero(~pd.Index(labels.types).isin(change.drop_types)))
        shares = np.zeros(len(labels.types) + 1)
        chosen = offered[: max(2, round(change.types * len(offered)))]
        sizes = np.bincount(labels.codes + 1)[1:][chosen]
        shares[chosen] = np.maximum(10 ** -rng.uniform(0, change.skew, len(chosen)), SPARED_CELLS / sizes)
        kept = rng.random(adata.n_obs) < shares[labels.codes]
    return np.sort(rng.permutation(np.flatnonzero(kept))[: change.cells])
