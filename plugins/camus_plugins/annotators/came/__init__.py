"""CAME and STAMapper: one graph network over cells and genes. The options hold the two presets."""

from camus_plugins.annotators.came.training import transfer

__all__ = ["transfer"]
