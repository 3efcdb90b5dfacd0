"""Persistent worker processes. An exception, a crash or a time-out costs one job."""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cloudpickle

from camus.run.jobs import Job, Outcome
from camus.run.worker import stop

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


@dataclass(frozen=True)
class Failure:
    reason: str
    seconds: float = 0.0


class Worker:
    """One process, started on first use and again after it dies."""

    def __init__(self, variables: dict[str, str], scratch: Path, cache: Path) -> None:
        self.variables, self.scratch, self.cache = variables, scratch, cache
        self.process: subprocess.Popen[bytes] | None = None

    def run(self, job: Job, timeout: float) -> Outcome | Failure:
        process = self.process = self.process if self.process and self.process.poll() is None else self._start()
        assert process.stdin and process.stdout
        try:
            request = cloudpickle.dumps(job)
        except (pickle.PicklingError, AttributeError) as error:
            return Failure(f"its options must be defined at the top of a module: {error}")
        started, timer = time.perf_counter(), threading.Timer(timeout, self.kill)
        timer.start()
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            reason = pickle.load(process.stdout)
        except (EOFError, OSError):
            self.close()
            late = time.perf_counter() - started >= timeout
            reason = f"timed out after {timeout:g} s" if late else f"crashed: {_cause(process.returncode)}"
        finally:
            timer.cancel()
        return Failure(reason, time.perf_counter() - started) if reason else Outcome.read(self.cache / f"{job.key}.npz")

    def kill(self) -> None:
        if self.process and self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                stop(self.process.pid)

    def close(self) -> None:
        self.kill()
        if self.process:
            with contextlib.suppress(OSError), self.process:  # leaving closes the pipes and waits
                self.process = None

    def _start(self) -> subprocess.Popen[bytes]:
        self.close()
        variables = os.environ | self.variables
        command, pipe = [sys.executable, "-P", "-m", "camus.run.worker", str(self.scratch), str(self.cache)], subprocess.PIPE
        with (self.cache / "workers.log").open("ab") as log:
            return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, env=variables, start_new_session=True)


class Pool:
    def __init__(self, size: int, threads: int, timeout: float, scratch: Path, cache: Path) -> None:
        self._timeout, self._executor = timeout, ThreadPoolExecutor(size)
        paths = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        # A killed worker cannot tidy up, so its temporary files go where the run's do.
        variables = {**dict.fromkeys(THREAD_VARIABLES, str(threads)), "PYTHONPATH": paths, "TMPDIR": str(scratch)}
        self._workers = [Worker(variables, scratch, cache) for _ in range(size)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def submit(self, job: Job) -> Future[Outcome | Failure]:
        return self._executor.submit(self._run, job)

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.kill()
        self._executor.shutdown()
        for worker in self._workers:
            worker.close()

    def _run(self, job: Job) -> Outcome | Failure:
        worker = self._idle.get()
        try:
            return worker.run(job, self._timeout)
        finally:
            self._idle.put(worker)


def _cause(status: int) -> str:
    if status >= 0:
        return f"the worker exited with status {status}"
    return f"{signal.strsignal(-status)}{' (out of memory?)' if -status == signal.SIGKILL else ''}"
