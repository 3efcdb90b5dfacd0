"""Run what `as_annotator` describes."""

import pkgutil
import warnings
from typing import Any

import numpy as np

from camus.compute import Profiles, blocks, log_normalised
from camus.data import Embedding, Prediction, Task
from camus.errors import MethodWarning
from camus.plugin.adapt import AdaptedOptions, extras_of, is_model, usable


def transfer(method: Any, task: Task, options: AdaptedOptions) -> Prediction | Embedding:
    method = usable(pkgutil.resolve_name(method)) if isinstance(method, str) else method
    genes = _markers(task, options.genes)
    reference, query = (log_normalised(cells)[:, genes].toarray() for cells in (task.reference, task.query))
    labels = np.array(task.labels)
    if is_model(method):
        return _classified(_fitted(method, reference, labels, task.seed), query)
    extras = {"genes": [task.genes[gene] for gene in genes], "seed": task.seed}
    answer = method(reference, labels, query, **{name: extras[name] for name in extras_of(method)})
    if isinstance(answer, Prediction | Embedding):
        return answer
    answer = np.asarray(answer)
    return Prediction.from_probabilities(answer) if answer.ndim == 2 else Prediction(answer)


def _markers(task: Task, n: int) -> np.ndarray:
    """Each type's best, then each type's second best, and so on."""
    in_turn = Profiles.of(task.reference, task.labels).top_markers(n).T.ravel()
    return np.sort(list(dict.fromkeys(in_turn.tolist()))[:n])


def _fitted(classifier: Any, reference: np.ndarray, labels: np.ndarray, seed: int) -> Any:
    from sklearn.base import clone
    from sklearn.exceptions import ConvergenceWarning

    model = clone(classifier, safe=False)
    if hasattr(model, "get_params"):
        unset = [name for name, value in model.get_params().items() if value is None]
        model.set_params(**{name: seed for name in unset if name.rpartition("__")[2] == "random_state"})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        model.fit(reference, labels)
    for warning in caught:
        if issubclass(warning.category, ConvergenceWarning | MethodWarning):
            warnings.warn(str(warning.message).partition("\n")[0].rstrip(":"), MethodWarning, stacklevel=2)
    return model


def _classified(model: Any, query: np.ndarray) -> Prediction:
    """In blocks, since kernels and distances to the reference grow with both sides."""
    parts = [query[rows] for rows in blocks(len(query))]
    labels = np.concatenate([np.ravel(model.predict(part)) for part in parts])
    if not hasattr(model, "predict_proba"):
        return Prediction(labels)
    return Prediction(labels, np.vstack([model.predict_proba(part) for part in parts]))
