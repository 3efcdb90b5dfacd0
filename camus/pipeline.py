"""The way of the data: run jobs, harmonise labels, combine, score, choose. Every command goes through here."""

import pkgutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from camus.choose import choose
from camus.contest import SINGLE, Candidate, Contest, Reference, Scores
from camus.data import Neighbourhood
from camus.errors import InputError, NoResultError, describe
from camus.genes.features import shared_features
from camus.inputs import Inputs
from camus.labels.harmonise import Harmony, harmonise
from camus.labels.sources import LabelSource
from camus.labels.vocabulary import recode
from camus.plan import Plan
from camus.plugin import Annotator
from camus.record import run_record
from camus.result import Result
from camus.run.jobs import Outcome
from camus.run.pool import Failure
from camus.run.runner import Pending, Prepared, Runner

COLUMN = "column"


class Run:
    """One query's contest. Methods run in the background while the query is clustered."""

    def __init__(self, plan: Plan, inputs: Inputs, runner: Runner) -> None:
        self.plan, self.inputs, self.runner = plan, inputs, runner
        self.warnings = [*plan.warnings, *inputs.warnings]
        self.prepared = {
            name: runner.prepare([reference.data], reference.features, reference.data.labels.codes, reference.match)
            for name, reference in inputs.references.items()
        }
        pending = self._start_jobs()
        neighbourhood: Neighbourhood = plan.preclusterer.load()(inputs.query.cells, plan.config.seed)
        self.confusions = self._diagnose()
        self.candidates, self.harmony = self._harmonised(pending)
        labelled = [candidate for candidate in self.candidates if candidate.labels is not None]
        self.resolution, clusters = self._precluster(neighbourhood, labelled)
        vocabulary = self.harmony.vocabulary
        self.contest = Contest(
            query=inputs.query.cells,
            graph=neighbourhood.graph,
            clusters=clusters,
            vocabulary=vocabulary,
            references=[
                Reference(name, partial(prepared.pairing.task, plan.config.seed), vocabulary.codes[name])
                for name, prepared in self.prepared.items()
            ],
            markers=self._markers(),
            candidates=labelled,
            annotate_stacked=self._annotate_stacked,
            seed=plan.config.seed,
        )
        self._combine()

    def result(self) -> Result:
        if not self.contest.candidates:
            raise NoResultError.of({candidate.name: candidate.status for candidate in self.candidates})
        scorer = self.plan.scorer
        scores: Scores = scorer.load()(self.contest, self.plan.options_of(scorer))
        choice = choose(self.contest, self.candidates, scores, self.inputs, self.harmony)
        warnings = [*self.warnings, *scores.notes, *choice.warnings]
        record = run_record(self.plan, self.inputs, self.runner.seeds, self.confusions, warnings)
        record["preclustering"] = {"resolution": self.resolution, "clusters": int(self.contest.clusters.max()) + 1}
        return Result(choice.labels, choice.ranking, choice.candidates, self.harmony.table(), record)

    def _start_jobs(self) -> list[tuple[Candidate, Pending]]:
        prepared: dict[str, Prepared | Failure] = dict(self.prepared)
        prepared |= {name: Failure(f"unusable reference: {why}") for name, why in self.inputs.unusable.items()}
        # Method by method, so that workers prepare different references instead of waiting for the same one.
        pending = [
            self._start(pairing, method, name, (name,), SINGLE)
            for method in self.plan.methods
            for name, pairing in prepared.items()
        ]
        for number, (path, annotator) in enumerate(self.plan.models.items()):
            repeated = path.stem in [other.stem for other in self.plan.models][:number]
            draft = _draft(f"{path.stem}{f'_{number + 1}' * repeated}:pretrained", annotator, (), SINGLE)
            pending.append((draft, self.runner.apply_model(path, annotator, draft.name)))
        return pending

    def _start(
        self, prepared: Prepared | Failure, method: Annotator, prefix: str, references: tuple[str, ...], strategy: str
    ) -> tuple[Candidate, Pending]:
        draft = _draft(f"{prefix}:{method.name}", method, references, strategy)
        return draft, self.runner.annotate(prepared, method, draft.name)

    def _harmonised(self, pending: list[tuple[Candidate, Pending]]) -> tuple[list[Candidate], Harmony]:
        """The single candidates, the user's columns among them, in one vocabulary."""
        query = self.inputs.query
        sources = [LabelSource.of_reference(reference.data) for reference in self.inputs.references.values()]
        for draft, job in pending:
            if not draft.references and isinstance(outcome := job.result(), Outcome):  # a model names its own types
                sources.append(LabelSource.on_query(draft.name, query, outcome.labels, outcome.types))
        taken = {
            "cell",
            *self.inputs.references,
            *(self.plan.config.strategies or ()),
            *(draft.name for draft, _ in pending),
        }
        columns = {f"{COLUMN}:{name}" if name in taken else name: labels for name, labels in query.columns.items()}
        sources += [LabelSource.on_query(name, query, labels.codes, labels.types) for name, labels in columns.items()]
        if self.inputs.markers:
            sources.append(LabelSource.of_markers(list(self.inputs.markers)))
        harmony = harmonise(sources, self.inputs.rules, self.inputs.tables, automatic=bool(self.plan.config.harmonise))
        self.warnings += harmony.warnings
        codes = harmony.vocabulary.codes
        candidates = [
            self._completed(draft, job.result(), codes.get((*draft.references, draft.name)[0]))
            for draft, job in pending
        ]
        for name, labels in columns.items():
            candidates.append(Candidate(name=name, method=COLUMN, labels=recode(labels.codes, codes[name])))
        return candidates, harmony

    def _completed(self, draft: Candidate, outcome: Outcome | Failure, types: np.ndarray | None) -> Candidate:
        if isinstance(outcome, Failure):
            return replace(draft, status=outcome.reason, seconds=outcome.seconds)
        assert types is not None
        self.warnings += [f"{draft.name}: {warning}" for warning in outcome.warnings]
        probabilities = outcome.probabilities if outcome.has_probabilities else None
        labels = recode(outcome.labels, types)
        return replace(draft, labels=labels, probabilities=probabilities, types=types, seconds=outcome.seconds)

    def _annotate_stacked(self, names: Sequence[str], strategy: str) -> list[Candidate]:
        references = [self.inputs.references[name] for name in names]
        features = shared_features([reference.match for reference in references])
        codes = self.contest.vocabulary.codes
        labels, types = pd.factorize(np.concatenate([codes[r.data.name][r.data.labels.codes] for r in references]))
        prepared: Prepared | Failure
        if len(features) < self.plan.modality.min_shared_genes:
            prepared = Failure(f"skipped: only {len(features)} genes are in every reference")
        else:
            prepared = self.runner.prepare([reference.data for reference in references], features, labels)
        pending = [self._start(prepared, method, strategy, tuple(names), strategy) for method in self.plan.methods]
        return [self._completed(draft, job.result(), types) for draft, job in pending]

    def _combine(self) -> None:
        for strategy in self.plan.strategies if self.contest.candidates else ():
            try:
                made = list(strategy.load()(self.contest, self.plan.options_of(strategy)))
            except Exception as error:
                made = [Candidate(name=strategy.name, method="", strategy=strategy.name, status=describe(error))]
            self.candidates += made
            self.contest.candidates += [candidate for candidate in made if candidate.labels is not None]

    def _precluster(self, neighbourhood: Neighbourhood, candidates: list[Candidate]) -> tuple[float, np.ndarray]:
        resolution = self.plan.config.resolution
        if isinstance(resolution, float) or not candidates:
            resolution = resolution if isinstance(resolution, float) else self.plan.modality.resolution
            return resolution, neighbourhood.cluster(resolution)
        counts = [np.count_nonzero(np.bincount(candidate.codes + 1)[1:]) for candidate in candidates]
        return search_resolution(neighbourhood, float(np.median(counts)), self.plan.modality.resolution)

    def _markers(self) -> dict[int, np.ndarray]:
        markers: dict[int, np.ndarray] = {}
        codes = self.harmony.vocabulary.codes.get(LabelSource.MARKERS, ())
        for code, genes in zip(codes, self.inputs.markers.values(), strict=True):
            markers[int(code)] = np.union1d(markers.get(int(code), genes), genes)
        return markers

    def _diagnose(self) -> dict[str, list[tuple[str, str, float]]]:
        """Per reference: a type, the type that it is mistaken for on the shared genes, and how often."""
        confusions = {}
        for name, prepared in self.prepared.items() if self.plan.modality.diagnose else ():
            types = self.inputs.references[name].data.labels.types
            found = pkgutil.resolve_name(str(self.plan.modality.diagnose))(prepared.pairing.task(self.plan.config.seed))
            confusions[name] = [(types[first], types[second], round(float(rate), 3)) for first, second, rate in found]
            if found:
                listed = "; ".join(f"{a} is taken for {b} ({rate:.0%})" for a, b, rate in confusions[name])
                self.warnings.append(f"{name}: the shared genes cannot separate some types. {listed}.")
        return confusions


