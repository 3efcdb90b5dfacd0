"""The commands that label or rank one query."""

from pathlib import Path
from typing import Any

import click

import camus
from camus.cli.options import PATH, atac_options, input_options, method_options, options, run_options, settings_of
from camus.cli.output import print_result, print_table


@click.command()
@options(input_options, atac_options, method_options, run_options)
@click.option("--like", type=PATH, help="A saved run, whose references, winner and thresholds are used again.")
@click.option("--select", help="The candidate to take, instead of the best.")
def annotate(query: tuple[Path, ...], **flags: Any) -> None:
    """Label QUERY, one sample or several, from one or more references."""
    _report(camus.annotate(query, **settings_of(flags)), flags["out"])


@click.command()
@options(input_options, atac_options, run_options)
def rank(query: tuple[Path, ...], **flags: Any) -> None:
    """Rank annotations that are already columns of QUERY, or of a table of its cells."""
    _report(camus.rank(query, **settings_of(flags)), flags["out"])


def _report(result: "camus.Result", out: Path) -> None:
    if result.run["modality_inferred"]:
        click.echo(f"Modality: {result.run['config']['modality']} (inferred; --modality overrides it)\n")
    print_result(result, out)


@click.command()
@click.option("--out", type=PATH, help="Also write the result to this folder.")
def demo(out: Path | None) -> None:
    """Annotate real blood cells from a good reference and a poor one, offline."""
    from camus.demo import run_demo

    explanation, table = run_demo(out)
    click.echo(explanation + "\n")
    print_table(table)
