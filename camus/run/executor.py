"""Answer jobs from the cache, or have them run."""

from concurrent.futures import Future
from pathlib import Path
from zipfile import BadZipFile

import joblib
from rich.progress import Progress

from camus.config import Config
from camus.run.jobs import Job, Outcome
from camus.run.pool import Failure, Pool
from camus.run.scratch import Scratch

Pending = Future[Outcome | Failure]


class Executor:
    """`scratch` is private to the run; `cache` outlives it and holds plain arrays only.

    `planned` is the number of jobs that the run starts at once.
    """

    def __init__(self, config: Config, planned: int, scratch: Scratch, cache: Path, progress: Progress) -> None:
        self.config, self.planned, self.scratch, self.cache, self.progress = config, planned, scratch, cache, progress
        self._pool: Pool | None = None
        self._bar = progress.add_task("Annotating", total=0, visible=False)

    def submit(self, job: Job) -> Pending:
        try:
            return finished(Outcome.read(self.cache / f"{job.key}.npz"))
        except (OSError, ValueError, KeyError, EOFError, BadZipFile):
            pass
        self.progress.update(self._bar, total=(self.progress.tasks[self._bar].total or 0) + 1, visible=True)
        pending = self._started_pool().submit(job)
        pending.add_done_callback(lambda _: self.progress.advance(self._bar))
        return pending

    def release(self, *names: str) -> None:
        """Free values of the scratch folder that no job will read again."""
        for name in names:
            self.scratch.remove(name)

    def close(self) -> None:
        if self._pool:
            self._pool.close()

    def _started_pool(self) -> Pool:
        if self._pool is None:
            config, cores = self.config, joblib.cpu_count()
            size = max(1, min(config.jobs or cores, cores, self.planned))
            threads = max(1, min(config.jobs or cores, cores) // size)
            self._pool = Pool(size, threads, config.timeout, self.scratch.root, self.cache)
        return self._pool


def finished(result: Outcome | Failure) -> Pending:
    pending: Pending = Future()
    pending.set_result(result)
    return pending
