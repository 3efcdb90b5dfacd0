"""GLUE, with and without a bridge, through scglue."""

from camus_plugins.annotators.glue.training import embed, embed_with_bridge

__all__ = ["embed", "embed_with_bridge"]
