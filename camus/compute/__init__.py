"""Numerical blocks that the framework and plugins share. None makes a dense cells by genes matrix of a large input."""

from camus.compute.correlation import TEMPERATURE, adapted_correlation, match_quality
from camus.compute.expression import (
    blocks,
    column_moments,
    detections,
    group_means,
    in_blocks,
    log_normalised,
    log_values,
    normalised,
    one_hot,
    row_sums,
    sample_per_group,
    scale_columns_in_place,
    scale_rows,
    softmax,
    top_columns,
    totals,
    unit_rows,
    with_values,
)
from camus.compute.information import adjusted_mutual_information
from camus.compute.lsi import inverse_frequencies, leading_singular, log_tfidf, lsi
from camus.compute.neighbours import nearest, neighbour_average, neighbour_votes
from camus.compute.pca import Components, fit_components
from camus.compute.profiles import Profiles
from camus.compute.uncertainty import uncertainty

__all__ = [
    "TEMPERATURE",
    "Components",
    "Profiles",
    "adapted_correlation",
    "adjusted_mutual_information",
    "blocks",
    "column_moments",
    "detections",
    "fit_components",
    "group_means",
    "in_blocks",
    "inverse_frequencies",
    "leading_singular",
    "log_normalised",
    "log_tfidf",
    "log_values",
    "lsi",
    "match_quality",
    "nearest",
    "neighbour_average",
    "neighbour_votes",
    "normalised",
    "one_hot",
    "row_sums",
    "sample_per_group",
    "scale_columns_in_place",
    "scale_rows",
    "softmax",
    "top_columns",
    "totals",
    "uncertainty",
    "unit_rows",
    "with_values",
]
