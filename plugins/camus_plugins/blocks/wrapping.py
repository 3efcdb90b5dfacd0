"""What wrappers of other packages share."""

import importlib
import logging
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix

from camus.errors import MethodError

if TYPE_CHECKING:
    from anndata import AnnData


def neutral_names(prefix: str, codes: np.ndarray) -> list[str]:
    """Names that no package rewrites, and that sort in the order of their codes."""
    return [f"{prefix}{code:07d}" for code in codes]


def as_anndata(x: csr_array, **columns: Any) -> "AnnData":
    """A copy that a package may change, under neutral cell and gene names."""
    from anndata import AnnData

    obs = {"obs_names": neutral_names("c", np.arange(x.shape[0])), **columns}
    return AnnData(csr_matrix(x, copy=True), obs=obs, var={"var_names": neutral_names("g", np.arange(x.shape[1]))})


def torch_device(choice: str) -> str:
    import torch

    if choice == "cuda" and not torch.cuda.is_available():
        raise MethodError("the device option asks for a GPU, and torch finds none")
    return "cuda" if choice != "cpu" and torch.cuda.is_available() else "cpu"


def quietly_imported(module: str) -> Any:
    """Import a package that would otherwise switch on every other package's log messages."""
    root = logging.getLogger()
    level, handlers = root.level, root.handlers[:]
    try:
        return importlib.import_module(module)
    finally:
        root.setLevel(level)
        root.handlers[:] = handlers
