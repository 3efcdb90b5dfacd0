"""The command line. The library loads only when a command runs."""

import signal
from typing import Any

import click

import camus
from camus.cli.benchmark import benchmark
from camus.cli.estimator import estimator
from camus.cli.inspect import inspect
from camus.cli.methods import env, methods
from camus.cli.report import report
from camus.cli.run import annotate, demo, examples, rank
from camus.errors import CamusError, InputError


class Terminated(KeyboardInterrupt):
    """SIGTERM. Leaving through an exception stops the workers and removes the scratch folder."""


class Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except CamusError as error:
            click.echo(f"Error: {error}", err=True)
            context.exit(2 if isinstance(error, InputError) else 1)
        except KeyboardInterrupt as stop:
            click.echo("Interrupted. Finished jobs are in the cache: run the same command to resume.", err=True)
            context.exit(128 + (signal.SIGTERM if isinstance(stop, Terminated) else signal.SIGINT))


@click.group(
    cls=Commands,
    commands=[annotate, rank, report, inspect, demo, examples, methods, env, benchmark, estimator],
    epilog="New here? Try: camus demo",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(camus.__version__)
def cli() -> None:
    """Annotate single-cell data from several references and methods, and pick the best result without truth."""


def _terminate(*_: object) -> None:
    raise Terminated


def main() -> None:
    signal.signal(signal.SIGTERM, _terminate)
    cli()
