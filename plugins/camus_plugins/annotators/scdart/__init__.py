"""scDART: a learned map from peaks to genes, then one encoder that keeps each side's diffusion distances."""

from camus_plugins.annotators.scdart.training import embed

__all__ = ["embed"]
