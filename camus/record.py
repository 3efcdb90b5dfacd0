"""The content of run.json."""

import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from camus import __version__
from camus.inputs import Inputs
from camus.plan import Plan
from camus.result import FORMAT_VERSION

LIBRARIES = ("numpy", "scipy", "pandas", "anndata", "scikit-learn", "scanpy", "faiss-cpu", "igraph")


def run_record(
    plan: Plan,
    inputs: Inputs,
    seeds: Mapping[str, int],
    confusions: Mapping[str, Sequence[tuple[str, str, float]]],
    warnings: Sequence[str],
) -> dict[str, Any]:
    methods = [method for method in (*plan.methods, *plan.models.values()) if not method.unavailable()]
    components = [*methods, *plan.strategies, plan.scorer]
    options = {component.name: plan.options_of(component).model_dump(mode="json") for component in components}
    references = {name: reference.record() for name, reference in inputs.references.items()}
    for name, triples in confusions.items():
        references[name]["inseparable_types"] = [{"type": a, "taken_for": b, "rate": rate} for a, b, rate in triples]
        if triples:
            listed = "; ".join(f"{a} is taken for {b} ({rate:.0%})" for a, b, rate in triples)
            warnings = [*warnings, f"{name}: the shared genes cannot separate some types. {listed}."]
    return {
        "format_version": FORMAT_VERSION,
        "config": plan.config.model_dump(mode="json") | {"options": {k: v for k, v in options.items() if v}},
        "versions": {
            "camus": __version__,
            "python": platform.python_version(),
            **{library: version(library) for library in LIBRARIES},
            "methods": {method.name: method.versions() for method in methods},
        },
        "seeds": {"run": plan.config.seed, "jobs": dict(seeds)},
        "query": {"name": inputs.query.name, **inputs.query.record},
        **({"bridge": inputs.query.bridge.record} if inputs.query.bridge else {}),
        "references": references | {name: {"unusable": reason} for name, reason in inputs.unusable.items()},
        "warnings": list(dict.fromkeys(warnings)),
    }
