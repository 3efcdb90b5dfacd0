"""What the commands print."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from pandas import DataFrame

    import camus

SHOWN_CANDIDATES = 10


def print_result(result: "camus.Result", out: Path) -> None:
    for warning in result.warnings:
        # A near-tie is no fault: it usually means that good candidates agree.
        click.echo(f"{'Note' if ' in a near-tie ' in warning else 'Warning'}: {warning}", err=True)
    ranking = result.ranking
    shown = ranking[["candidate", "score", "camus_score", "estimated_accuracy"]]
    print_table(shown[ranking["selected"] | (ranking["status"] == "ok")].head(SHOWN_CANDIDATES))
    if n_failed := int((ranking["status"] != "ok").sum()):
        click.echo(f"{n_failed} of {len(ranking)} candidates failed or could not compete; ranking.csv says why.")
    click.echo(f"Selected {result.selected}. Labels for {len(result.labels):,} cells are in {out / 'labels.csv'}")
    if counts := [
        f"{n:,} {status}" for status, n in result.labels["status"].value_counts().items() if n and status != "ok"
    ]:
        click.echo(f"Flagged cells: {', '.join(counts)}.")
    if (out / "report.html").is_file():
        click.echo(f"Report: {out / 'report.html'}")
    if result.verdict:
        click.echo(f"Verdict: {result.verdict['message']}")


def print_table(table: "DataFrame") -> None:
    click.echo(table.to_string(index=False, float_format="{:.3f}".format, na_rep="") + "\n")
