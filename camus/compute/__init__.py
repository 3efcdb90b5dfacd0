"""Numerical blocks that the framework and plugins share. None makes a dense cells by genes matrix of a large input."""

from camus.compute.expression import (
    blocks,
    column_moments,
    group_means,
    log_normalised,
    normalised,
    one_hot,
    row_sums,
    scale_rows,
    unit_rows,
    with_values,
)
from camus.compute.neighbours import nearest, neighbour_average
from camus.compute.pca import Components, fit_components

__all__ = [
    "Components",
    "blocks",
    "column_moments",
    "fit_components",
    "group_means",
    "log_normalised",
    "nearest",
    "neighbour_average",
    "normalised",
    "one_hot",
    "row_sums",
    "scale_rows",
    "unit_rows",
    "with_values",
]
