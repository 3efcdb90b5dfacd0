"""Annotate single-cell data from several references and methods, and pick the best result without truth."""
