"""What is installed, for `camus methods` and `camus env`."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from camus.errors import describe
from camus.plugin import Annotator, Environment
from camus.plugin.registry import look_up, registry

CHECK_SECONDS = 300


def list_methods(*, check: bool = False) -> list[dict[str, Any]]:
    """One entry per annotator, then one per plugin that failed to load. `check` loads each in a new process."""
    plugins = registry()
    annotators = list(plugins.annotators.values())
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        reasons = threads.map(
            lambda method: method.unavailable() or (_load_apart(method) if check else None), annotators
        )
    rows = [_described(method, reason) for method, reason in zip(annotators, reasons, strict=True)]
    for name, reason in plugins.failures.items():
        broken = Annotator(name=name, summary="A plugin that failed to load", code="", form="joint", modalities=())
        rows.append(_described(broken, reason))
    return rows


def environment_of(method: str) -> Environment:
    annotators = registry().annotators.values()
    found = {a.name: need for a in annotators for need in a.requires if isinstance(need, Environment)}
    return look_up(found, method, "method with an environment of its own")


def _described(method: Annotator, reason: str | None) -> dict[str, Any]:
    facts: tuple[str, ...] = (
        "name",
        "summary",
        "form",
        "needs",
        "origin",
        "citation",
        "probabilities",
        "uses_query_clusters",
    )
    facts += "only_if_named", "max_query_cells", "max_reference_cells"
    modalities = registry().modalities.values()
    return {fact: getattr(method, fact) for fact in facts} | {
        "modalities": [modality.name for modality in modalities if modality.runs(method)],
        "inputs": list(method.inputs),
        "available": reason is None,
        "reason": reason,
        "panels": [
            f"{m.name}:{panel}" for m in modalities for panel, names in m.panels.items() if method.name in names
        ],
        "options": method.options.model_json_schema().get("properties", {}),
    }


def _load_apart(method: Annotator) -> str | None:
    command = [sys.executable, "-P", "-m", __name__, method.name]
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=CHECK_SECONDS)
    except subprocess.TimeoutExpired:
        return f"did not load within {CHECK_SECONDS} s"
    if done.returncode == 0:
        return None
    cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
    return "; ".join([f"failed to load: {cause}", *(f"install with: {need.install}" for need in method.requires)])


if __name__ == "__main__":
    try:
        annotator = registry().annotators[sys.argv[1]]
        for requirement in annotator.requires:
            requirement.check()
        annotator.load()
    except Exception as error:
        print(describe(error), file=sys.stderr, flush=True)
        os._exit(1)  # at once, so that this stays the last line
