import numpy as np

import camus
from helpers import HUMAN_MOUSE, accuracy, needs, needs_data, rna


@needs_data
@needs("seurat-r")
def test_our_seurat_agrees_with_the_original():
    query, reference = rna("pancreas_mouse_baron"), {"r": rna("pancreas_human_baron")}
    labels = camus.annotate(query, reference, "cell_type", methods="seurat,seurat-r", orthologs=HUMAN_MOUSE).candidates
    assert accuracy(labels["r:seurat-r"], query) > 0.9
    assert np.mean(labels["r:seurat"] == labels["r:seurat-r"]) > 0.97
