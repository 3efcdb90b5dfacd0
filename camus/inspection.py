"""What a file holds, and what a run would take from it."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from camus.config import Config, load_config
from camus.errors import InputError
from camus.infer import modality_of
from camus.labels.spelling import are_codes, encode
from camus.plan import make_plan
from camus.read.columns import with_tables
from camus.read.features import Assay
from camus.read.intervals import is_fragments
from camus.read.matrix import scale_of
from camus.read.query import describe_query, open_query
from camus.read.source import Sample, Source

LABEL_WORDS = re.compile(r"type|label|annot|class|ident$|cluster|leiden|louvain|lineage|subset|population", re.I)
BATCH_WORDS = re.compile(r"batch|sample|donor|patient|subject|individual|section|slide|library|replicate|^orig", re.I)
OTHER_WORDS = re.compile(r"sex|gender|tissue|disease|assay|organism|stage|ethnic|suspension|phase|term_id", re.I)
MOST_VALUES = 1_000
CHECKED_CELLS = 50_000


def inspect(source: Source, **settings: Any) -> dict[str, Any]:
    """Describe a file or object: its matrices, genes and columns, and what a run with these settings would use.

    `problem` says why a run would refuse it. A file that cannot be opened at all raises `InputError`.
    """
    config = load_config(**settings)
    if is_fragments(source):
        return {"format": "fragments"} | _plan(None, config)
    with open_query(source, config) as query:
        sample = query.samples[0]
        found: dict[str, Any] = {"format": sample.format} | _plan([sample], config)
        assay: Assay = found["features"]
        obs = with_tables(sample.assay(assay, config.query_settings.matrix).obs, config.query_settings.labels, (), "it")
        found |= {"cells": len(obs), "matrices": list(_matrices(sample, assay)), **_columns(obs)}
        try:
            whole = describe_query(query, config, assay, has_coordinates=found["coordinates"])
            data, pieces = whole.data, np.array_split(np.arange(len(obs)), len(obs) // CHECKED_CELLS + 1)
            n_empty = sum(int(np.sum(np.diff(whole.values(rows).indptr) == 0)) for rows in pieces)
        except InputError as error:
            return found | {"problem": str(error)}
    names = [
        {
            "from": spelling.source,
            "kind": "Ensembl ids" if spelling.are_ids else "names",
            "repeated": int(np.sum(spelling.names != "")) - len(set(spelling.names) - {""}),
            "examples": spelling.names[:3].tolist(),
        }
        for spelling in data.genes.spellings
        if spelling.distinct
    ]
    return found | {
        "used": {key: data.record[key] for key in ("matrix", "kind", "genes", "other_features_left_out")},
        "feature_names": names,
        "empty_cells": n_empty,
        "repeated_cell_names": int(data.cell_names.duplicated().sum()),
        "warnings": list(data.warnings),
    }


def _plan(samples: list[Sample] | None, config: Config) -> dict[str, Any]:
    modality = modality_of(samples, config)
    plan = make_plan(config.model_copy(update={"modality": modality.name}), annotate=True)
    return {
        "modality": modality.name,
        "features": modality.assay,
        "coordinates": modality.has_coordinates,
        "methods": [method.name for method in plan.methods],
    }


def _matrices(sample: Sample, assay: Assay) -> Iterator[dict[str, Any]]:
    for stored in sample.assays:
        for place, layer in stored.layers.items():
            try:
                kind: str = scale_of(layer, assay) or "empty"
            except Exception:  # reading the chosen one reports what is wrong with it
                kind = "unreadable"
            yield {"matrix": f"{stored.name}/{place}".lstrip("/"), "features": len(layer.var), "kind": kind}


def _columns(obs: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """Columns of a few values, by what their names suggest. Named types come before numbered clusters."""
    labels, batches = [], []
    for key, values in obs.items():
        if values.dtype.kind == "b" or not 1 < values.nunique() <= min(MOST_VALUES, len(obs) / 2):
            continue
        codes, types = encode(values)
        column = {"column": str(key), "values": len(types), "blank": int(np.sum(codes < 0)), "examples": types[:3]}
        named, numbers = bool(LABEL_WORDS.search(str(key))), pd.to_numeric(pd.Series(types), errors="coerce").notna()
        if BATCH_WORDS.search(str(key)):
            batches.append(column)
        elif len(types) > 1 and not OTHER_WORDS.search(str(key)) and (named or not numbers.all()):
            labels.append((all(are_codes(types)), not named, column))
    return {"label_columns": [one[2] for one in sorted(labels, key=lambda one: one[:2])], "batch_columns": batches}
