"""Ways to rank candidates without truth."""
