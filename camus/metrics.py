"""Metrics against truth, for any labels and probabilities. docs/atac-benchmark.md defines them."""

from camus.evaluate.diagnostics import composition, cross_omics_similarity, separation
from camus.evaluate.effects import effect_tests
from camus.evaluate.metrics import annotation_quality, selection_quality
from camus.evaluate.ranking import ceilings, rank_methods, scaled_scores
from camus.evaluate.scaling import scaling_exponent
from camus.evaluate.similarity import combined_similarity, type_similarity
from camus.evaluate.transfer import entropy_and_enrichment, transfer_metrics, weighted_accuracy

__all__ = [
    "annotation_quality",
    "ceilings",
    "combined_similarity",
    "composition",
    "cross_omics_similarity",
    "effect_tests",
    "entropy_and_enrichment",
    "rank_methods",
    "scaled_scores",
    "scaling_exponent",
    "selection_quality",
    "separation",
    "transfer_metrics",
    "type_similarity",
    "weighted_accuracy",
]
