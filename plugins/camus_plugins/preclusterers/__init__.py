"""Clustering the query without labels. Both preclusterers follow the paper's recipe, whose numbers are these."""

VARIABLE_GENES = 3000
COMPONENTS = 40
NEIGHBOURS = 10
