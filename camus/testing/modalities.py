"""The contract of a modality, which is checked by whole runs."""

from typing import Any

import joblib
import numpy as np
import pandas as pd
from anndata import AnnData

import camus
from camus.contest import OK
from camus.plugin import Modality
from camus.plugin.registry import registry
from camus.testing.examples import AWKWARD_TYPES, simulate
from camus.testing.judge import SEED_IT, Judge


def check_modality(
    modality: Modality,
    query: AnnData | None = None,
    reference: AnnData | None = None,
    label_key: str = "cell_type",
    *,
    min_accuracy: float = 0.9,
    **settings: Any,
) -> None:
    """Raise an `AssertionError` unless an installed modality keeps its contract. It makes two whole runs.

    All that it names must exist. Its default panel must run, and label shuffled cells in their order and under
    awkward type names, with valid confidences; leave both inputs alone; and repeat itself.

    Parameters
    ----------
    query, reference
        Small data of this kind, both with the true types in `obs[label_key]`; the query's are hidden from the run.
        By default, simulated counts whose features are marked as the modality's assay.
    settings
        What else `camus.annotate` needs.
    """
    judge = Judge(modality.name)
    _check_names(judge, modality)
    query, reference = (
        _simulated(modality, seed) if one is None else one for seed, one in enumerate((query, reference))
    )
    query, reference = query[np.random.default_rng(0).permutation(len(query))].copy(), reference.copy()
    awkward = dict(zip(reference.obs[label_key].unique(), AWKWARD_TYPES, strict=False))
    truth, labels = ([awkward.get(name, str(name)) for name in side.obs.pop(label_key)] for side in (query, reference))
    reference.obs[label_key] = labels

    settings = {"modality": modality.name, "jobs": 1, **settings}

    def run() -> "camus.Result":
        before = _content(query), _content(reference)
        with judge.running("in a run on its default panel"):
            result = camus.annotate(query, reference, label_key, **settings)
        judge.require(before == (_content(query), _content(reference)), "changes the user's data. Copy in its reader.")
        return result

    result = run()
    for row in result.ranking.itertuples():
        ran = row.status == OK or row.n_types > 1 or row.status.startswith("skipped")
        judge.require(ran, f"has {row.method} in its panel, which does not work there ({row.status}). Mend or drop it.")
    judge.require(
        result.labels["cell"].tolist() == query.obs_names.tolist(),
        "drops or reorders cells. Its reader must keep every cell of the query, in its order.",
    )
    guesses = result.labels["best_guess"].tolist()
    found, true = pd.factorize(pd.Series([*guesses, *truth]))[0].reshape(2, -1)
    judge.accurate(found, true, min_accuracy, "Check each method of its panel with check_annotator.")
    judge.require(
        result.labels["confidence"].between(0, 1).all(), "gives confidences outside 0 to 1. Check its scorer."
    )
    repeats = run().labels.equals(result.labels)
    judge.require(repeats, f"gives another result for the same seed. {SEED_IT.format(seed='config.seed')}")


def _check_names(judge: Judge, modality: Modality) -> None:
    plugins = registry()
    failures = "".join(f" Plugin {name} failed to load: {why}." for name, why in plugins.failures.items())
    judge.require(
        plugins.modalities.get(modality.name) == modality,
        f"is not installed. Return it from camus_modalities, and install the package with pip.{failures}",
    )
    judge.require("fast" in modality.panels, 'needs a panel called "fast", which is the default.')
    known = modality.assay in ("genes", "peaks") or modality.marked_by
    judge.require(known, f"needs marked_by, to say which features of a file are {modality.assay}.")
    methods = [name for names in (*modality.panels.values(), modality.originals) for name in names]
    named = {
        "annotators": methods,
        "preclusterers": (modality.preclusterer, modality.paper_preclusterer),
        "scorers": (modality.scorer, modality.paper_scorer),
        "strategies": (*modality.strategies, *modality.paper_strategies),
        "components": (*modality.options, *modality.paper_options),
    }
    for kind, names in named.items():
        for name in names:
            choices = getattr(plugins, kind)
            judge.require(name in choices, f"names {name!r}, which is not among the {kind}: {', '.join(choices)}.")


def _simulated(modality: Modality, seed: int) -> AnnData:
    adata = simulate(seed=seed)
    if modality.marked_by:
        adata.var["feature_types"] = modality.assay
    if modality.has_coordinates:
        adata.obsm["spatial"] = np.random.default_rng(seed).random((len(adata), 2))
    return adata


def _content(adata: AnnData) -> str:
    tables = [table.to_csv() for table in (adata.obs, adata.var)]
    return str(joblib.hash([adata.X, tables, dict(adata.layers), dict(adata.obsm), sorted(adata.uns)]))
