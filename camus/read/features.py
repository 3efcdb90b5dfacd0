"""Which features of a file are genes, which are peaks, and which are neither."""

import re
from typing import TypeAlias

import numpy as np
import pandas as pd

from camus.plugin.registry import registry
from camus.read.intervals import INTERVAL, intervals_of

Assay: TypeAlias = str  # "genes", "peaks", or one that a modality adds

# Ids, and the large families of symbols: enough to tell a list of genes from a list of anything else.
GENE = re.compile(
    r"(ENS[A-Z]*G|FBgn|WBGene|AT\dG|CG|gene[-_ ]?)\d+(\.\d+)?|mt-\w{2,5}|ACT[AB]\d?|GAPDH|GFAP|"
    r"[A-Z]\d+orf\d+|\d{7}\w\d\dRik|"
    r"(M?RP[LS]|SLC|COL|CD|ZNF|ZFP|TMEM|CCDC|FAM|KRT|SOX|CXCL|CCL|GAD|AQP|LINC|GM|ATP|CYP|RAB|EIF)\d+([A-Z]\d*)?",
    re.IGNORECASE,
)
PEAK = re.compile(r"\S+[:_\-. ][\d,]{3,}[:_\-. ][\d,]{3,}")
BARCODE = re.compile(r".*[ACGT]{12}.*|[a-p]{8}-\d")
IMAGING_CONTROL = re.compile(
    r"(blank|negprb|negative|falsecode|systemcontrol)[-_. ]?\d+|"
    r"(negcontrol(probe|codeword)|(unassigned|deprecated)codeword|intergenic[-_]region)[-_.].*",
    re.IGNORECASE,
)
NOT_A_GENE = re.compile(
    rf"{IMAGING_CONTROL.pattern}|ERCC[-_.]\d{{5}}.*|.*[-_.]TotalSeq[ABC]?|(HTO|hashtag)[-_.]?\d+|__\w+|"
    r"N_(unmapped|multimapping|noFeature|ambiguous)",
    re.IGNORECASE,
)
# In CELLxGENE's files the same columns hold biotypes such as protein_coding, so other kinds are listed, not genes.
TYPE_COLUMNS = ("feature_types", "feature_type", "feature_biotype", "modality")
PEAK_TYPES = "peaks?|atac"
OTHER_TYPES = r".*(capture|control|codeword).*|adt|hto|prot(ein)?( expression)?|custom|spike-in|motifs?"


def share_like(names: pd.Index, pattern: re.Pattern[str]) -> float:
    """The share of names that fit the pattern, from a sample."""
    sample = names[:: len(names) // 2000 + 1]
    return sum(bool(pattern.fullmatch(str(name))) for name in sample) / max(len(sample), 1)


def assays_in(var: pd.DataFrame) -> dict[Assay, np.ndarray]:
    """A mask of the features of each assay that there is: genes, peaks, and those that modalities add."""
    peaks = _typed(var, PEAK_TYPES)
    if not peaks.any():
        peaks = _named_as_peaks(var)
    genes = ~peaks & ~_typed(var, OTHER_TYPES)
    genes[genes] = [not NOT_A_GENE.fullmatch(str(name)) for name in var.index[genes]]
    if peaks.sum() > 0.99 * len(var) and share_like(var.index[genes], GENE) == 0:
        genes[:] = False  # stray names among peaks
    added = {assay: _typed(var, pattern) for assay, pattern in registry().assays.items()}
    masks = {"genes": genes & ~np.any(list(added.values()), axis=0), "peaks": peaks, **added}
    return {assay: mask for assay, mask in masks.items() if mask.any()}


def is_imaged(var: pd.DataFrame) -> bool:
    """Only imaging panels have blank and negative probes."""
    return share_like(var.index, IMAGING_CONTROL) > 0 or bool(_typed(var, ".*codeword").any())


def _typed(var: pd.DataFrame, pattern: str) -> np.ndarray:
    mask = np.zeros(len(var), bool)
    for column in var.columns.intersection(TYPE_COLUMNS):
        types = [kind for kind in var[column].dropna().unique() if re.fullmatch(pattern, str(kind), re.IGNORECASE)]
        mask |= var[column].isin(types).to_numpy()
    return mask


def _named_as_peaks(var: pd.DataFrame) -> np.ndarray:
    sample = var.iloc[:: len(var) // 2000 + 1]
    if share_like(sample.index, PEAK) > 0.05:
        interval = re.compile(INTERVAL)
        return np.array([bool(interval.match(str(name))) for name in var.index])
    # Short genes with coordinates in var would otherwise pass for peaks.
    are_peaks = len(var) > 0 and share_like(sample.index, GENE) < 0.01 and intervals_of(sample) is not None
    return np.full(len(var), are_peaks)
