import json
import os
import re
import subprocess
import sys
import tomllib
from dataclasses import replace

import numpy as np
import pytest

import camus
from camus.errors import MethodError
from camus.plugin import Annotator, Environment, hookimpl
from camus.plugin.registry import Registry, registry
from camus_example.protein import PROTEIN, RATIOS
from helpers import ROOT, accuracy, saved

HALF_BROKEN = """
from camus.plugin import Annotator, hookimpl
@hookimpl
def camus_annotators():
    return [Annotator(name="half", summary="", code="missing_module:fit", form="joint")]
"""


@pytest.fixture
def cli_with_plugins(tmp_path):
    """The command, in a process that sees the example plugin and two broken ones as installed packages."""
    example = ROOT / "plugins" / "example"
    entries = tomllib.loads((example / "pyproject.toml").read_text())["project"]["entry-points"]["camus"]
    info = tmp_path / "extras-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: extras\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[camus]\nexample = {entries['example']}\nbroken = gone\nhalf = half\n")
    (tmp_path / "half.py").write_text(HALF_BROKEN)
    variables = {**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}

    def run(*arguments):
        command = [sys.executable, "-m", "camus", *map(str, arguments)]
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=True).stdout

    return run


def test_an_installed_plugin_runs_beside_a_broken_one(cli_with_plugins, query, reference, tmp_path):
    files = saved(query, tmp_path / "q.h5ad"), "--ref", saved(reference, tmp_path / "r.h5ad")
    cli_with_plugins("annotate", *files, "--label-key", "cell_type", "--methods", "centroids", "--out", tmp_path / "o")
    result = camus.Result.load(tmp_path / "o")
    assert accuracy(result.labels["label"], query) > 0.95
    assert "Plugin broken failed to load" in result.warnings[0]


def test_checking_really_loads_each_method(cli_with_plugins):
    listed, checked = (
        {row["name"]: row for row in json.loads(cli_with_plugins("methods", "--json", *flag))}
        for flag in ([], ["--check"])
    )
    assert "No module named 'gone'" in listed["broken"]["reason"]
    assert "missing_module" in checked["half"]["reason"]
    assert [name for name in listed if listed[name]["available"] != checked[name]["available"]] == ["half"]
    assert listed["came"]["uses_query_clusters"]
    assert not listed["seurat"]["uses_query_clusters"]


def test_listing_methods_imports_no_numerical_library():
    code = "import sys, camus.cli, camus.plugin.listing as l; l.list_methods(); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_the_core_imports_no_plugin_and_names_no_method():
    text = "\n".join(path.read_text() for path in (ROOT / "camus").rglob("*.py"))
    methods = set(registry().annotators) - {"bridge", "random", "glue"}  # also an input, chance and a flavour of LSI
    banned = ["camus_plugins", "camus_r", "import torch", "rpy2", *(f'"{name}"' for name in methods)]
    assert [word for word in banned if word in text] == []


def test_a_taken_name_rejects_the_whole_plugin():
    class Plugin:
        @hookimpl
        def camus_annotators(self):
            return [Annotator(name="new", summary="", code="", form="joint"), RATIOS]

    plugins = Registry(annotators={RATIOS.name: RATIOS})
    with pytest.raises(ValueError, match="is taken"):
        plugins.register(Plugin(), "clash")
    assert list(plugins.annotators) == [RATIOS.name]


def test_a_faulty_mark_rejects_its_plugin_before_any_file_is_read():
    class Plugin:
        @hookimpl
        def camus_modalities(self):
            return [replace(PROTEIN, marked_by="(adt")]

    with pytest.raises(re.error):
        Registry().register(Plugin(), "unclosed")


def test_the_list_marks_the_defaults_and_ends_with_what_cannot_run(cli_with_plugins):
    lines = cli_with_plugins("methods").splitlines()
    assert next(line for line in lines if line.startswith("scibet")).split()[1] == "rna*,spatial*"
    assert "not available" in lines[-1]


def test_a_script_runs_in_an_environment_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("CAMUS_ENVS", str(tmp_path))
    environment = Environment("bare", "{}.{}".format(*sys.version_info), packages=("pip",))
    assert "camus env bare" in environment.missing()
    environment.create()
    assert environment.missing() is None
    script = tmp_path / "script.py"
    script.write_text("import shutil; shutil.copy('input.npz', 'output.npz')")
    assert environment.run(script, values=np.arange(3))["values"].tolist() == [0, 1, 2]
    script.write_text("import sys; sys.exit(f'random order of sets: {sys.flags.hash_randomization}')")
    with pytest.raises(MethodError, match="random order of sets: 0"):
        environment.run(script)
    script.write_text("import numpy")
    with pytest.raises(MethodError, match="No module named 'numpy'"):
        environment.run(script)
