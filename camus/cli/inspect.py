"""The command that describes an input."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import camus
from camus.cli.options import PATH, reading_options, settings_of


@click.command(short_help="Show what a file holds.")
@click.argument("file", type=PATH)
@reading_options
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object.")
def inspect(file: Path, as_json: bool, **flags: Any) -> None:
    """Show what FILE holds, which columns look like labels, and what a run would use."""
    found = camus.inspect(file, **settings_of(flags))
    if as_json:
        click.echo(json.dumps(found, indent=2))
        return
    for heading, lines in _sections(found):
        for number, line in enumerate(lines or ["none"]):
            click.echo(f"{'' if number else heading:<16}{line}")


def _sections(found: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    yield "Format", [found["format"]]
    yield "Modality", [found["modality"]]
    if "cells" in found:
        oddities = {"empty": found.get("empty_cells"), "with a repeated name": found.get("repeated_cell_names")}
        yield "Cells", [f"{found['cells']:,}" + "".join(f", {n:,} {what}" for what, n in oddities.items() if n)]
        yield "Matrices", ["{matrix}: {kind}, {features:,} features".format(**one) for one in found["matrices"]]
        for heading, key in (("Label columns", "label_columns"), ("Batch columns", "batch_columns")):
            yield heading, [f"{c['column']}: {c['values']} values, {c['blank']} blank ({_some(c)})" for c in found[key]]
    if used := found.get("used"):
        names = found["feature_names"]
        yield "Feature names", [f"{n['from']}: {n['kind']}, {n['repeated']} repeated ({_some(n)})" for n in names]
        others = f", without {n:,} other features" if (n := used["other_features_left_out"]) else ""
        yield "A run uses", [f"{used['matrix']} ({used['kind']}), {used['genes']:,} {found['features']}{others}"]
    if "problem" in found:
        yield "A run stops", [found["problem"]]
    else:
        yield "Methods", [", ".join(found["methods"])]
    if found.get("warnings"):
        yield "Warnings", found["warnings"]


def _some(described: dict[str, Any]) -> str:
    return ", ".join(map(repr, described["examples"]))
