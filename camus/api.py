"""The Python interface. The command line calls these functions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from camus.compute import adjusted_mutual_information
from camus.config import Config, load_config
from camus.errors import InputError
from camus.inputs import References, input_files, name_references, read_inputs
from camus.pipeline import Run, contested
from camus.plan import make_plan
from camus.read.dataset import Source
from camus.result import FILES, LABEL_MAP, Result, check_folder

Folder = str | PathLike[str] | None
ConfigSource = Config | str | Path | None


def annotate(
    query: Source,
    references: References = None,
    label_key: str | None = None,
    *,
    out: Folder = None,
    config: ConfigSource = None,
    **settings: Any,
) -> Result:
    """Run a panel of methods over the references, combine and rank the results, and return the best labels.

    Parameters
    ----------
    query
        An AnnData or the path of an .h5ad file. No input is ever changed.
    references
        One such, a list of them, or a dict by name.
    label_key
        The column of the references' `obs` that holds the cell types.
    out
        A folder for the result and its cache. By default nothing is kept on disk.
    config, settings
        A `Config` or a YAML file, and keywords that override it, such as `orthologs`, `modality` or `methods`.
    """
    return _run(query, references, load_config(config, label_key=label_key, **settings), out, annotate=True)


def rank(
    adata: Source,
    columns: str | Sequence[str] | None = None,
    references: References = None,
    *,
    out: Folder = None,
    config: ConfigSource = None,
    **settings: Any,
) -> Result:
    """Rank annotations that are already columns of `adata.obs`. References and markers serve as evidence only.

    The other parameters are those of `annotate`.
    """
    return _run(adata, references, load_config(config, columns=columns, **settings), out, annotate=False)


def score(labels: ArrayLike, clusters: ArrayLike) -> float:
    """The paper's CAMUS score: adjusted mutual information. Missing values form one more group."""
    first, second = (pd.factorize(np.asarray(values, dtype=object).ravel())[0] for values in (labels, clusters))
    if len(first) != len(second) or not len(first):
        raise InputError(f"Give one label and one cluster per cell, not {len(first)} and {len(second)}.")
    return adjusted_mutual_information(first, second)


@contextmanager
def started(query: Source, references: References, config: Config, *, annotate: bool) -> Iterator[Run]:
    """Check the input, then run up to the complete set of candidates."""
    named = name_references(references, config)
    plan = make_plan(config, annotate=annotate)
    if not annotate and not config.columns:
        raise InputError("Name the columns to rank, with --columns.")
    if not ((named and plan.methods) or config.columns or config.models):
        raise InputError("There is nothing to run: give a reference with --ref, and at least one method.")
    input_files(query, named, config)
    with contested(plan, read_inputs(query, named, plan), config.cache) as run:
        yield run


def _run(query: Source, references: References, config: Config, out: Folder, *, annotate: bool) -> Result:
    keep: list[str] = []
    if out is not None:
        files = {path.resolve() for path in input_files(query, name_references(references, config), config)}
        keep = [file for file in FILES if (Path(out) / file).resolve() in files]
        # Correcting label_map.csv in place and running again is the intended use, so that one file is spared.
        if keep and (keep != [LABEL_MAP] or config.label_map is None):
            raise InputError(f"The result would replace the input {Path(out) / keep[0]}. Choose another folder.")
        check_folder(Path(out), keep)
        config = config.model_copy(update={"cache": config.cache or Path(out) / "cache"})
    with started(query, references, config, annotate=annotate) as run:
        result = run.result()
    if out is not None:
        try:
            result.save(out, keep=keep)
        except OSError as error:
            raise InputError(f"Cannot write to {out}: {error.strerror}. Choose another folder.") from error
    return result
