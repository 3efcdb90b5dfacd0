"""The commands that fit accuracy estimators."""

import click


@click.group()
def estimator() -> None:
    """Fit the model that estimates accuracy without truth."""
