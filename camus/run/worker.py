"""A worker process: reads jobs from its standard input and answers each with None or the reason that it failed."""

import os
import pickle
import pkgutil
import queue
import signal
import sys
import threading
import time
import traceback
import warnings
from pathlib import Path
from typing import BinaryIO

from camus.errors import MethodWarning, describe
from camus.run.jobs import Job
from camus.run.scratch import Scratch


def run(job: Job, scratch: Scratch, cache: Path) -> None:
    code = pkgutil.resolve_name(job.code) if isinstance(job.code, str) else job.code
    recipe, started = scratch.get(job.inputs[0]), time.perf_counter()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", MethodWarning)
        prediction, types = recipe.run(code, job, scratch)
    notes = [str(warning.message) for warning in caught if warning.category is MethodWarning]
    job.store(cache, prediction, time.perf_counter() - started, notes, types)


def _listen(requests: BinaryIO, inbox: "queue.Queue[bytes]") -> None:
    """Runs beside the job, so that the worker and its children end when the parent does."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        stop(os.getpid())


def stop(pid: int) -> None:
    """End a worker and whatever it started."""
    if sys.platform == "win32":
        os.kill(pid, signal.SIGTERM)
    else:
        os.killpg(pid, signal.SIGKILL)


def main() -> None:
    # The pipes move to private descriptors: a method that prints, or reads its input, must not disturb them.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    inbox: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    while True:
        request, failure = inbox.get(), None
        try:
            run(pickle.loads(request), Scratch(Path(sys.argv[1])), Path(sys.argv[2]))
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            failure = describe(error)
        pickle.dump(failure, answers)
        answers.flush()


if __name__ == "__main__":
    main()
