"""The command that rebuilds a report."""

from pathlib import Path

import click

import camus
from camus.cli.options import PATH
from camus.errors import InputError, describe


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--out", type=PATH, help="The file to write, instead of DIR/report.html.")
def report(folder: Path, out: Path | None) -> None:
    """Rebuild the report of a saved result.

    It needs only the folder DIR, not the query or the references.
    """
    result, path = camus.Result.load(folder), out or folder / "report.html"
    try:
        result.save_report(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Choose another file with --out.") from error
    except (LookupError, TypeError) as error:
        raise InputError(f"The result in {folder} is incomplete or was edited ({describe(error)}).") from error
    click.echo(f"Report: {path}")
