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
    table = [("METHOD", "FOR (*: by default)", "")]
    for row in sorted(rows, key=lambda row: not row["available"]):
        modalities = ",".join(name + "*" * (f"{name}:fast" in row["panels"]) for name in row["modalities"])
        table.append((row["name"], modalities, row["summary"]))
        if not row["available"]:
            table.append(("", "", f"not available: {row['reason']}"))
    first, second = (max(len(line[column]) for line in table) + 2 for column in (0, 1))
    for name, modalities, text in table:
        click.echo(f"{name:<{first}}{modalities:<{second}}{text}".rstrip())


@click.command()
@click.argument("method")
def env(method: str) -> None:
    """Create the Python environment that METHOD runs in."""
    from camus.plugin.listing import environment_of

    environment = environment_of(method)
    if environment.missing():
        environment.create()
    click.echo(f"{method} is ready in {environment.folder}")
