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
from typing import BinaryIO

import joblib

from camus.errors import MethodWarning, describe
from camus.run.forms import run_annotator
from camus.run.jobs import Job


def run(job: Job) -> None:
    code, inputs = pkgutil.resolve_name(job.code), joblib.load(job.inputs, mmap_mode="r")
    started = time.perf_counter()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", MethodWarning)
        if job.form.name == "pretrained":
            prediction, types = inputs.run(code)
        else:
            task, types = inputs.task(job.seed), []
            prediction = run_annotator(code, job.form, task, job.options)
    notes = [str(warning.message) for warning in caught if warning.category is MethodWarning]
    job.store(prediction, time.perf_counter() - started, notes, types)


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
            run(pickle.loads(request))
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            failure = describe(error)
        pickle.dump(failure, answers)
        answers.flush()


if __name__ == "__main__":
    main()
