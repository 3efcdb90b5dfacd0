"""Persistent worker processes on one machine. An exception, a crash or a time-out costs one job."""

import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from camus.errors import RunError
from camus.run.jobs import Answer, Failure, Job, Starved
from camus.run.memory import Appetites, available_memory
from camus.run.process import WorkerProcess
from camus.run.scratch import Scratch
from camus.run.worker import check_room

THREAD_VARIABLES = (
    *(f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR", "RAYON")),
    "VECLIB_MAXIMUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
TICK_SECONDS = 0.1
SPARE_BYTES = 200 * 2**20
WARM_BYTES = 2**30


@dataclass(eq=False)
class Turn:
    """A job's time on a worker. The numbers are bytes of memory."""

    worker: WorkerProcess
    alone: bool
    expected: int
    peak: int = 0


class Pool:
    """Runs as many jobs at once as `cores` and the memory allow, and always at least one."""

    def __init__(self, cores: int, threads: int, timeout: float, scratch: Scratch, log: Path | None) -> None:
        self.size, self.timeout, self.scratch, self.log = max(1, cores // threads), timeout, scratch, log
        self._variables = dict.fromkeys(THREAD_VARIABLES, str(threads)) | {
            "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
            "PYTHONHASHSEED": "0",  # sets of strings have one order in every worker
            "TMPDIR": str(scratch.root),  # a killed worker cannot tidy up
        }
        self._threads, self._appetites = ThreadPoolExecutor(self.size), Appetites()
        self._door, self._changed = threading.Lock(), threading.Condition()
        self._idle: list[WorkerProcess] = []
        self._turns: list[Turn] = []
        self._closed = False

    def submit(self, job: Job) -> Future[Answer]:
        return self._threads.submit(self.run, job)

    def run(self, job: Job, abandoned: Callable[[], bool] = lambda: False) -> Answer:
        """A job that runs out of memory gets a second try, in a new worker with no other beside it."""
        answer = self._attempt(job, abandoned, alone=False)
        return self._attempt(job, abandoned, alone=True) if isinstance(answer, Starved) else answer

    def warm(self, count: int, modules: Sequence[str]) -> None:
        with self._changed:
            wanted = 0 if self._closed else min(count, self.size, available_memory() // WARM_BYTES)
            for _ in range(wanted - len(self._idle) - len(self._turns)):
                worker = self._new_worker()
                worker.warming = True
                worker.send(list(modules))
                self._idle.append(worker)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._changed:
            self._closed = True
            self._dismiss_idle()
            for turn in self._turns:
                turn.worker.close()
            self._changed.notify_all()
        self._threads.shutdown()

    def _attempt(self, job: Job, abandoned: Callable[[], bool], *, alone: bool) -> Answer:
        if isinstance(request := job.packed(), Failure):
            return request
        size = sum(self.scratch.file(name).stat().st_size for name in job.inputs)
        with self._turn(self._appetites.expected(job, size), alone) as turn:
            if turn.worker.warming:
                turn.worker.warming = False
                if self._ask(turn, None, abandoned):  # lost over another method's import, which is not this job's fault
                    turn.worker = self._new_worker()
            started = time.perf_counter()
            answer: Answer = self._ask(turn, request, abandoned)
            self._appetites.record(job, size, max(turn.peak, turn.worker.memory()))
        if isinstance(answer, Failure):
            check_room(self.scratch.root)
            return replace(answer, seconds=time.perf_counter() - started)
        return answer

    def _ask(self, turn: Turn, request: bytes | None, abandoned: Callable[[], bool]) -> Any:
        """Wait for the worker's reply, watching its time and memory."""
        worker, deadline = turn.worker, time.monotonic() + self.timeout
        worker.send(request)
        while True:
            try:
                reply = worker.reply(TICK_SECONDS)
                break
            except queue.Empty:
                turn.peak = max(turn.peak, worker.memory())
            if self._closed or abandoned():
                worker.close()
                raise CancelledError
            if time.monotonic() > deadline:
                worker.close()
                return Failure(f"timed out after {self.timeout:g} s")
            if self._must_yield(turn):
                worker.close()
                return Starved("stopped because memory ran out")
        if self._closed:
            raise CancelledError
        if isinstance(reply, RunError):
            raise reply
        return reply

    @contextmanager
    def _turn(self, expected: int, alone: bool) -> Iterator[Turn]:
        # One job waits at a time, so that small ones cannot keep overtaking a large one.
        with self._door, self._changed:
            while not self._closed and not self._admits(expected, alone):
                self._changed.wait(TICK_SECONDS)
            if self._closed:
                raise CancelledError
            turn = Turn(self._free_worker(alone), alone, expected)
            self._turns.append(turn)
        try:
            yield turn
        finally:
            with self._changed:
                self._turns.remove(turn)
                self._idle.append(turn.worker)
                if self._closed:
                    self._dismiss_idle()
                self._changed.notify_all()

    def _admits(self, expected: int, alone: bool) -> bool:
        if not self._turns:
            return True
        if alone or len(self._turns) >= self.size or self._turns[0].alone:
            return False
        promised = sum(max(0, turn.expected - turn.worker.memory()) for turn in self._turns)
        reused = self._idle[-1].memory() if self._idle else 0
        if available_memory() + reused - promised - SPARE_BYTES >= expected:
            return True
        self._dismiss_idle()
        return False

    def _must_yield(self, turn: Turn) -> bool:
        """The newest job makes way before the system steps in, which may end the whole run or swap for hours."""
        with self._changed:
            if turn is not self._turns[-1] or available_memory() >= SPARE_BYTES:
                return False
            if self._idle:
                self._dismiss_idle()
                return False
            return len(self._turns) > 1

    def _free_worker(self, alone: bool) -> WorkerProcess:
        if alone:
            self._dismiss_idle()
        while self._idle:
            if (worker := self._idle.pop()).alive:
                return worker
            worker.close()
        return self._new_worker()

    def _new_worker(self) -> WorkerProcess:
        try:
            return WorkerProcess(self._variables, self.scratch.root, self.log)
        except OSError as error:
            raise RunError(f"Cannot start a worker process: {error.strerror}. Lower --jobs.") from error

    def _dismiss_idle(self) -> None:
        while self._idle:
            self._idle.pop().close()
