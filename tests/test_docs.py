"""Run the code of every page, as a reader would. docs/contributing.md gives the rules."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from camus.examples import write_examples
from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FILE = re.compile(r"(?:#!.*\n)?# file: (\S+)")
NOT_RUN = re.compile(r"(?:#.*\n){0,2}# Not run in CI: \S")


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    write_examples(folder)
    return folder


def code_blocks(page):
    """Each block of code that is not prose, and neither a directive of Sphinx nor excused."""
    for block in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        is_code = block.type in ("fence", "code_block") and not block.info.startswith(("text", "{"))
        if is_code and not NOT_RUN.match(block.content):
            yield block


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(code_blocks(page))], ids=lambda page: str(page.relative_to(ROOT))
)
def test_the_code_runs(page, examples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "camus-examples"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {"__name__": "__main__"}
    for block in code_blocks(page):
        line = block.map[0] + 1
        if file := FILE.match(block.content):
            Path(file[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(file[1]).write_text(block.content, encoding="utf-8")
        elif block.info == "python":
            exec(compile("\n" * line + block.content, page, "exec"), names)
        else:
            assert block.info == "bash", f"{page}:{line} is neither run, a file, text, nor marked as not run"
            done = subprocess.run(["bash", "-exo", "pipefail", "-c", block.content], check=False)
            assert done.returncode == 0, f"{page}:{line} failed"
