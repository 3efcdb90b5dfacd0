"""Python environments of their own, for adapters whose libraries clash with ours."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from camus.errors import InputError, MethodError

# This way the script's neighbours do not shadow the environment's packages.
RUN_SCRIPT = "import runpy, sys; runpy.run_path(sys.argv.pop(), run_name='__main__')"


@dataclass(frozen=True)
class Environment:
    """A requirement that `camus env METHOD` creates, under $CAMUS_ENVS or the user's data folder."""

    name: str
    python: str
    packages: tuple[str, ...]
    modules: tuple[str, ...] = ()

    @property
    def install(self) -> str:
        return f"camus env {self.name}"

    @property
    def folder(self) -> Path:
        data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
        return Path(os.environ.get("CAMUS_ENVS") or data / "camus" / "envs").absolute() / self.name

    @property
    def _interpreter(self) -> Path:
        return self.folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    @property
    def _receipt(self) -> Path:
        return self.folder / "camus-packages.txt"

    def missing(self) -> str | None:
        if self._interpreter.exists() and self._receipt.exists() and self._receipt.read_text() == self.version():
            return None
        return f"needs an environment of its own; create it with: {self.install}"

    def version(self) -> str:
        return " ".join(self.packages)

    def check(self) -> None:
        self._call("\n".join(f"import {module}" for module in self.modules), folder=self.folder)

    def create(self) -> None:
        running = f"{sys.version_info.major}.{sys.version_info.minor}"
        base = sys.executable if running == self.python else shutil.which(f"python{self.python}")
        if base is None:
            raise InputError(f"{self.name} needs Python {self.python}. Put python{self.python} on PATH.")
        try:
            subprocess.run([base, "-m", "venv", "--clear", self.folder], check=True)
            subprocess.run([self._interpreter, "-m", "pip", "install", "--quiet", *self.packages], check=True)
        except subprocess.CalledProcessError as error:
            raise MethodError(f"Could not create {self.folder}: see the installer's output above.") from error
        self._receipt.write_text(self.version())

    def run(self, script: Path, **arrays: Any) -> dict[str, Any]:
        """Run `script` in a scratch folder that holds the arrays as input.npz; return those of its output.npz."""
        import numpy as np

        with tempfile.TemporaryDirectory(prefix="camus-") as folder:
            np.savez(Path(folder) / "input.npz", **arrays)
            self._call(RUN_SCRIPT, str(script.absolute()), folder=Path(folder))
            with np.load(Path(folder) / "output.npz") as output:
                return dict(output)

    def _call(self, code: str, *arguments: str, folder: Path) -> None:
        # Our PYTHONPATH stays behind. Isolated mode would also ignore the seed that fixes the order of sets.
        variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        variables["PYTHONHASHSEED"] = "0"
        command = [str(self._interpreter), "-s", "-c", code, *arguments]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, errors="replace")
        if done.returncode:
            last = done.stderr.strip().rpartition("\n")[2]
            raise MethodError(f"the {self.name} environment stopped with status {done.returncode}: {last}")
