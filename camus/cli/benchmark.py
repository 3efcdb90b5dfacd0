"""The command that judges runs against truth."""

from pathlib import Path
from typing import Any

import click

import camus
from camus.cli.options import PATH, method_options, options, run_options, settings_of
from camus.cli.output import print_table


@click.command(short_help="Judge runs against true labels.")
@click.argument("suite", type=PATH)
@click.option("--out", type=PATH, required=True, help="The folder for the tables and figures.")
@click.option("--compare", multiple=True, default=["camus"], help="Another score to judge. Default: camus.")
@options(method_options, run_options)
def benchmark(suite: Path, **flags: Any) -> None:
    """Run the tasks of a YAML SUITE, and judge the results against truth."""
    result = camus.benchmark(suite, **settings_of(flags))
    shown = ["group", "score", "choice", "groups", "regret", "top_1", "top_2", "top_3", "correlation_mean", "gain"]
    effects = result.effects.query("metric in ('balanced_accuracy', 'silhouette')")
    for table in (
        result.methods,
        result.ranking,
        effects,
        result.exponents,
        result.selection.filter(shown),
        result.summary,
    ):
        if len(table):
            print_table(table)
