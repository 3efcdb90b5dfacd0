"""A plugin whose annotators go wrong in every way, or use the framework's rarer paths."""

import ctypes
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np

from camus.compute import log_normalised
from camus.data import Embedding, Prediction
from camus.errors import MethodWarning
from camus.plugin import Annotator, Package, hookimpl


def raises(task, options):
    raise RuntimeError("no luck")


def crashes(task, options):
    ctypes.string_at(0)


def hangs(task, options):
    time.sleep(600)


def stalls(task, options):
    """The first time only, it starts a child and hangs without giving up the GIL. It writes both their ids."""
    if not (note := Path(os.environ["STALL_NOTE"])).exists():
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        note.with_suffix(".new").write_text(f"{os.getpid()} {child.pid}")
        note.with_suffix(".new").replace(note)
        ctypes.PyDLL(None).sleep(600)
    return Prediction(np.random.randint(task.n_types, size=len(task.query)))


def constant(task, options):
    print("chatter on the standard output")
    warnings.warn("gave up", MethodWarning, stacklevel=1)
    return Prediction(np.zeros(len(task.query), dtype=int))


def loses_cells(task, options):
    return Prediction(np.arange(len(task.query) - 1) % 2)


def writes(task, options):
    task.query.x.data[:] = 0


def embeds(task, options):
    assert len(task.query) == 100
    return Embedding(log_normalised(task.reference).toarray(), log_normalised(task.query).toarray())


def crashes_r(task, options):
    from camus_r.bridge import robjects

    robjects.r("tools::pskill(Sys.getpid(), tools::SIGKILL)")


@hookimpl
def camus_annotators():
    def described(name, **more):
        return Annotator(name=name, summary=name, code=f"faulty:{name}", form="joint", **more)

    plain = "raises", "crashes", "hangs", "stalls", "constant", "loses_cells", "writes", "crashes_r"
    absent = Package("no_such_module", "no-such-package", "pip install no-such-package")
    return [*map(described, plain), described("embeds", max_query_cells=100), described("absent", requires=(absent,))]
