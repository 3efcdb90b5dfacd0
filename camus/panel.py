"""From jobs and the user's columns to candidates in one vocabulary."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from camus.contest import SINGLE, Candidate
from camus.labels.harmonise import Harmony, harmonise
from camus.labels.sources import LabelSource
from camus.labels.vocabulary import Vocabulary, recode
from camus.plugin import Annotator
from camus.run.executor import Failure, Outcome, Pending, finished
from camus.run.runner import Prepared, Runner

COLUMN = "column"
GIVEN_UP = Failure("failed on the first part")

Started = tuple[Candidate, Pending]


class Panel:
    """Starts every method on every reference, and every pretrained model, as soon as it is made.

    `given_up` names the candidates that failed on the first part of the query.
    """

    def __init__(self, runner: Runner, given_up: Collection[str] = ()) -> None:
        plan, inputs = self.plan, self.inputs = runner.plan, runner.inputs
        self.runner, self._given_up = runner, given_up
        self.warnings: list[str] = []
        self.prepared = {
            name: runner.prepare([reference], reference.data.labels.codes)
            for name, reference in inputs.references.items()
        }
        unusable = {name: Failure(f"unusable reference: {why}") for name, why in inputs.unusable.items()}
        pairings: dict[str, Prepared | Failure] = {**self.prepared, **unusable}
        # Method by method, so that workers prepare different references instead of waiting for the same one.
        self._methods = [
            self._start(pairing, method, name, (name,), SINGLE)
            for method in plan.methods
            for name, pairing in pairings.items()
        ]
        self._models: list[Started] = []
        for number, (path, annotator) in enumerate(plan.models.items(), 1):
            repeated = sum(other.stem == path.stem for other in plan.models) > 1
            draft = _draft(f"{path.stem}{f'_{number}' if repeated else ''}:pretrained", annotator, (), SINGLE)
            job = finished(GIVEN_UP) if draft.name in given_up else runner.apply_model(path, annotator, draft.name)
            self._models.append((draft, job))
        strategies = [strategy.name for strategy in plan.strategies]
        taken = {"cell", *inputs.references, *strategies, *(draft.name for draft, _ in self._methods + self._models)}
        taken |= {f"{strategy}:{method.name}" for strategy in strategies for method in plan.methods}
        self._columns = {
            f"{COLUMN}:{name}" if name in taken else name: labels for name, labels in inputs.query.columns.items()
        }

    def harmonise(self) -> Harmony:
        """Waits only for the pretrained models, whose types are not known before they load."""
        inputs, query = self.inputs, self.inputs.query
        sources = [LabelSource.of_reference(reference.data) for reference in inputs.references.values()]
        for draft, job in self._models:
            if isinstance(outcome := job.result(), Outcome):
                sources.append(LabelSource.on_query(draft.name, query, outcome.labels, outcome.types))
        sources += [LabelSource.on_query(name, query, own.codes, own.types) for name, own in self._columns.items()]
        if inputs.markers:
            sources.append(LabelSource.of_markers(list(inputs.markers)))
        return harmonise(sources, inputs.rules, inputs.tables, automatic=bool(self.plan.config.harmonise))

    def singles(self, vocabulary: Vocabulary) -> list[Candidate]:
        codes = vocabulary.codes
        return [
            *(self._completed(draft, job, codes.get(draft.references[0])) for draft, job in self._methods),
            *(self._completed(draft, job, codes.get(draft.name)) for draft, job in self._models),
            *(
                Candidate(name=name, method=COLUMN, labels=recode(own.codes, codes[name]))
                for name, own in self._columns.items()
            ),
        ]

    def stacked(self, vocabulary: Vocabulary, names: Sequence[str], strategy: str) -> list[Candidate]:
        """Every method on several references as one."""
        references = [self.inputs.references[name] for name in names]
        datasets = [reference.data for reference in references]
        labels, types = pd.factorize(np.concatenate([vocabulary.codes[d.name][d.labels.codes] for d in datasets]))
        prepared = self.runner.prepare(references, labels)
        started = [self._start(prepared, method, strategy, tuple(names), strategy) for method in self.plan.methods]
        return [self._completed(draft, job, types) for draft, job in started]

    def _start(
        self, prepared: Prepared | Failure, method: Annotator, prefix: str, references: tuple[str, ...], strategy: str
    ) -> Started:
        draft = _draft(f"{prefix}:{method.name}", method, references, strategy)
        draft = replace(draft, competes=method.name not in self.plan.bystanders)
        return draft, self.runner.annotate(GIVEN_UP if draft.name in self._given_up else prepared, method, draft.name)

    def _completed(self, draft: Candidate, job: Pending, types: np.ndarray | None) -> Candidate:
        outcome = job.result()
        if isinstance(outcome, Failure):
            return replace(draft, status=outcome.reason, seconds=outcome.seconds)
        assert types is not None
        self.warnings += [f"{draft.name}: {warning}" for warning in outcome.warnings]
        probabilities = outcome.probabilities if outcome.has_probabilities else None
        labels = recode(outcome.labels, types)
        return replace(draft, labels=labels, probabilities=probabilities, types=types, seconds=outcome.seconds)


def _draft(name: str, annotator: Annotator, references: tuple[str, ...], strategy: str) -> Candidate:
    return Candidate(
        name=name,
        method=annotator.name,
        references=references,
        strategy=strategy,
        graded=annotator.probabilities,
        uses_query_clusters=annotator.uses_query_clusters,
    )
