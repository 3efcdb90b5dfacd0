"""Adapters to methods written in R."""
