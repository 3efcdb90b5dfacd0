"""Turn references and methods into jobs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from camus import __version__
from camus.compute.neighbours import threads_limited
from camus.data import Task
from camus.folders import temporary_folder
from camus.genes.features import shared_features
from camus.genes.matching import GeneMatch
from camus.inputs import Inputs, MatchedReference
from camus.plan import Plan
from camus.plugin import Annotator
from camus.read.dataset import Dataset, digest, sample_types
from camus.run.executor import Executor, Failure, Pending, finished
from camus.run.forms import Form
from camus.run.jobs import Job
from camus.run.pairing import Pairing, Side
from camus.run.pretrained import ModelInputs
from camus.run.scratch import Scratch


@dataclass(frozen=True, eq=False)
class Prepared:
    """A pairing in the scratch folder. `lacking` says why it does not have an input of methods."""

    pairing: Pairing
    lacking: dict[str, str]


@contextmanager
def executing(plan: Plan, n_references: int) -> Iterator[Executor]:
    """Workers start at once, and import the methods while the input is still being read."""
    console, planned = Console(stderr=True), len(plan.methods) * n_references + len(plan.models)
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    progress = Progress(
        *columns, console=console, transient=True, disable=not (console.is_terminal or console.is_jupyter)
    )
    with temporary_folder() as folder, progress:
        cache = (plan.config.cache or folder).absolute()
        with closing(Executor(plan.config, planned, Scratch(folder), cache, progress)) as executor:
            named = (method.code for method in plan.methods if not method.unavailable())
            executor.warm(code.partition(":")[0] for code in named if isinstance(code, str))
            # Threaded linear algebra crawls when it has to share the cores with workers.
            with threads_limited(1) if planned else nullcontext():
                yield executor


class Runner:
    """For one query, or one part of it. Later parts are given the `seeds` of the first, and so fit the same models."""

    def __init__(self, plan: Plan, inputs: Inputs, executor: Executor, seeds: Mapping[str, int] | None = None) -> None:
        self.plan, self.inputs, self.executor, self.scratch = plan, inputs, executor, executor.scratch
        self.seeds = dict(seeds or {})
        self.keys: list[str] = []
        self._own: list[str] = []
        if inputs.references:  # onto the file that the workers map, which frees its memory and shares their steps
            self._own.append(fingerprint := self._stored(inputs.query))
            inputs.query = replace(inputs.query, cells=self.scratch.cells(fingerprint))
            vars(inputs.query)["fingerprint"] = fingerprint  # spares hashing it again

    def release(self) -> None:
        self.executor.release(*self._own)

    def task(self, prepared: Prepared) -> Task:
        return prepared.pairing.task(self.scratch, self.plan.config.seed)

    def prepare(self, references: Sequence[MatchedReference], labels: np.ndarray) -> Prepared:
        """One reference, or several stacked, with a label for each of their cells."""
        query, datasets = self.inputs.query, [reference.data for reference in references]
        pairing = self._pairing(query, datasets, [reference.match for reference in references], labels)
        bridged = [reference.bridge for reference in references if reference.bridge]
        if query.bridge and len(bridged) == len(references):
            bridge = self._pairing(query.bridge, datasets, bridged, labels)
            pairing = replace(pairing, bridge=bridge, key=digest(pairing.key, bridge.key))
        self._own.append(self.scratch.put(pairing.key, pairing))
        return Prepared(pairing, self._lacking(pairing, datasets))

    def annotate(self, prepared: Prepared | Failure, annotator: Annotator, name: str) -> Pending:
        if isinstance(prepared, Failure):
            return finished(prepared)
        if lacking := [
            prepared.lacking[need] for need in (*annotator.inputs, annotator.needs) if need in prepared.lacking
        ]:
            return finished(Failure(f"skipped: {lacking[0]}"))
        return self._submit(
            name, annotator, annotator.code, Form.of(annotator), prepared.pairing.key, prepared.pairing.reads
        )

    def apply_model(self, model: Path, annotator: Annotator, name: str) -> Pending:
        query, tables = self.inputs.query, self.inputs.tables
        spellings = [*query.genes.spellings, *(column for table in tables for column in table.columns)]
        content = model.read_bytes()
        key = digest(np.frombuffer(content, np.uint8), query.fingerprint, *(s.names.tolist() for s in spellings))
        inputs = ModelInputs(model.name, content, self._stored(query), query.genes, tables, self.plan.modality)
        self._own += [self.scratch.put(key, inputs), inputs.query]
        return self._submit(name, annotator, str(annotator.model_code), Form("pretrained"), key, (inputs.query,))

    def _pairing(
        self, query: Dataset, references: Sequence[Dataset], matches: Sequence[GeneMatch], labels: np.ndarray
    ) -> Pairing:
        features, links = shared_features(matches), matches[0].links if len(matches) == 1 else None
        used = () if links is None else links.nonzero()
        rows: list[np.ndarray | None] = [None] * len(references)
        per_type = self.plan.config.reference_cells_per_type or 0
        # A single reference was sampled when it was read.
        if len(references) > 1 and len(sampled := sample_types(labels, per_type)) < len(labels):
            starts = np.cumsum([0, *(len(reference.cells) for reference in references)])
            rows = [sampled[(sampled >= start) & (sampled < stop)] - start for start, stop in pairwise(starts)]
            labels, used = labels[sampled], (sampled,)
        content = features.query, *features.references, features.names, labels, *used
        names = [self._stored(reference) for reference in references]
        keys = digest(query.fingerprint, *names, *content), digest(*names, *content)
        sides, genes = tuple(map(Side, names, features.references, rows)), np.array(features.names, dtype=str)
        return Pairing(*keys, Side(self._stored(query), features.query), sides, labels, genes, links)

    def _lacking(self, pairing: Pairing, references: Sequence[Dataset]) -> dict[str, str]:
        query, lacking = self.inputs.query, {}
        if not query.cells.n_genes:
            lacking["genes"] = "needs gene activity, from --genes or --activity"
        elif len(pairing.genes) < self.plan.modality.min_shared_genes:
            lacking["genes"] = f"only {len(pairing.genes)} genes are in every reference"
        if query.cells.peaks is None:
            lacking["peaks"] = "needs a query of peaks, tiles or fragments"
        if query.cells.proximity is None:
            lacking["links"] = "needs peaks and the positions of genes, from --genes"
        if pairing.bridge is None:
            lacking["bridge"] = "needs a bridge, from --bridge-rna and --bridge-atac"
        if data := next((data for data in (query, *references) if data.cells.kind != "counts"), None):
            lacking["counts"] = f"needs counts, and {data.name} holds {data.cells.kind} values"
        return lacking

    def _submit(
        self,
        name: str,
        annotator: Annotator,
        code: str | Callable[..., Any],
        form: Form,
        content: str,
        reads: tuple[str, ...],
    ) -> Pending:
        if reason := annotator.unavailable():
            return finished(Failure(f"unavailable: {reason}"))
        options = self.plan.options_of(annotator)
        source = code if isinstance(code, str) else ""  # a function counts among the versions
        method = annotator.name, annotator.version, annotator.max_query_cells, source, options.model_dump_json()
        versions = __version__, annotator.versions(), form
        # Versions stay out of the seed, so an upgrade empties the cache without also changing every result.
        identity = digest(content, method, self.plan.config.seed)
        seed = self.seeds.setdefault(name, int(identity[:7], 16))
        job = Job(digest(identity, seed, versions), seed, code, form, options, (content, *reads), annotator.gpu)
        self.keys.append(job.key)
        return self.executor.submit(job)

    def _stored(self, dataset: Dataset) -> str:
        return self.scratch.put(dataset.fingerprint, dataset.cells)
