"""Matching type names between references, by spelling and by expression."""
