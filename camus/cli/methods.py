"""The commands that list and set up methods."""

import json

import click


@click.command()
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
        click.echo(f"{row['name']:<16}{','.join(row['modalities']):<18}{row['summary']}")
        if not row["available"]:
            click.echo(f"{'':<34}not available: {row['reason']}")


@click.command()
@click.argument("method")
def env(method: str) -> None:
    """Create the Python environment that METHOD runs in."""
    from camus.plugin.listing import environment_of

    environment = environment_of(method)
    if environment.missing():
        environment.create()
    click.echo(f"{method} is ready in {environment.folder}")
