"""A worker process. It reads requests from its standard input:

- a packed job, to which it replies with an `Answer`, or with a `RunError` if the disk is full;
- a list of modules, which it imports while it has nothing else to do;
- None, to which it replies None.
"""

import errno
import faulthandler
import importlib
import os
import pickle
import pkgutil
import queue
import shutil
import signal
import sys
import threading
import time
import traceback
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from camus.data.randomness import seeded
from camus.errors import MethodWarning, RunError, describe, writing_to
from camus.run.jobs import Answer, Failure, Job, Outcome, Starved
from camus.run.scratch import Scratch

NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
NEARLY_FULL_BYTES = 2**20


def run(job: Job, scratch: Scratch) -> bytes:
    code = pkgutil.resolve_name(job.code) if isinstance(job.code, str) else job.code
    recipe, started = scratch.get(job.inputs[0]), time.perf_counter()
    with warnings.catch_warnings(record=True) as caught, seeded(job.seed):
        warnings.simplefilter("always", MethodWarning)
        prediction, types = recipe.run(code, job, scratch)
    notes = [str(warning.message) for warning in caught if warning.category is MethodWarning]
    return Outcome.encode(prediction, time.perf_counter() - started, notes, types)


def check_room(folder: Path, error: BaseException | None = None) -> None:
    """Raise if a full disk is why a job failed. R and compiled code do not say so, so the disk is also asked."""
    with writing_to(folder):
        while error is not None:
            if isinstance(error, RunError) or (isinstance(error, OSError) and error.errno in NO_ROOM):
                raise error
            error = error.__cause__ or error.__context__
        if shutil.disk_usage(folder).free < NEARLY_FULL_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def stop(pid: int) -> None:
    """End a worker and whatever it started."""
    if sys.platform == "win32":
        os.kill(pid, signal.SIGTERM)
    else:
        os.killpg(pid, signal.SIGKILL)


def _answer(request: bytes, scratch: Scratch) -> Answer:
    try:
        return run(pickle.loads(request), scratch)
    except (Exception, SystemExit) as error:
        with suppress(OSError):
            traceback.print_exc()
        check_room(scratch.root, error)
        starved = isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"  # a GPU's
        return (Starved if starved else Failure)(describe(error))


def _listen(requests: BinaryIO, inbox: "queue.Queue[Any]") -> None:
    """Runs beside the job, so that the worker and its children end when the parent does."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        stop(os.getpid())


def main() -> None:
    # The pipes move to private descriptors: a method that prints, or reads its input, must not disturb them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    with suppress(OSError):  # when memory runs out, Linux should kill a job and not the run
        Path("/proc/self/oom_score_adj").write_text("1000")
    inbox: queue.Queue[Any] = queue.Queue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    while True:
        request = inbox.get()
        if isinstance(request, list):
            while request and inbox.empty():
                with suppress(Exception, SystemExit):  # its job will report it
                    importlib.import_module(request.pop(0))
            continue
        try:
            pickle.dump(request and _answer(request, Scratch(Path(sys.argv[1]))), replies)
        except RunError as error:
            pickle.dump(error, replies)
        replies.flush()


if __name__ == "__main__":
    main()
