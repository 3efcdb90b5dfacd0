"""The commands that label or rank one query."""

from pathlib import Path
from typing import Any

import click

import camus
from camus.cli.options import PATH, atac_options, input_options, method_options, options, run_options, settings_of
from camus.cli.output import print_result, print_table


@click.command()
@options(input_options, atac_options, method_options, run_options)
def annotate(query: Path, **flags: Any) -> None:
    """Label QUERY from one or more references."""
    print_result(camus.annotate(query, **settings_of(flags)), flags["out"])


@click.command()
@options(input_options, atac_options, run_options)
def rank(query: Path, **flags: Any) -> None:
    """Rank annotations that are already columns of QUERY."""
    print_result(camus.rank(query, **settings_of(flags)), flags["out"])


@click.command()
@click.option("--out", type=PATH, help="Also write the result to this folder.")
def demo(out: Path | None) -> None:
    """Annotate real blood cells from a good reference and a poor one, offline."""
    from camus.demo import run_demo

    explanation, table = run_demo(out)
    click.echo(explanation + "\n")
    print_table(table)
