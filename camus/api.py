"""The Python interface. The command line calls these functions."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from camus.compute import adjusted_mutual_information
from camus.config import Config, load_config
from camus.destination import check_destination, spared
from camus.errors import InputError, writing_to
from camus.export import ANNOTATED, write_annotated
from camus.infer import modality_of
from camus.inputs import References, genes_of, input_files, name_references, read_inputs
from camus.like import SavedRun
from camus.panel import Panel
from camus.parts import in_parts
from camus.pipeline import Run
from camus.plan import make_plan
from camus.read.intervals import is_fragments
from camus.read.query import OpenQuery, Queries, name_samples, open_query
from camus.result import Result
from camus.run.runner import Runner, executing

Folder = str | PathLike[str] | None
ConfigSource = Config | str | Path | None


def annotate(
    query: Queries,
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
        An AnnData, a MuData or a path (docs/inputs.md lists the formats); for a cohort, a list of them or a dict by
        name. No input is ever changed.
    references
        One such, a list of them, or a dict by name.
    label_key
        The column of the references' `obs` that holds the cell types.
    out
        A folder for the result and its cache. By default nothing is kept on disk.
    config, settings
        A `Config` or a YAML file, and keywords that override it, such as `orthologs`, `methods`, `like`, or a Dask
        `client`.
    """
    return _run(query, references, load_config(config, label_key=label_key, **settings), out, annotate=True)


def rank(
    adata: Queries,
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
def started(query: Queries, references: References, config: Config, *, annotate: bool) -> Iterator[Run]:
    """Check the input, then run up to the complete set of candidates. The query is taken whole, whatever its size."""
    with _started(query, references, config, None, annotate, whole=True) as (run, *_):
        yield run


@contextmanager
def _started(
    query: Queries, references: References, config: Config, out: Path | None, annotate: bool, *, whole: bool = False
) -> Iterator[tuple[Run, list[OpenQuery], OpenQuery | None]]:
    """The run on the query's first part, all its parts if it has several, and the query if it is still open."""
    named = name_references(references, config)
    if saved := config.like and SavedRun.load(config.like):
        named, config = saved.sources(named), saved.settings(config)
    if not annotate and not config.columns:
        raise InputError("Name the columns to rank, with --columns.")
    if not ((named and config.methods != ()) or config.columns or config.models):
        raise InputError("There is nothing to run: give a reference with --ref, and at least one method.")
    files = input_files(query, named, config)
    if out is not None:
        check_destination(out, files, config)
        config = config.model_copy(update={"cache": config.cache or out / "cache"})
    with ExitStack() as files_open, ExitStack() as running:
        fragments = _fragments(query, config)
        opened = (
            None if fragments else files_open.enter_context(open_query(query, config, partial(genes_of, named, config)))
        )
        modality = modality_of(opened.samples if opened else None, config)
        plan = make_plan(config.model_copy(update={"modality": modality.name}), annotate=annotate)
        executor = running.enter_context(executing(plan, len(named)))
        parts = opened.parts(modality.assay, plan.config) if opened and not whole else []
        inputs = read_inputs(parts[0] if parts else opened or fragments, named, plan)
        if saved:
            saved.check(inputs)
        if not (config.h5ad or parts):  # formats that are parsed whole would stay in memory beside the run
            files_open.close()
            opened = None
        if config.cache:
            with writing_to(f"the folder {config.cache}", "choose another"):
                config.cache.mkdir(parents=True, exist_ok=True)
        yield Run(Panel(Runner(plan, inputs, executor))), parts, opened


def _run(query: Queries, references: References, config: Config, out: Folder, *, annotate: bool) -> Result:
    folder = None if out is None else Path(out).expanduser()
    if config.h5ad and folder is None:
        raise InputError("h5ad needs a folder to write to: pass out, or use Result.add_to.")
    with _started(query, references, config, folder, annotate) as (run, parts, opened):
        result, settings = in_parts(run, parts) if parts else run.result(), run.plan.config
        result.run |= {"modality_inferred": not (config.modality or config.like), "working_folder": str(Path.cwd())}
        if folder is not None:
            try:
                result.save(folder, keep=spared(folder, settings))
                if opened and config.h5ad:
                    assay, matrix = run.plan.modality.assay, settings.query_settings.matrix
                    write_annotated(result, opened.samples, assay, matrix, folder / ANNOTATED)
            except OSError as error:
                raise InputError(f"Cannot write to {out}: {error.strerror or error}. Choose another folder.") from error
    return result


def _fragments(query: Queries, config: Config) -> Any:
    """The query's one file of fragments, which only a modality's own reader can read; None for matrices."""
    sources = list(name_samples(query).values())
    if not any(map(is_fragments, sources)):
        return None
    if len(sources) > 1 or config.h5ad:
        raise InputError(
            "Several samples and --h5ad need matrices, not fragments. Count the fragments on one set of peaks."
        )
    return sources[0]
