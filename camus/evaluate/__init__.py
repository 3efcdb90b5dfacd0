"""Judging results against truth."""
