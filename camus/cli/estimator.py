"""The commands that fit accuracy estimators."""

from pathlib import Path
from typing import Any

import click

import camus
from camus.cli.options import PATH, method_options, options, run_options, settings_of
from camus.cli.output import print_table


@click.group()
def estimator() -> None:
    """Fit the model that estimates accuracy without truth."""


@estimator.command()
@click.argument("suites", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, help="The folder for the estimator and its tables.")
@click.option(
    "--form", type=click.Choice(["default", "paper"]), default="default", help="paper: AutoGluon on 13 features."
)
@click.option("--widen/--no-widen", default=True, help="Also run harder tasks derived from the suites'. Default: yes.")
@click.option("--time-limit", type=click.FloatRange(1), help="Seconds for each of AutoGluon's fits. Default: 1800.")
@options(method_options, run_options)
def train(suites: tuple[Path, ...], **flags: Any) -> None:
    """Run the benchmark SUITES, fit an estimator on them, and validate it with whole tissues left out."""
    training = camus.train_estimator(suites, **settings_of(flags))
    for reason in training.skipped:
        click.echo(f"Skipped {reason}", err=True)
    print_table(training.validation)
    click.echo(f"Use it with --estimator {flags['out']}")
