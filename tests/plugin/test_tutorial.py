"""Follow docs/plugins.md as a reader would: in a folder of one's own, with pip."""

import os
import re
import subprocess
import sys
from pathlib import Path

import camus
from camus.examples import write_examples
from helpers import ROOT, accuracy

EXAMPLE = ROOT / "plugins" / "example"
PAGE = (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w+)\n(?:# file: (\S+)\n)?(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def test_the_page_shows_the_whole_example():
    files = [path for path in EXAMPLE.rglob("*") if path.suffix in (".py", ".toml", ".R")]
    real = {f"camus-example/{path.relative_to(EXAMPLE).as_posix()}": path.read_text() for path in files}
    assert {name: code for _, name, code in BLOCKS if name} == real


def test_the_annotator_takes_under_30_lines_with_its_description():
    files = [EXAMPLE / "camus_example" / name for name in ("__init__.py", "centroids.py")]
    assert sum(len(file.read_text().splitlines()) for file in files) < 30


def test_the_tutorial_builds_installs_tests_and_runs_the_plugin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_examples(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    # Offline, and beside this environment. pip reads the last one's value as that of build isolation.
    for option, value in {"TARGET": "site", "NO_DEPS": "1", "NO_INDEX": "1", "NO_BUILD_ISOLATION": "0"}.items():
        monkeypatch.setenv(f"PIP_{option}", value)
    for language, name, code in BLOCKS:
        if name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(code)
        else:
            subprocess.run(["bash", "-ec", code] if language == "bash" else [sys.executable, "-c", code], check=True)

    assert (tmp_path / "site" / "camus_example" / "correlation.R").exists()
    genes, proteins = camus.Result.load("genes"), camus.Result.load("proteins")
    assert accuracy(genes.candidates["atlas:centroids"], tmp_path / "query.h5ad") > 0.7
    assert accuracy(genes.candidates["atlas:svm"], tmp_path / "query.h5ad") > 0.7
    assert accuracy(proteins.labels["best_guess"], tmp_path / "cite_query.h5ad") > 0.95
    assert proteins.run["references"]["cite_atlas"]["shared_genes"] == 40
    assert proteins.run["verdict"]["estimate_validated"] is False
