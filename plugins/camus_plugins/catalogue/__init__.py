"""Descriptions and typed options of the built-ins. Nothing here imports a numerical library."""
