"""A run's presence on one Dask worker: a scratch folder and a pool of worker processes.

Methods run in those processes, as they do locally, so one that crashes or hangs leaves Dask's own process alone. An
input is asked of the client when a job first needs it, in chunks that go straight to disk.
"""

import pickle
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from distributed import Reschedule, get_worker

from camus import __version__
from camus.errors import RunError, describe, writing_to
from camus.folders import temporary_folder
from camus.run.jobs import Answer, Failure, Job
from camus.run.pool import Pool
from camus.run.scratch import Scratch

ASK_AGAIN_SECONDS = 60
IDLE_SECONDS = 600

# By worker and run: several workers may share a process.
_outposts: dict[tuple[str, str], "Outpost"] = {}
_lock = threading.Lock()


class Outpost:
    """It closes when its run does; or, if that was killed, after it has been idle for a while."""

    def __init__(self, worker: Any, run: str, threads: int, timeout: float) -> None:
        self.worker, self.run, self.closed = worker, run, False
        self.chunks: queue.SimpleQueue[tuple[str, int, bytes]] = queue.SimpleQueue()
        self.tasks, self.expiry = 0, threading.Timer(0, self.close)
        self._fetching, self._stack = threading.Lock(), ExitStack()
        self.scratch = Scratch(self._stack.enter_context(temporary_folder(Path(worker.local_directory))))
        self.pool = Pool(worker.state.nthreads, threads, timeout, self.scratch, log=None)
        self._stack.callback(self.pool.close)

    def fetch(self, name: str, size: int, abandoned: Callable[[], bool]) -> None:
        file = self.scratch.file(name)
        with self._fetching, writing_to(self.scratch.root, "give Dask's workers another local directory"):
            if not file.exists():
                file.parent.mkdir(exist_ok=True)
                with file.with_suffix(".partial").open("wb") as partial:
                    while partial.tell() < size:
                        partial.write(self._chunk(name, partial.tell(), abandoned))
                file.with_suffix(".partial").replace(file)

    def close(self) -> None:
        self.closed = True
        self.expiry.cancel()
        self._stack.close()

    def _chunk(self, name: str, offset: int, abandoned: Callable[[], bool]) -> bytes:
        waited = 0
        while not (self.closed or abandoned()):
            if waited % ASK_AGAIN_SECONDS == 0:
                self.worker.log_event(self.run, [self.worker.address, name, offset])
            waited += 1
            with suppress(queue.Empty):
                *place, chunk = self.chunks.get(timeout=1)
                if place == [name, offset]:
                    return chunk
        raise CancelledError


def run_job(
    run: str, version: str, threads: int, timeout: float, request: bytes, sizes: dict[str, int]
) -> Answer | RunError:
    """The Dask task. `sizes` are those of the job's inputs."""
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def abandoned() -> bool:
        return bool(task.state == "cancelled" or worker.status.name in ("closing", "closed"))

    if version != __version__:
        return RunError(f"The Dask worker {worker.address} has CAMUS {__version__}. Install {version} there.")
    try:
        job: Job = pickle.loads(request)
    except (ImportError, AttributeError) as error:
        return Failure(f"unavailable on the cluster: {describe(error)}")
    try:
        with _in_use(worker, run, threads, timeout) as outpost:
            for name, size in sizes.items():
                outpost.fetch(name, size, abandoned)
            return outpost.pool.run(job, abandoned)
    except RunError as error:
        return RunError(f"On the Dask worker {worker.address}: {error}")
    except CancelledError:
        raise Reschedule from None  # if anyone still wants it


def deliver(worker: Any, run: str, name: str, offset: int, chunk: bytes) -> None:
    if outpost := _outposts.get((worker.id, run)):
        outpost.chunks.put((name, offset, chunk))


def release(worker: Any, run: str, names: Sequence[str]) -> None:
    if outpost := _outposts.get((worker.id, run)):
        for name in names:
            outpost.scratch.remove(name)


def close(worker: Any, run: str, *, only_if_idle: bool = False) -> None:
    with _lock:
        outpost = _outposts.get((worker.id, run))
        if outpost is None or (only_if_idle and outpost.tasks):
            return
        del _outposts[worker.id, run]
    outpost.close()


@contextmanager
def _in_use(worker: Any, run: str, threads: int, timeout: float) -> Iterator[Outpost]:
    with _lock:
        if (worker.id, run) not in _outposts:
            _outposts[worker.id, run] = Outpost(worker, run, threads, timeout)
        outpost = _outposts[worker.id, run]
        outpost.tasks += 1
    try:
        yield outpost
    finally:
        with _lock:
            outpost.tasks -= 1
            outpost.expiry.cancel()
            if not outpost.closed:
                outpost.expiry = threading.Timer(IDLE_SECONDS, close, [worker, run], {"only_if_idle": True})
                outpost.expiry.daemon = True
                outpost.expiry.start()
