"""Run the code of every page, as a reader would. docs/contributing.md gives the rules."""

import importlib
import os
import re
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

import camus
from camus.examples import write_examples
from camus.plugin.registry import registry
from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FILE = re.compile(r"(?:#!.*\n)?# file: (\S+)")
NOT_RUN = re.compile(r"(?:#.*\n){0,2}# Not run in CI: \S")
RUN_BY = re.compile(r"<!-- Run by (\S+) -->")


def text_of(*pages):
    return "\n".join((ROOT / page).read_text(encoding="utf-8") for page in pages)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    write_examples(folder)
    return folder


def code_blocks(page):
    """Each block that is neither text, a directive of Sphinx, marked as not run, nor left to another file."""
    for before, block in pairwise(MarkdownIt().parse(text_of(page))):
        is_code = block.type in ("fence", "code_block") and not block.info.startswith(("text", "{"))
        elsewhere = RUN_BY.match(before.content)
        if is_code and not NOT_RUN.match(block.content) and not (elsewhere and (ROOT / elsewhere[1]).is_file()):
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


@pytest.mark.parametrize("name", re.findall(r"automodule:: (\S+)", text_of("docs/api.md")))
def test_every_public_function_and_class_has_a_docstring(name):
    module = importlib.import_module(name)
    own = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == name and key[0] != "_"]
    public = {key: getattr(module, key) for key in getattr(module, "__all__", own)}
    # A dataclass without a docstring gets its signature as one.
    bare = [
        key for key, value in public.items() if callable(value) and (value.__doc__ or f"{key}(").startswith(f"{key}(")
    ]
    assert not bare


def test_every_setting_is_in_the_reference():
    text = text_of("docs/configuration.md")
    assert not [key for key in camus.Config.model_fields if f"`{key}`" not in text]


def test_every_method_is_described():
    text = text_of("docs/methods.md", "docs/atac.md", "docs/atac-benchmark.md")
    assert not [name for name in registry().annotators if f"`{name}`" not in text]


def test_the_version_is_the_same_everywhere():
    latest = re.search(r"^## (\S+)", text_of("CHANGELOG.md"), re.MULTILINE)[1]
    assert latest == yaml.safe_load(text_of("CITATION.cff"))["version"] == camus.__version__
