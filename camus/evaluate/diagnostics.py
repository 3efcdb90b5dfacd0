"""Properties of a labelled pair of data sets that bound how well any method can do."""

import warnings
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from camus.compute import group_means, log_values, lsi, unit_rows
from camus.errors import InputError
from camus.evaluate.spaces import COMPONENTS, components, labelled_cells, variable_genes

SILHOUETTE_CELLS = 5000

Space = Literal["components", "umap"]


def composition(reference_labels: ArrayLike, query_labels: ArrayLike) -> dict[str, float]:
    """The shares of types and cells that one side alone has, and the divergence of the common types' proportions.

    `discrepancy` is KL(reference, query) in nats.
    """
    sides = {"reference": reference_labels, "query": query_labels}
    sizes = {side: pd.Series(np.asarray(labels, dtype=object)).value_counts() for side, labels in sides.items()}
    common, found = sizes["reference"].index.intersection(sizes["query"].index), {}
    for side, counts in sizes.items():
        found[f"{side}_only_types"] = 1 - len(common) / len(counts)
        found[f"{side}_only_cells"] = float(1 - counts[common].sum() / counts.sum())
    p, q = (counts[common] / counts[common].sum() for counts in sizes.values())
    there, back = (float(rel_entr(a, b).sum()) if len(common) else np.nan for a, b in ((p, q), (q, p)))
    return found | {"discrepancy": there, "discrepancy_reverse": back, "discrepancy_mean": (there + back) / 2}


def cross_omics_similarity(
    reference: Any, reference_labels: ArrayLike, query: Any, query_labels: ArrayLike
) -> pd.Series:
    """For each common type, the correlation of its mean log values. The mismatch of a task is the mean of 1 minus it.

    Both matrices are cells by the same genes.
    """
    sides = labelled_cells(reference, reference_labels), labelled_cells(query, query_labels)
    if sides[0][0].n_genes != sides[1][0].n_genes:
        raise InputError("The reference and the query must be on the same genes, in the same order.")
    common, genes = pd.Index(sorted(set(sides[0][1]) & set(sides[1][1]))), variable_genes([c for c, _ in sides])
    first, second = (
        unit_rows(group_means(log_values(cells, genes), common.get_indexer(labels), len(common)), centre=True)
        for cells, labels in sides
    )
    return pd.Series(np.sum(first * second, axis=1), index=common, dtype=np.float64)


def separation(
    counts: Any, labels: ArrayLike, *, peaks: bool = False, space: Space = "components", seed: int = 0
) -> float:
    """The mean silhouette width of the labels, -1 to 1, on the LSI of peaks or the PCA of genes, or on its UMAP."""
    cells, names = labelled_cells(counts, labels)
    points = lsi(cells)[:, 1:COMPONENTS] if peaks else components(cells)
    if space == "umap":
        from umap import UMAP

        with warnings.catch_warnings(action="ignore"):  # its note that a seed rules out threads
            points = UMAP(min_dist=0.5, random_state=seed).fit_transform(np.array(points))
    return silhouette(points, names, seed)


def silhouette(points: np.ndarray, labels: np.ndarray, seed: int = 0) -> float:
    """On a sample of many cells; NaN unless there are two types, and one with two cells."""
    from sklearn.metrics import silhouette_score

    rows = np.random.default_rng(seed).permutation(len(labels))[:SILHOUETTE_CELLS]
    codes, types = pd.factorize(labels[rows])
    return float(silhouette_score(points[rows], codes)) if 1 < len(types) < len(rows) else np.nan
