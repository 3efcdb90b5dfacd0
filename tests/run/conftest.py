import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import joblib
import pytest
from rich.progress import Progress

from camus.config import load_config
from camus.run.executor import Executor
from camus.run.scratch import Scratch


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Makes executors that share one cache, on a machine of four cores."""
    monkeypatch.setattr(joblib, "cpu_count", lambda: 4)
    (tmp_path / "cache").mkdir()
    with ExitStack() as stack:

        def started(planned=2, **settings):
            scratch = Scratch(Path(tempfile.mkdtemp(dir=tmp_path)))
            executor = Executor(load_config(**settings), planned, scratch, tmp_path / "cache", Progress(disable=True))
            return stack.enter_context(closing(executor))

        yield started
