"""The way of the data: run jobs, harmonise labels, combine, score, choose, estimate. Every command comes here."""

import gc
import pkgutil
from dataclasses import replace
from functools import cache, partial

import numpy as np

from camus.choose import Choice, choose
from camus.contest import Candidate, Contest, Reference, Scores
from camus.data import Neighbourhood
from camus.errors import InputError, NoResultError, RunError, describe
from camus.estimate.assess import Assessment, assess
from camus.labels.harmonise import Harmony
from camus.panel import Panel
from camus.record import run_record
from camus.report.extracts import Extracts
from camus.report.gather import gather_extracts
from camus.result import Result


class Run:
    """The contest on one query, or on one part of it. `first` is the finished run on its first part."""

    assessment: Assessment

    def __init__(self, panel: Panel, first: "Run | None" = None) -> None:
        self.panel, self.first = panel, first
        plan, inputs, runner = self.plan, self.inputs, self.runner = panel.plan, panel.inputs, panel.runner
        neighbourhood: Neighbourhood = plan.preclusterer.load()(inputs.query.cells, plan.config.seed)
        neighbourhood = replace(neighbourhood, cluster=cache(neighbourhood.cluster))
        self.harmony: Harmony = first.harmony if first else panel.harmonise()
        self.confusions = {} if first else self._diagnose()
        vocabulary = self.harmony.vocabulary
        if isinstance(fixed := first.resolution if first else plan.config.resolution, float):
            neighbourhood.cluster(fixed)  # while the workers are still busy
        self.candidates = panel.singles(vocabulary)
        labelled = [candidate for candidate in self.candidates if candidate.labels is not None]
        self.resolution: float = fixed if isinstance(fixed, float) else self._searched(neighbourhood, labelled)
        self.contest = Contest(
            query=inputs.query.cells,
            graph=neighbourhood.graph,
            clusters=neighbourhood.cluster(self.resolution),
            cluster=cache(neighbourhood.rough or neighbourhood.cluster),
            vocabulary=vocabulary,
            references=[
                Reference(name, partial(runner.task, prepared), vocabulary.codes[name])
                for name, prepared in self.panel.prepared.items()
            ],
            markers=self._markers(),
            candidates=labelled,
            annotate_stacked=partial(self.panel.stacked, vocabulary),
            seed=plan.config.seed,
        )
        self._combine()

    def result(self) -> Result:
        if not self.contest.candidates:
            failure = NoResultError.of({candidate.name: candidate.status for candidate in self.candidates})
            # Without genes or a bridge nothing ties the query to a reference, which is a fault of the input.
            raise failure if self.inputs.query.cells.n_genes or self.inputs.query.bridge else InputError(str(failure))
        scorer = self.plan.scorer
        scores: Scores = scorer.load()(self.contest, self.plan.options_of(scorer))
        assessor = self.plan.assessor
        evidence = scores if assessor is scorer else assessor.load()(self.contest, self.plan.options_of(assessor))
        choice = self._choose(scores)
        earlier = self.first.assessment if self.first else None
        trust = self.assessment = assess(self.contest, evidence, choice, self.inputs, self.plan, earlier)
        stages = self.plan, self.inputs, self.harmony, self.panel
        warnings = [*(warning for stage in stages for warning in stage.warnings), *scores.notes, *choice.warnings]
        record = run_record(self.plan, self.inputs, self.runner.seeds, self.confusions, warnings)
        record["preclustering"] = {"resolution": self.resolution, "clusters": int(self.contest.clusters.max()) + 1}
        record["verdict"] = trust.verdict_on(trust.labels)
        extracts = Extracts() if self.first else gather_extracts(self.contest, self.inputs, trust.labels)
        return Result(trust.labels, trust.ranking, choice.candidates, self.harmony.table(), record, extracts)

    def forget_cells(self) -> None:
        """Free this part's memory and files. What later parts follow is kept."""
        self.runner.release()
        del self.contest, self.candidates
        self.inputs.query = self.inputs.query.take(np.arange(0))
        gc.collect()  # a contest and its ensembles refer to each other

    def _choose(self, scores: Scores) -> Choice:
        contest, query = self.contest, self.inputs.query
        if self.first is None:
            return choose(contest, self.candidates, scores, query, self.plan.config.select, self.harmony)
        winner = self.first.assessment.ranking["candidate"].iloc[0]
        finished = any(candidate.name == winner for candidate in contest.candidates)
        return choose(contest, self.candidates, scores, query, winner if finished else None)

    def _combine(self) -> None:
        for strategy in self.plan.strategies if self.contest.candidates else ():
            try:
                made = list(strategy.load()(self.contest, self.plan.options_of(strategy)))
            except RunError:
                raise
            except Exception as error:
                made = [Candidate(name=strategy.name, method="", strategy=strategy.name, status=describe(error))]
            self.candidates += made
            self.contest.candidates += [candidate for candidate in made if candidate.labels is not None]

    def _searched(self, neighbourhood: Neighbourhood, candidates: list[Candidate]) -> float:
        usual, counts = self.plan.modality.resolution, [candidate.n_types for candidate in candidates]
        return search_resolution(neighbourhood, float(np.median(counts)), usual) if counts else usual

    def _markers(self) -> dict[int, np.ndarray]:
        markers: dict[int, np.ndarray] = {}
        for name, code in self.harmony.marker_types().items():
            genes = self.inputs.markers[name]
            markers[code] = np.union1d(markers.get(code, genes), genes)
        return markers

    def _diagnose(self) -> dict[str, list[tuple[str, str, float]]]:
        """Per reference: a type, the type that it is mistaken for on the shared genes, and how often."""
        confusions = {}
        for name, prepared in self.panel.prepared.items() if self.plan.modality.diagnose else ():
            types = self.inputs.references[name].data.labels.types
            found = pkgutil.resolve_name(str(self.plan.modality.diagnose))(self.runner.task(prepared))
            confusions[name] = [(types[first], types[second], round(float(rate), 3)) for first, second, rate in found]
        return confusions


def search_resolution(neighbourhood: Neighbourhood, target: float, start: float) -> float:
    """Bisect for the resolution that gives the number of clusters nearest the target."""
    tried, resolution, factor = [], start, 4.0
    for _ in range(8):
        miss = neighbourhood.cluster(resolution).max() + 1 - target
        tried.append((abs(miss), resolution))
        if abs(miss) <= 0.5:
            break
        resolution, factor = resolution / factor if miss > 0 else resolution * factor, factor**0.6
    return min(tried, key=lambda attempt: attempt[0])[1]
