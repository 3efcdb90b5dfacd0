"""Ways to make new candidates out of several references or candidates."""
