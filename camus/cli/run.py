"""The commands that label or rank one query, and those for trying them out."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import camus
from camus.cli.options import PATH, atac_options, input_options, method_options, options, run_options, settings_of
from camus.cli.output import print_result
from camus.errors import InputError


@click.command(short_help="Label cells from one or more references.")
@options(input_options, atac_options, method_options, run_options)
@click.option("--like", type=PATH, help="A saved run, whose references, winner and thresholds are used again.")
@click.option("--select", help="The candidate to take, instead of the best.")
def annotate(query: tuple[Path, ...], **flags: Any) -> None:
    """Label QUERY, one sample or several, from one or more references.

    Most runs need only the first three options:

    \b
      camus annotate query.h5ad --ref atlas.h5ad --label-key cell_type --out out

    Add --orthologs for a reference of another species, and --genes for chromatin. `camus inspect` shows a file's label
    columns, and `camus examples` writes files to try this on. The same command, run again, resumes.
    """
    _report(camus.annotate(query, **settings_of(flags)), flags["out"])


@click.command(short_help="Rank annotations that you already have.")
@options(input_options, atac_options, run_options)
def rank(query: tuple[Path, ...], **flags: Any) -> None:
    """Rank annotations that are already columns of QUERY, or of a table of its cells.

    \b
      camus rank query.h5ad --columns tool_a,tool_b --out out

    With --ref or --markers, the names of the types are checked too.
    """
    _report(camus.rank(query, **settings_of(flags)), flags["out"])


def _report(result: "camus.Result", out: Path) -> None:
    if result.run["modality_inferred"]:
        click.echo(f"Modality: {result.run['config']['modality']} (inferred; --modality overrides it)\n")
    print_result(result, out)


@click.command()
@click.option("--out", type=PATH, help="The folder for the result. Default: a new camus-demo in the current one.")
def demo(out: Path | None) -> None:
    """Annotate real blood cells, offline, and write a report."""
    from camus.demo import EXPLANATION, run_demo

    out = out or _new_folder("camus-demo")
    click.echo(EXPLANATION + "\n")
    result, accuracy = run_demo(out)
    print_result(result, out)
    poor = max(share for name, share in accuracy.items() if name.startswith("poor:"))
    click.echo(
        f"\nChecked afterwards: the selected candidate gives {accuracy[result.selected]:.0%} of the cells their "
        f"published label; the best method on the poor reference, {poor:.0%}."
    )


@click.command()
def examples() -> None:
    """Write the manual's example inputs into a new folder."""
    from camus.examples import write_examples

    folder = _new_folder("camus-examples")
    write_examples(folder)
    click.echo(f"Wrote real blood cells and a simulated cortex to {folder}. Try:\n")
    click.echo(f"  cd {folder}\n  camus annotate query.h5ad --ref atlas.h5ad --label-key cell_type --out out")


def _new_folder(name: str) -> Path:
    """Create NAME in the current folder or, if that is taken, NAME-2, NAME-3 and so on."""
    folder, number = Path(name), 1
    try:
        while True:
            with suppress(FileExistsError):
                folder.mkdir()
                return folder
            number += 1
            folder = Path(f"{name}-{number}")
    except OSError as error:
        raise InputError(f"Cannot create {folder} here: {error.strerror}. Change to another folder.") from error