@contextmanager
def contested(plan: Plan, inputs: Inputs, cache: Path | None) -> Iterator[Run]:
    """A run whose candidates are complete. Its references can be loaded until the block ends."""
    console = Console(stderr=True)
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    visible = console.is_terminal or console.is_jupyter
    with (
        tempfile.TemporaryDirectory(prefix="camus-", ignore_cleanup_errors=True) as scratch,
        Progress(*columns, console=console, transient=True, disable=not visible) as progress,
    ):
        cache = (cache or Path(scratch)).absolute()
        try:
            cache.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot create the folder {cache}: {error.strerror}. Choose another.") from error
        with closing(Runner(plan, inputs, Path(scratch), cache, progress)) as runner:
            yield Run(plan, inputs, runner)


def search_resolution(neighbourhood: Neighbourhood, target: float, start: float) -> tuple[float, np.ndarray]:
    """Bisect for the resolution that gives the number of clusters nearest the target."""
    tried, resolution, factor = [], start, 4.0
    for _ in range(8):
        clusters = neighbourhood.cluster(resolution)
        miss = clusters.max() + 1 - target
        tried.append((abs(miss), resolution, clusters))
        if abs(miss) <= 0.5:
            break
        resolution, factor = resolution / factor if miss > 0 else resolution * factor, factor**0.6
    return min(tried, key=lambda attempt: attempt[0])[1:]


def _draft(name: str, annotator: Annotator, references: tuple[str, ...], strategy: str) -> Candidate:
    return Candidate(
        name=name,
        method=annotator.name,
        references=references,
        strategy=strategy,
        graded=annotator.probabilities,
        uses_query_clusters=annotator.uses_query_clusters,
    )
