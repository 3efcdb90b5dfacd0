"""Drive an annotator of either form over a whole query, and check what it returns."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from camus.compute import (
    blocks,
    column_moments,
    fit_components,
    log_normalised,
    nearest,
    neighbour_average,
    one_hot,
    top_columns,
)
from camus.data import ABSTAIN, Cells, Embedding, Memo, Prediction, Task
from camus.errors import MethodError
from camus.plugin import Options

BLOCK_CELLS = 8192
VOTERS = 10


def run_annotator(
    code: Callable[..., Any], form: str, task: Task, options: Options, max_query_cells: int | None = None
) -> Prediction:
    if form == "inductive":
        return predict_in_blocks(code(task, options), task.query, task.n_types)
    if max_query_cells is None or len(task.query) <= max_query_cells:
        return _checked(_labelled(code(task, options), task), len(task.query), task.n_types)
    rows = np.sort(np.random.default_rng(task.seed).choice(len(task.query), max_query_cells, replace=False))
    homology = task.homology and replace(task.homology, query=task.homology.query.take(rows))
    sample = replace(task, query=task.query.take(rows), homology=homology, memo=Memo())
    return _extended(run_annotator(code, form, sample, options), rows, task)


def predict_in_blocks(predict: Callable[[Cells], Prediction], query: Cells, n_types: int) -> Prediction:
    pieces = (query.take(rows) for rows in blocks(len(query), BLOCK_CELLS))
    parts = [_checked(predict(cells), len(cells), n_types) for cells in pieces]
    tables = [part.probabilities for part in parts if part.probabilities is not None]
    labels = np.concatenate([part.labels for part in parts])
    return Prediction(labels, np.vstack(tables) if len(tables) == len(parts) else None)


def _labelled(result: Prediction | Embedding, task: Task) -> Prediction:
    if not isinstance(result, Embedding):
        return result
    if not (np.isfinite(result.reference).all() and np.isfinite(result.query).all()):
        raise MethodError("the method returned an embedding with non-finite values")
    voters = neighbour_average(nearest(result.reference, result.query, VOTERS)[0], len(task.reference))
    return Prediction.from_probabilities((voters @ one_hot(task.labels, task.n_types)).toarray())


def _extended(sampled: Prediction, rows: np.ndarray, task: Task) -> Prediction:
    """Cells outside the sample take the mean vote of their nearest sampled cells."""
    x = log_normalised(task.query)
    x = x[:, np.sort(top_columns(column_moments(x)[1], 2000))]
    points = fit_components(x, 30, seed=task.seed).project(x)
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
