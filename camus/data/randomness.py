"""The process-wide random generators, through which one job could change the next."""

import random
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar

import numpy as np

_in_job = ContextVar("in_job", default=False)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed those of Python, NumPy and, if it is loaded, torch; and put them back afterwards."""
    with ExitStack() as undo:
        undo.callback(_in_job.reset, _in_job.set(True))
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)
        yield


def apart_from_the_job() -> AbstractContextManager[None]:
    """For a shared step: neither it nor a job may depend on which job came to it first."""
    return seeded(0) if _in_job.get() else nullcontext()
