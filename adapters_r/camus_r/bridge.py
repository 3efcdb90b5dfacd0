"""Start R, and pass it values. Nothing is ever pasted into R code."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from camus.errors import MethodError
from camus_r.requirements import find_rscript

# rpy2 starts the first R on PATH as it is imported, which must be the R whose packages were found.
os.environ["PATH"] = os.pathsep.join([str(Path(find_rscript() or "").parent), *os.get_exec_path()])
LIBRARY_PATH = os.environ.get("LD_LIBRARY_PATH", "")

from rpy2 import rinterface, robjects  # noqa: E402
from rpy2.rinterface_lib.embedded import RRuntimeError  # noqa: E402

# rpy2 exports R's library path, on which a Python started from this process may find another Python's library.
os.environ["LD_LIBRARY_PATH"] = LIBRARY_PATH

__all__ = ["genes_by_cells", "integers", "matrix", "robjects", "run"]


def matrix(values: np.ndarray) -> Any:
    return robjects.r["matrix"](robjects.FloatVector(values.ravel(order="F").tolist()), nrow=len(values))


def integers(values: np.ndarray) -> Any:
    return rinterface.IntSexpVector.from_memoryview(np.array(values, dtype=np.int32).data)


def genes_by_cells(x: csr_array, genes: Sequence[str], prefix: str) -> Any:
    """A dgCMatrix whose cells are numbered after `prefix`. Compressed rows are the transpose's compressed columns."""
    values = rinterface.FloatSexpVector.from_memoryview(np.array(x.data, dtype=np.float64).data)
    cells = [f"{prefix}{number}" for number in range(1, x.shape[0] + 1)]
    names = robjects.r["list"](robjects.r["make.unique"](robjects.StrVector(genes)), robjects.StrVector(cells))
    slots = {"i": integers(x.indices), "p": integers(x.indptr), "x": values, "Dim": integers(x.shape[::-1])}
    robjects.r["library"]("Matrix")
    return robjects.r["new"]("dgCMatrix", **slots, Dimnames=names)


def run(script: str, /, **variables: Any) -> Any:
    """The last value of one of this package's scripts.

    It gets variables, not arguments: Seurat logs the calls that led to it, and spelling out a matrix takes minutes.
    """
    environment = robjects.r["new.env"]()
    for name, value in variables.items():
        environment[name] = value
    try:
        return robjects.r["source"](str(Path(__file__).with_name(script)), local=environment).rx2("value")
    except RRuntimeError as error:
        raise MethodError(f"R: {error}") from error
