"""Turn references and methods into jobs, and run those that the cache does not hold."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import BadZipFile

import joblib
import numpy as np
from rich.progress import Progress

from camus import __version__
from camus.data import Memo
from camus.genes.features import shared_features
from camus.genes.matching import GeneMatch
from camus.inputs import Inputs, MatchedReference
from camus.plan import Plan
from camus.plugin import Annotator
from camus.read.dataset import Dataset, digest
from camus.run.forms import Form
from camus.run.jobs import Job, Outcome, Pairing, Side
from camus.run.pool import Failure, Pool
from camus.run.pretrained import ModelInputs

Pending = Future[Outcome | Failure]


@dataclass(frozen=True, eq=False)
class Prepared:
    """A pairing on disk. `key` is a hash of its content; `lacking` says why it does not have an input of methods."""

    pairing: Pairing
    path: Path
    key: str
    lacking: dict[str, str]


class Runner:
    """`scratch` is private to the run; `cache` outlives it and holds plain arrays only."""

    def __init__(self, plan: Plan, inputs: Inputs, scratch: Path, cache: Path, progress: Progress) -> None:
        self.plan, self.inputs, self.scratch, self.cache, self.progress = plan, inputs, scratch, cache, progress
        self.seeds: dict[str, int] = {}
        self._pool: Pool | None = None
        self._bar = progress.add_task("Annotating", total=0, visible=False)

    def prepare(self, references: Sequence[MatchedReference], labels: np.ndarray) -> Prepared:
        """One reference, or several stacked, with a label for each of their cells."""
        query, datasets = self.inputs.query, [reference.data for reference in references]
        pairing = self._pairing(query, datasets, [reference.match for reference in references], labels)
        bridged = [reference.bridge for reference in references if reference.bridge]
        if query.bridge and len(bridged) == len(references):
            bridge = self._pairing(query.bridge, datasets, bridged, labels)
            pairing = replace(
                pairing, bridge=bridge, folder=self.scratch / digest(pairing.folder.name, bridge.folder.name)
            )
        key = pairing.folder.name
        return Prepared(pairing, self._dumped(f"{key}.pairing", pairing), key, self._lacking(pairing, datasets))

    def annotate(self, prepared: Prepared | Failure, annotator: Annotator, name: str) -> Pending:
        if isinstance(prepared, Failure):
            return finished(prepared)
        if lacking := [
            prepared.lacking[need] for need in (*annotator.inputs, annotator.needs) if need in prepared.lacking
        ]:
            return finished(Failure(f"skipped: {lacking[0]}"))
        return self._submit(name, annotator, annotator.code, Form.of(annotator), prepared.path, prepared.key)

    def apply_model(self, model: Path, annotator: Annotator, name: str) -> Pending:
        query, tables = self.inputs.query, self.inputs.tables
        spellings = [*query.genes.spellings, *(column for table in tables for column in table.columns)]
        key = digest(np.fromfile(model, np.uint8), query.fingerprint, *(s.names.tolist() for s in spellings))
        inputs = ModelInputs(model.absolute(), self._stored(query), query.genes, tables, self.plan.modality)
        path = self._dumped(f"{key}.model", inputs)
        return self._submit(name, annotator, str(annotator.model_code), Form("pretrained"), path, key)

    def mapped(self, dataset: Dataset) -> Dataset:
        """The data set on the file that the workers map, so that its memory can be freed and their steps reused."""
        mapped = replace(dataset, cells=joblib.load(self._stored(dataset), mmap_mode="r"))
        vars(mapped)["fingerprint"] = dataset.fingerprint  # spares hashing it again
        return mapped

    def close(self) -> None:
        if self._pool:
            self._pool.close()

    def _pairing(
        self, query: Dataset, references: Sequence[Dataset], matches: Sequence[GeneMatch], labels: np.ndarray
    ) -> Pairing:
        features, links = shared_features(matches), matches[0].links if len(matches) == 1 else None
        homology = () if links is None else links.nonzero()
        content = features.query, *features.references, features.names, labels, *homology
        key = digest(*(dataset.fingerprint for dataset in (query, *references)), *content)
        sides = tuple(map(Side, map(self._stored, references), features.references))
        return Pairing(
            self.scratch / key, Side(self._stored(query), features.query), sides, labels, features.names, links
        )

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

    def _submit(self, name: str, annotator: Annotator, code: str, form: Form, inputs: Path, content: str) -> Pending:
        if reason := annotator.unavailable():
            return finished(Failure(f"unavailable: {reason}"))
        options = self.plan.options_of(annotator)
        method = annotator.name, annotator.version, annotator.max_query_cells, code, options.model_dump_json()
        versions = __version__, [requirement.version() for requirement in annotator.requires]
        # Seeds come from the first half, so an upgrade empties the cache without also changing every seed.
        key = digest(content, method, self.plan.config.seed)[:20] + digest(versions)[:12]
        job = Job(key, code, form, options, inputs, self.cache / f"{key}.npz")
        self.seeds[name] = job.seed
        try:
            return finished(Outcome.read(job.output))
        except (OSError, ValueError, KeyError, EOFError, BadZipFile):
            pass
        self.progress.update(self._bar, total=(self.progress.tasks[self._bar].total or 0) + 1, visible=True)
        pending = self._started_pool().submit(job)
        pending.add_done_callback(lambda _: self.progress.advance(self._bar))
        return pending

    def _started_pool(self) -> Pool:
        if self._pool is None:
            config, cores = self.plan.config, joblib.cpu_count()
            planned = len(self.plan.methods) * len(self.inputs.references) + len(self.plan.models)
            size = max(1, min(config.jobs or cores, cores, planned))
            threads = max(1, min(config.jobs or cores, cores) // size)
            self._pool = Pool(size, threads, config.timeout, self.scratch, self.cache / "workers.log")
        return self._pool

    def _stored(self, dataset: Dataset) -> Path:
        folder, cells = self.scratch / dataset.fingerprint, dataset.cells
        peaks = None if cells.peaks is None else replace(cells.peaks, memo=Memo(folder / "peaks"))
        return self._dumped(f"{dataset.fingerprint}.cells", replace(cells, peaks=peaks, memo=Memo(folder)))

    def _dumped(self, name: str, value: object) -> Path:
        path = self.scratch / name
        if not path.exists():
            joblib.dump(value, path)
        return path


def finished(result: Outcome | Failure) -> Pending:
    pending: Pending = Future()
    pending.set_result(result)
    return pending
