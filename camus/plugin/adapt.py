"""Describe a scikit-learn classifier or a plain function as an annotator."""

import inspect
import pkgutil
import re
from dataclasses import dataclass, replace
from typing import Any

from pydantic import PositiveInt

from camus.errors import InputError
from camus.plugin.requirements import Importable
from camus.plugin.specs import Annotator, Options

MAX_REFERENCE_CELLS = 50_000  # by 2,000 genes, a dense matrix of 400 MB
WHAT_A_METHOD_IS = "a scikit-learn classifier, or a function of (reference, labels, query)"


class AdaptedOptions(Options):
    """`genes` is how many of the reference's best markers the classifier or function sees."""

    genes: PositiveInt = 2000


@dataclass(frozen=True)
class Deferred:
    """A `code` that calls "module:function" with `first` before its usual arguments, and imports it only then."""

    code: str
    first: Any

    def __call__(self, *arguments: Any) -> Any:
        return pkgutil.resolve_name(self.code)(self.first, *arguments)


def as_annotator(method: Any, name: str | None = None, **fields: Any) -> Annotator:
    """Describe a classifier or a function as a method for every modality.

    Both get dense cells by genes arrays of log-normalised values, and the reference's types as codes from 0.

    Parameters
    ----------
    method
        A scikit-learn classifier or pipeline, of which a fresh copy is fitted on each reference. Or a function of
        `(reference, labels, query)`, and of `genes` and `seed` if it has such parameters, that returns a code per
        query cell (-1 abstains) or cells by types probabilities. Or "module:name" of either, to import it on use.
    name
        By default, that of the class or function.
    fields
        Other fields of the `Annotator`, such as `citation` or `modalities`.
    """
    if isinstance(method, Annotator):
        return replace(method, name=name or method.name, **fields)
    described: dict[str, Any]
    if isinstance(method, str):
        described = {"name": method.rpartition(":")[2], "summary": method, "requires": (Importable(method),)}
    else:
        method = usable(method)
        own_name = getattr(method, "__name__", type(method).__name__).strip("<>")
        described = {"name": own_name, "summary": f"The function {own_name}"}
        if is_model(method):
            # Without memory addresses, since the summary is part of the cache key.
            summary = re.sub(r" at 0x\w+", "", " ".join(repr(method).split()))
            described |= {"summary": summary, "probabilities": hasattr(method, "predict_proba")}
    described |= {
        "name": name or described["name"],
        "code": Deferred("camus.plugin.adapted:transfer", method),
        "form": "joint",
        "modalities": None,
        "options": AdaptedOptions,
        "max_reference_cells": MAX_REFERENCE_CELLS,
    }
    return Annotator(**described | fields)


def is_model(method: Any) -> bool:
    return hasattr(method, "fit")


def usable(method: Any) -> Any:
    """The classifier or function itself; for a classifier's class, one with its defaults. All else is refused."""
    shown = getattr(method, "__name__", type(method).__name__)
    try:
        if not is_model(method):
            signature = inspect.signature(method)
            signature.bind("reference", "labels", "query", **dict.fromkeys(extras_of(method)))
            return method
        model = method() if isinstance(method, type) else method
    except (TypeError, ValueError) as error:
        raise InputError(f"{shown} cannot be a method ({error}). Give {WHAT_A_METHOD_IS}.") from error

    from sklearn.base import BaseEstimator, is_classifier

    # The numbers that a regressor or a clusterer predicts would pass for types.
    if not hasattr(model, "predict") or (isinstance(model, BaseEstimator) and not is_classifier(model)):
        cure = "A class of your own must derive from ClassifierMixin, before BaseEstimator."
        raise InputError(f"{shown} is not a classifier. Give {WHAT_A_METHOD_IS}. {cure}")
    return model


def extras_of(function: Any) -> list[str]:
    """Which of the optional arguments a plain function asks for."""
    return [name for name in ("genes", "seed") if name in inspect.signature(function).parameters]
