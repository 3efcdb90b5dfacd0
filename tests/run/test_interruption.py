import os
import signal
import subprocess
import sys

import pytest

import camus
from errands import gone, until
from helpers import saved

MAIN = "import faulty, camus.cli, camus.plugin.registry as r; r.registry().register(faulty, 'faulty'); camus.cli.main()"
METHODS = "scibet,stalls"


@pytest.mark.usefixtures("faulty_plugin")
def test_a_stopped_run_leaves_nothing_behind_and_resumes_to_the_same_result(query, reference, tmp_path, monkeypatch):
    note, temporary, out = tmp_path / "note", tmp_path / "tmp", tmp_path / "out"
    temporary.mkdir()
    monkeypatch.setenv("STALL_NOTE", str(note))
    files = saved(query, tmp_path / "q.h5ad"), saved(reference, tmp_path / "r.h5ad")
    flags = "--ref", files[1], "--label-key", "cell_type", "--methods", METHODS, "--jobs", "1", "--out", out
    command = [sys.executable, "-c", f"import signal; signal.signal(2, signal.default_int_handler); {MAIN}"]
    variables = os.environ | {"TMPDIR": str(temporary), "PYTHONPATH": os.pathsep.join(sys.path)}
    for ending in (signal.SIGKILL, signal.SIGINT, signal.SIGTERM):
        note.unlink(missing_ok=True)
        with subprocess.Popen([*command, "annotate", files[0], *flags], env=variables, stderr=subprocess.PIPE) as run:
            until(lambda: note.exists() or run.poll() is not None)
            run.send_signal(ending)
            message = run.communicate()[1].decode()
        assert until(lambda: all(map(gone, note.read_text().split())))
        assert [path.name for path in out.iterdir()] == ["cache"]
        if ending != signal.SIGKILL:
            assert (run.returncode, len(message.strip().splitlines())) == (128 + ending, 1)
            assert "resume" in message
            assert not list(temporary.iterdir())
    (entry,) = (out / "cache").glob("*.npz*")
    written = entry.stat().st_mtime_ns
    resumed, unbroken = (camus.annotate(*files, "cell_type", methods=METHODS, out=folder) for folder in (out, None))
    assert entry.stat().st_mtime_ns == written
    assert resumed.labels.equals(unbroken.labels)
    assert resumed.candidates.equals(unbroken.candidates)
