"""Start R, and pass it values. Nothing is ever pasted into R code."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from camus.errors import MethodError
from camus_r.requirements import find_rscript

# rpy2 starts the first R on PATH as it is imported, which must be the R whose packages were found.
os.environ["PATH"] = os.pathsep.join([str(Path(find_rscript() or "").parent), *os.get_exec_path()])

from rpy2 import rinterface, robjects
from rpy2.rinterface_lib.embedded import RRuntimeError

__all__ = ["genes_by_cells", "integers", "matrix", "robjects", "run"]


def matrix(values: np.ndarray) -> Any:
    return robjects.r["matrix"](robjects.FloatVector(values.ravel(order="F").tolist()), nrow=len(values))


def integers(values: np.ndarray) -> Any:
    return rinterface.IntSexpVector.from_memoryview(np.array(values, dtype=np.int32).data)


def genes_by_cells(x: csr_array) -> Any:
    """The slots of a dgCMatrix: compressed rows of cells by genes are compressed columns of its transpose."""
    values = rinterface.FloatSexpVector.from_memoryview(np.array(x.data, dtype=np.float64).data)
    return robjects.r["list"](i=integers(x.indices), p=integers(x.indptr), x=values, dim=integers(x.shape[::-1]))


def run(script: str, **variables: Any) -> np.ndarray:
    """The last value of one of this package's scripts.

    It gets variables, not arguments: Seurat logs the calls that led to it, and spelling out a matrix takes minutes.
    """
    environment = robjects.r["new.env"]()
    for name, value in variables.items():
        environment[name] = value
    try:
        return np.array(robjects.r["source"](str(Path(__file__).with_name(script)), local=environment).rx2("value"))
    except RRuntimeError as error:
        raise MethodError(f"R: {error}") from error
