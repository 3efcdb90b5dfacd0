"""The command line. The library loads only when a command runs."""

import signal
import sys
from typing import Any

import click

import camus
from camus.cli.benchmark import benchmark
from camus.cli.estimator import estimator
from camus.cli.inspect import inspect
from camus.cli.methods import env, methods
from camus.cli.report import report
from camus.cli.run import annotate, demo, rank
from camus.errors import CamusError, InputError


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except CamusError as error:
            click.echo(f"Error: {error}", err=True)
            context.exit(2 if isinstance(error, InputError) else 1)


@click.group(
    cls=Commands,
    commands=[annotate, rank, report, inspect, benchmark, estimator, methods, env, demo],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(camus.__version__)
def cli() -> None:
    """Annotate single-cell data from several references and methods, and pick the best result without truth."""


def main() -> None:
    # Leaving through an exception stops the workers and removes the scratch folder.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    cli()
