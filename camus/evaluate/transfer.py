"""The benchmark's metrics of one label transfer: on cells of common types, and of types that the reference lacks."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from camus.compute import uncertainty
from camus.errors import InputError
from camus.evaluate.metrics import annotation_quality

# The four that the ranking averages.
COMMON = ["overall_accuracy", "balanced_accuracy", "macro_f1", "weighted_accuracy"]
SPECIFIC = ["specific_weighted_accuracy", "entropy", "enrichment", "entropy_enrichment_f1"]
OVER_ALL_CELLS = ["overall_accuracy", "weighted_accuracy", "macro_f1", "macro_precision", "macro_recall"]
METRICS = [*COMMON, "macro_precision", "macro_recall", *SPECIFIC, *(f"all_{name}" for name in OVER_ALL_CELLS)]


def transfer_metrics(
    truth: ArrayLike,
    probabilities: pd.DataFrame,
    reference_labels: ArrayLike,
    *,
    similarity: pd.DataFrame | None = None,
    predicted: ArrayLike | None = None,
) -> dict[str, float]:
    """Every metric of one transfer. Those of a kind of cell that the query does not have are NaN.

    Parameters
    ----------
    truth
        The type of each query cell.
    probabilities
        Query cells by the reference's types. A type without a column has probability 0.
    reference_labels
        The type of each reference cell.
    similarity
        Query types by reference types, for weighted accuracy. By default a type is similar only to itself.
    predicted
        The labels, where they are not the likeliest types: they were sampled, or the method abstained.
    """
    shares = pd.Series(np.asarray(reference_labels, dtype=object)).value_counts(normalize=True, sort=False)
    if strangers := [name for name in probabilities.columns if name not in shares.index]:
        raise InputError(f"The probabilities have a column {strangers[0]!r}, which is no type of the reference.")
    true = np.asarray(truth, dtype=object)
    guessed = np.asarray(probabilities.idxmax(axis=1) if predicted is None else predicted, dtype=object)
    if not len(true) == len(guessed) == len(probabilities):
        raise InputError(f"Give one row of probabilities and one label for each of the {len(true)} query cells.")
    table = probabilities.reindex(columns=shares.index, fill_value=0.0)
    credit, common = _credit(true, table, similarity), pd.Index(true).isin(shares.index)
    found = {f"all_{name}": value for name, value in _marks(true, guessed, credit).items()}
    found |= _marks(true[common], guessed[common], credit[common])
    if not common.all():
        found |= entropy_and_enrichment(table.to_numpy()[~common], shares.to_numpy())
        found["specific_weighted_accuracy"] = credit[~common].mean()
    return {name: float(found.get(name, np.nan)) for name in METRICS}


def weighted_accuracy(truth: ArrayLike, probabilities: pd.DataFrame, similarity: pd.DataFrame | None = None) -> float:
    """The mean probability that cells give to each type, weighed by its similarity to their true type."""
    return float(_credit(np.asarray(truth, dtype=object), probabilities, similarity).mean())


def entropy_and_enrichment(probabilities: ArrayLike, shares: ArrayLike) -> dict[str, float]:
    """How undecided a method is, relative to the reference's `shares` of types. High entropy is good on new types."""
    per_cell = uncertainty(np.asarray(probabilities, dtype=np.float64), np.asarray(shares, dtype=np.float64))
    entropy, enrichment = (float(values.mean()) for values in per_cell)
    f1 = 2 * entropy * (1 - enrichment) / max(entropy + 1 - enrichment, 1e-12)
    return {"entropy": entropy, "enrichment": enrichment, "entropy_enrichment_f1": f1}


def _credit(truth: np.ndarray, probabilities: pd.DataFrame, similarity: pd.DataFrame | None) -> np.ndarray:
    codes, types = pd.factorize(truth, use_na_sentinel=False)
    if similarity is None:
        weights = np.equal.outer(types, probabilities.columns.to_numpy(dtype=object))
    else:
        weights = similarity.reindex(index=types, columns=probabilities.columns).to_numpy(dtype=np.float64)
        if len(gaps := np.argwhere(~np.isfinite(weights))):
            row, column = types[gaps[0, 0]], probabilities.columns[gaps[0, 1]]
            raise InputError(f"The similarity has no value for the query's {row!r} and the reference's {column!r}.")
    return np.asarray(np.sum(weights[codes] * probabilities.to_numpy(), axis=1))


def _marks(truth: np.ndarray, predicted: np.ndarray, credit: np.ndarray) -> dict[str, float]:
    """Macro precision and recall run over true and predicted types alike; balanced accuracy over the true ones."""
    if not len(truth):
        return {}
    quality, backwards = annotation_quality(truth, predicted), annotation_quality(predicted, truth)
    union = len({*truth, *predicted})
    return quality | {
        "overall_accuracy": quality["accuracy"],
        "weighted_accuracy": credit.mean(),
        "macro_precision": backwards["balanced_accuracy"] * len(set(predicted)) / union,
        "macro_recall": quality["balanced_accuracy"] * len(set(truth)) / union,
    }
