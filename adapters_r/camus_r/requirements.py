"""R packages as requirements. R is asked in a process of its own, so a broken R harms nothing."""

import functools
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from camus.plugin import Package

RPY2 = Package("rpy2", "rpy2", 'pip install ".[r]" in a clone of CAMUS')


@dataclass(frozen=True)
class RPackage:
    """An R package as a requirement: its name and the command that installs it."""

    name: str
    install: str

    def missing(self) -> str | None:
        if _installed_version(self.name) is None:
            return f"needs R with {self.name}; install it with: {self.install}"
        return None

    def version(self) -> str:
        return f"{self.name} {_installed_version(self.name)}"

    def check(self) -> None:
        from camus_r.bridge import robjects

        robjects.r["loadNamespace"](self.name)


def find_rscript() -> str | None:
    """The R that R_HOME names, else the one installed beside this Python (conda), else the one on PATH."""
    home = [str(Path(os.environ["R_HOME"]) / "bin")] if os.environ.get("R_HOME") else []
    folders = [*home, str(Path(sys.prefix) / "bin"), *os.get_exec_path()]
    return shutil.which("Rscript", path=os.pathsep.join(folders))


@functools.cache
def _installed_version(package: str) -> str | None:
    rscript = find_rscript()
    if rscript is None:
        return None
    command = [rscript, "--default-packages=utils", "-e", "cat(format(packageVersion(commandArgs(TRUE))))", package]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout.split()[-1] if done.returncode == 0 else None
