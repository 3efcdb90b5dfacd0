"""The paper's ensemble: one method's probabilities from each reference, averaged by their CAMUS scores."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from camus.compute import one_hot
from camus.contest import Candidate, Contest
from camus_plugins.catalogue.options import EnsembleOptions


def combine(contest: Contest, options: EnsembleOptions) -> Iterator[Candidate]:
    by_method: dict[str, list[Candidate]] = {}
    for candidate in contest.candidates:
        if candidate.votes and candidate.references and candidate.graded and candidate.probabilities:
            by_method.setdefault(candidate.method, []).append(candidate)
    for method, members in by_method.items():
        if len(members) > 1:
            started = time.perf_counter()
            probabilities = partial(_of_members, contest, members, options)
            labels = probabilities().argmax(axis=1).astype(np.int32)
            yield replace(
                members[0],
                name=f"ensemble:{method}",
                strategy="ensemble",
                references=tuple(member.references[0] for member in members),
                labels=labels,
                probabilities=probabilities,
                types=np.arange(len(contest.vocabulary)),
                seconds=time.perf_counter() - started,
            )


def average(tables: Iterable[tuple[np.ndarray, np.ndarray, float]], n_types: int, *, weigh_unique: bool) -> np.ndarray:
    """Average (probabilities, their types, score) tables; each type over the references that have it."""
    summed, weight_by_type, total = np.zeros((), np.float32), np.zeros(n_types, np.float32), 0.0
    for probabilities, types, score in tables:
        weight = max(score, 0) + 1e-9  # equal weights where no score is positive
        summed = summed + weight * (probabilities @ one_hot(types, n_types))
        weight_by_type[np.unique(types)] += weight
        total += weight
    averaged = summed / (total if weigh_unique else np.maximum(weight_by_type, 1e-30))
    return np.asarray(averaged / np.maximum(averaged.sum(axis=1, keepdims=True), 1e-30))


def _of_members(contest: Contest, members: list[Candidate], options: EnsembleOptions) -> np.ndarray:
    tables = (
        (member.probabilities(), member.types, contest.camus_score(member))
        for member in members
        if member.probabilities and member.types is not None
    )
    return average(tables, len(contest.vocabulary), weigh_unique=options.weigh_unique_types)
