"""The command line. Options are named after the settings of `Config`; the library loads only when a command runs."""

import json
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import camus
from camus.errors import CamusError, InputError

if TYPE_CHECKING:
    from pandas import DataFrame

PATH = click.Path(path_type=Path)
KINDS = click.Choice(["counts", "normalised", "log", "log2", "log10", "scaled"], case_sensitive=False)
SHOWN_CANDIDATES = 10


def options(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


input_options = options(
    click.argument("query", type=PATH),
    click.option("--ref", "references", type=PATH, multiple=True, help="A labelled .h5ad file. Repeatable."),
    click.option("--label-key", help="The references' column of cell types."),
    click.option("--out", type=PATH, required=True, help="The folder for the result."),
    click.option("--modality", help="rna (default) or spatial."),
    click.option("--columns", help="The query's own label columns, separated by commas."),
    click.option("--markers", type=PATH, help="A table of cell types and their marker genes."),
    click.option("--label-map", type=PATH, help="A table that renames or nests labels."),
    click.option("--batch-key", help="The query's column of samples or sections."),
    click.option("--orthologs", type=PATH, multiple=True, help="A table of gene pairs, or 'ensembl'. Repeatable."),
    click.option("--species", help="The query's species, for --orthologs ensembl."),
    click.option("--matrix", help="The query's matrix: X, raw or a layer. Default: found."),
    click.option("--kind", type=KINDS, help="What that matrix holds. Default: recognised."),
    click.option("--gene-key", help="The query's var column of gene names. Default: found."),
    click.option("--ref-species", help="As --species, for every reference."),
    click.option("--ref-matrix", help="As --matrix, for every reference."),
    click.option("--ref-kind", type=KINDS, help="As --kind, for every reference."),
    click.option("--ref-gene-key", help="As --gene-key, for every reference."),
)
method_options = options(
    click.option("--panel", help="fast (default), paper, all, or one from the config."),
    click.option("--methods", help="Methods separated by commas, instead of a panel."),
    click.option("--model", "models", type=PATH, multiple=True, help="A pretrained model that you trust. Repeatable."),
    click.option("--timeout", type=float, help="Seconds allowed for each job. Default: six hours."),
)
run_options = options(
    click.option("--score", help="evidence (default) or camus."),
    click.option("--paper", is_flag=True, default=None, help="The paper's procedure and nothing else."),
    click.option("--strategies", help="Any of ensemble, multi-ref and consensus, separated by commas."),
    click.option("--preclusterer", help="leiden (default) or scanpy."),
    click.option("--resolution", help="Of the preclusters: a number, or 'search'. Default: 0.4."),
    click.option("--jobs", type=int, help="Cores for the methods. Default: all."),
    click.option("--seed", type=int, help="Default: 0."),
    click.option("--cache", type=PATH, help="A cache to share between runs. Default: OUT/cache."),
    click.option("--config", type=PATH, help="A YAML file of settings; flags override it."),
)


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except CamusError as error:
            click.echo(f"Error: {error}", err=True)
            context.exit(2 if isinstance(error, InputError) else 1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(camus.__version__)
def cli() -> None:
    """Annotate single-cell data from several references and methods, and pick the best result without truth."""


@cli.command()
@options(input_options, method_options, run_options)
def annotate(query: Path, **flags: Any) -> None:
    """Label QUERY from one or more references."""
    _report(camus.annotate(query, **_settings(flags)), flags["out"])


@cli.command()
@options(input_options, run_options)
def rank(query: Path, **flags: Any) -> None:
    """Rank annotations that are already columns of QUERY."""
    _report(camus.rank(query, **_settings(flags)), flags["out"])


@cli.command()
@click.argument("suite", type=PATH)
@click.option("--out", type=PATH, required=True, help="The folder for the tables.")
@click.option("--compare", multiple=True, default=["camus"], help="Another score to judge. Default: camus.")
@options(method_options, run_options)
def benchmark(suite: Path, **flags: Any) -> None:
    """Run the tasks of a YAML SUITE, and judge the results against truth."""
    result = camus.benchmark(suite, **_settings(flags))
    shown = ["group", "score", "choice", "groups", "regret", "top_1", "top_2", "top_3", "correlation_mean", "gain"]
    for table in (result.methods, result.selection.filter(shown), result.summary):
        _print(table)


@cli.command()
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list.")
@click.option("--check", is_flag=True, help="Really load each method.")
def methods(as_json: bool, check: bool) -> None:
    """List the annotators, and whether each can run here."""
    from camus.plugin.listing import list_methods

    rows = list_methods(check=check)
    if as_json:
        click.echo(json.dumps(rows, indent=2))
        return
    for row in rows:
        click.echo(f"{row['name']:<16}{','.join(row['modalities']):<13}{row['summary']}")
        if not row["available"]:
            click.echo(f"{'':<29}not available: {row['reason']}")


@cli.command()
@click.argument("method")
def env(method: str) -> None:
    """Create the Python environment that METHOD runs in."""
    from camus.plugin.listing import environment_of

    environment = environment_of(method)
    if environment.missing():
        environment.create()
    click.echo(f"{method} is ready in {environment.folder}")


@cli.command()
@click.option("--out", type=PATH, help="Also write the result to this folder.")
def demo(out: Path | None) -> None:
    """Annotate real blood cells from a good reference and a poor one, offline."""
    from camus.demo import run_demo

    explanation, table = run_demo(out)
    click.echo(explanation + "\n")
    _print(table)


def _settings(flags: dict[str, Any]) -> dict[str, Any]:
    settings = {name: value for name, value in flags.items() if value is not None and value != ()}
    for section, prefix in (("query_settings", ""), ("reference_settings", "ref_")):
        keys = [key for key in ("species", "matrix", "kind", "gene_key") if prefix + key in settings]
        if keys:
            settings[section] = {key: settings.pop(prefix + key) for key in keys}
    return settings


def _report(result: "camus.Result", out: Path) -> None:
    for warning in result.warnings:
        click.echo(f"Warning: {warning}", err=True)
    ranking = result.ranking
    _print(ranking[["candidate", "score", "camus_score"]][ranking["status"] == "ok"].head(SHOWN_CANDIDATES))
    if n_failed := int((ranking["status"] != "ok").sum()):
        click.echo(f"{n_failed} of {len(ranking)} candidates gave no usable labels; ranking.csv has the reasons.")
    click.echo(f"Selected {result.selected}. Labels for {len(result.labels):,} cells are in {out / 'labels.csv'}")


def _print(table: "DataFrame") -> None:
    click.echo(table.to_string(index=False, float_format="{:.3f}".format, na_rep="") + "\n")


def main() -> None:
    # Leaving through an exception stops the workers and removes the scratch folder.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    cli()
