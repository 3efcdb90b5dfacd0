"""Drive an annotator of either form over a whole query, and check what it returns."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from camus.compute import (
    blocks,
    column_moments,
    fit_components,
    log_normalised,
    lsi,
    nearest,
    neighbour_average,
    neighbour_votes,
    one_hot,
    sample_per_group,
    top_columns,
    unit_rows,
)
from camus.data import ABSTAIN, Cells, Embedding, Memo, Prediction, Task
from camus.errors import MethodError, MethodWarning
from camus.plugin import Annotator, EmbeddingOptions, Options

BLOCK_CELLS = 8192
VOTERS = 10
SPARED_CELLS = 10


@dataclass(frozen=True)
class Form:
    """How to drive a method: all of its description that a worker needs."""

    name: str
    max_query_cells: int | None = None
    max_reference_cells: int | None = None

    @classmethod
    def of(cls, annotator: Annotator) -> Self:
        return cls(annotator.form, annotator.max_query_cells, annotator.max_reference_cells)


def run_annotator(code: Callable[..., Any], form: Form, task: Task, options: Options) -> Prediction:
    if len(task.reference) > (form.max_reference_cells or len(task.reference)):
        task = _with_fewer_references(task, form.max_reference_cells or 0)
    if form.name == "inductive":
        return predict_in_blocks(code(task, options), task.query, task.n_types)
    if form.max_query_cells is None or len(task.query) <= form.max_query_cells:
        return _checked(_labelled(code(task, options), task, options), len(task.query), task.n_types)
    _warn(f"fitted on {form.max_query_cells:,} of {len(task.query):,} query cells; the rest follow their neighbours")
    rows = np.sort(np.random.default_rng(task.seed).choice(len(task.query), form.max_query_cells, replace=False))
    homology = task.homology and replace(task.homology, query=task.homology.query.take(rows))
    sample = replace(task, query=task.query.take(rows), homology=homology, memo=Memo())
    return _extended(run_annotator(code, Form(form.name), sample, options), rows, task)


def predict_in_blocks(predict: Callable[[Cells], Prediction], query: Cells, n_types: int) -> Prediction:
    pieces = (query.take(rows) for rows in blocks(len(query), BLOCK_CELLS))
    parts = [_checked(predict(cells), len(cells), n_types) for cells in pieces]
    tables = [part.probabilities for part in parts if part.probabilities is not None]
    labels = np.concatenate([part.labels for part in parts])
    return Prediction(labels, np.vstack(tables) if len(tables) == len(parts) else None)


def _with_fewer_references(task: Task, limit: int) -> Task:
    quotas = np.maximum(np.bincount(task.labels) * limit // len(task.labels), SPARED_CELLS)
    rows = sample_per_group(task.labels, quotas, np.random.default_rng(task.seed))
    _warn(f"fitted on {len(rows):,} of {len(task.reference):,} reference cells")

    def reduced(whole: Task) -> Task:
        homology = whole.homology and replace(whole.homology, reference=whole.homology.reference.take(rows))
        sample = {"reference": whole.reference.take(rows), "labels": whole.labels[rows], "homology": homology}
        return replace(whole, **sample, bridge=whole.bridge and reduced(whole.bridge), memo=Memo())

    return reduced(task)


def _warn(text: str) -> None:
    warnings.warn(text, MethodWarning, stacklevel=2)


def _labelled(result: Prediction | Embedding, task: Task, options: Options) -> Prediction:
    if not isinstance(result, Embedding):
        return result
    if not (np.isfinite(result.reference).all() and np.isfinite(result.query).all()):
        raise MethodError("the method returned an embedding with non-finite values")
    k = options.k if isinstance(options, EmbeddingOptions) else VOTERS
    return Prediction.from_probabilities(neighbour_votes(result.reference, task.labels, result.query, k))


def _own_space(cells: Cells, seed: int) -> np.ndarray:
    if cells.peaks is not None:
        return unit_rows(lsi(cells.peaks)[:, 1:30])
    x = log_normalised(cells)
    x = x[:, np.sort(top_columns(column_moments(x)[1], 2000))]
    return fit_components(x, 30, seed=seed).project(x)


def _extended(sampled: Prediction, rows: np.ndarray, task: Task) -> Prediction:
    """Cells outside the sample take the mean vote of their nearest sampled cells."""
    points = _own_space(task.query, task.seed)
    voters = neighbour_average(nearest(points[rows], points, VOTERS)[0], len(rows))
    labels = (voters @ one_hot(sampled.labels - ABSTAIN, task.n_types + 1)).argmax(axis=1) + ABSTAIN
    labels[rows] = sampled.labels
    if sampled.probabilities is None:
        return Prediction(labels)
    probabilities = voters @ sampled.probabilities
    probabilities[rows] = sampled.probabilities
    return Prediction(labels, probabilities)


def _checked(prediction: Prediction, n_cells: int, n_types: int) -> Prediction:
    if not isinstance(prediction, Prediction):
        raise MethodError(f"the method returned a {type(prediction).__name__}, not a Prediction")
    labels, probabilities = np.asarray(prediction.labels), prediction.probabilities
    if labels.shape != (n_cells,) or labels.dtype.kind not in "iu" or labels.min() < ABSTAIN or labels.max() >= n_types:
        raise MethodError(f"the method must return one type code from -1 to {n_types - 1} for each of {n_cells} cells")
    if probabilities is not None:
        probabilities = np.asarray(probabilities, dtype=np.float32)
        if probabilities.shape != (n_cells, n_types) or not np.isfinite(probabilities).all() or probabilities.min() < 0:
            raise MethodError(f"the method's probabilities must be {n_cells} by {n_types}, finite and not negative")
    return Prediction(labels.astype(np.int32), probabilities)
