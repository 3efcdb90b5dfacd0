"""The parent's end of one worker process."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from camus.run.jobs import Failure, Starved
from camus.run.worker import stop

_ENDED = object()


class WorkerProcess:
    """What it prints is appended to `log`, or without one goes to this process's standard error."""

    def __init__(self, variables: dict[str, str], scratch: Path, log: Path | None) -> None:
        self.warming = False
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._closing = threading.Lock()
        watched, held = os.pipe()
        self._lifeline = os.fdopen(held, "wb")
        with os.fdopen(watched, "rb"):
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "camus.run.worker", str(scratch)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE if log else None,
                env=os.environ | variables,
                start_new_session=True,
                pass_fds=[watched] if sys.platform == "linux" else [],
            )
            _end_group_at_hangup(watched, self._process.pid)
        threading.Thread(target=self._collect, args=[self._process.stdout], daemon=True).start()
        if log:
            threading.Thread(target=_append, args=[self._process.stderr, log], daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, request: bytes | list[str] | None) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # it has ended, which `reply` reports
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()

    def reply(self, patience: float) -> Any:
        """Its next reply, or a `Failure` if it has ended. Raises `queue.Empty` if it is still at work."""
        try:
            if (reply := self._replies.get(timeout=patience)) is not _ENDED:
                return reply
        except queue.Empty:
            if self.alive:  # else a child that it forked holds the pipe open
                raise
        self.close()
        if (status := self._process.returncode) >= 0:
            return Failure(f"crashed: the worker exited with status {status}")
        if status == -signal.SIGKILL:
            return Starved(f"crashed: {signal.strsignal(-status)} (out of memory?)")
        # SLURM ends a worker's allocation with SIGTERM, which is no fault of the job.
        return (Starved if status == -signal.SIGTERM else Failure)(f"crashed: {signal.strsignal(-status)}")

    def memory(self) -> int:
        """Its own bytes, without the files that it maps."""
        try:
            used = psutil.Process(self._process.pid).memory_info()
        except psutil.Error:
            return 0
        return int(used.rss - getattr(used, "shared", 0))

    def close(self) -> None:
        assert self._process.stdin
        with self._closing:
            if not self._lifeline.closed:
                with suppress(ProcessLookupError, PermissionError):
                    stop(self._process.pid)
                self._process.wait()
                self._lifeline.close()
                with suppress(OSError):
                    self._process.stdin.close()

    def _collect(self, replies: IO[bytes]) -> None:
        try:
            with suppress(EOFError, OSError, pickle.UnpicklingError), replies:
                while True:
                    self._replies.put(pickle.load(replies))
        finally:
            self._replies.put(_ENDED)


def _end_group_at_hangup(pipe: int, group: int) -> None:
    """Have Linux kill the group when this process dies. The worker's own watch cannot run while R or C has the GIL."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # an emulated kernel may lack it
            fcntl.fcntl(pipe, fcntl.F_SETOWN, -group)
            fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


def _append(output: IO[bytes], log: Path) -> None:
    """A log that is full, or someone else's, must not fail a method that prints."""
    with output:
        while text := os.read(output.fileno(), 2**16):
            with suppress(OSError), log.open("ab") as file:
                file.write(text)
