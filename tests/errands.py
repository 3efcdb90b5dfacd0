"""Jobs that are any function of the scratch folder, to test the executor without methods."""

import os
import time
from pathlib import Path

import numpy as np
import psutil

from camus.data import Prediction
from camus.plugin import Options
from camus.run.forms import Form
from camus.run.jobs import Job

PROBABILITIES = np.arange(12, dtype=np.float32).reshape(4, 3)


class Errand:
    """What the function returns comes back as the text of `Outcome.types[0]`."""

    def run(self, code, job, scratch):
        return Prediction(np.arange(4), PROBABILITIES), [str(code(scratch))]


def errand(executor, key, code, *reads, seed=0, gpu=False):
    inputs = executor.scratch.put("errand", Errand()), *reads
    return executor.submit(Job(key, seed, code, Form("joint"), Options(), inputs, gpu))


def said(pending):
    result = pending.result(timeout=120)
    return result.types[0] if hasattr(result, "types") else result.reason


def until(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.02)
    raise TimeoutError


def gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def sign(folder):
    """Leave this process's id in the folder, and count those that have."""
    Path(folder).mkdir(exist_ok=True)
    (Path(folder) / str(os.getpid())).touch()
    return len(signed(folder))


def signed(folder):
    return [int(path.name) for path in Path(folder).glob("*")]
