"""Answer jobs from the cache, or have them run: here, or on a Dask cluster."""

import threading
from collections.abc import Iterable
from concurrent.futures import CancelledError, Future
from functools import partial
from pathlib import Path
from zipfile import BadZipFile

import joblib
from rich.progress import Progress

from camus.config import Config
from camus.errors import RunError
from camus.run.cache import Cache
from camus.run.cluster import Cluster
from camus.run.jobs import Answer, Failure, Job, Outcome
from camus.run.pool import Pool
from camus.run.scratch import Scratch

__all__ = ["Executor", "Failure", "Outcome", "Pending", "finished"]

Pending = Future[Outcome | Failure]


class Executor:
    """`scratch` is private to the run; `cache` outlives it and holds plain arrays only. Any thread may call it.

    `planned` is the number of jobs that the run starts at once. A method's failure is the result of its `Pending`.
    That of a disk or the cluster is a `RunError`, which every unfinished `Pending` and every later `submit` raises.
    """

    def __init__(self, config: Config, planned: int, scratch: Scratch, cache: Path, progress: Progress) -> None:
        self.config, self.planned, self.scratch, self.progress = config, planned, scratch, progress
        self.cache = Cache(cache)
        self._bar, self._started = progress.add_task("Annotating", total=0, visible=False), 0
        self._lock = threading.Lock()
        self._unfinished: set[Pending] = set()
        self._error: BaseException | None = None
        self._workers: Pool | Cluster
        if config.scheduler and planned:
            self._workers = Cluster(config, scratch, progress.console)
        else:
            cores = min(config.jobs or joblib.cpu_count(), joblib.cpu_count())
            self._workers = Pool(cores, config.threads, config.timeout, scratch, cache / "workers.log")

    def warm(self, modules: Iterable[str]) -> None:
        """Start local workers, which import these modules until jobs come; unless the cache may answer them all."""
        if isinstance(self._workers, Pool) and self.cache.is_empty():
            self._workers.warm(self.planned, list(dict.fromkeys(modules)))

    def submit(self, job: Job) -> Pending:
        if content := self.cache.get(self._key(job)):
            try:
                return finished(Outcome.decode(content, partial(self._reread, job)))
            except (ValueError, KeyError, TypeError, BadZipFile):  # sealed, but not a result
                self.cache.remove(self._key(job))
        pending: Pending = Future()
        with self._lock:
            if self._error:
                raise self._error
            self._unfinished.add(pending)
            self._started += 1
            self.progress.update(self._bar, total=self._started, visible=True)
        self._workers.submit(job).add_done_callback(partial(self._finish, job, pending))
        return pending

    def release(self, *names: str) -> None:
        """Free values of the scratch folder that no job will read again, on the cluster's workers too."""
        for name in names:
            self.scratch.remove(name)
        if isinstance(self._workers, Cluster):
            self._workers.release(names)

    def close(self) -> None:
        self._fail(CancelledError())
        self._workers.close()
        self.cache.sweep()

    def _key(self, job: Job) -> str:
        """Sums are rounded differently on another number of threads."""
        return job.key if self.config.threads == 1 else f"{job.key}-{self.config.threads}"

    def _finish(self, job: Job, pending: Pending, done: Future[Answer]) -> None:
        try:
            answer = done.result()
            if isinstance(answer, Failure):
                result: Outcome | Failure = answer
            else:
                result = Outcome.decode(self.cache.put(self._key(job), answer), partial(self._reread, job))
        except Exception as error:
            self._fail(error)
            return
        with self._lock:
            if pending not in self._unfinished:
                return
            self._unfinished.remove(pending)
        self.progress.advance(self._bar)
        pending.set_result(result)

    def _fail(self, error: BaseException) -> None:
        with self._lock:
            self._error = self._error or error
            unfinished, self._unfinished = self._unfinished, set()
        for pending in unfinished:
            pending.set_exception(self._error)

    def _reread(self, job: Job) -> bytes:
        """An entry that was damaged or deleted during the run is computed again, while its inputs are at hand."""
        key = self._key(job)
        content = self.cache.get(key)
        if content is None and all(self.scratch.file(name).exists() for name in job.inputs):
            self.submit(job).result()
            content = self.cache.get(key)
        if content is None:
            raise RunError(f"The cache {self.cache.folder} was damaged or emptied during the run. Run it again.")
        return content


def finished(result: Outcome | Failure) -> Pending:
    pending: Pending = Future()
    pending.set_result(result)
    return pending
