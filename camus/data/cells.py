"""Prepared, read-only inputs, and the results that plugins hand back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, eye_array

from camus.data.steps import Memo

ABSTAIN = -1


def row_block(x: csr_array, rows: slice) -> csr_array:
    """Consecutive rows, perhaps as a view. scipy's own slicing takes ten times as long."""
    start, stop, _ = rows.indices(x.shape[0])
    pointers = x.indptr[start : stop + 1]
    stored = slice(pointers[0], pointers[-1])
    return csr_array((x.data[stored], x.indices[stored], pointers - pointers[0]), shape=(stop - start, x.shape[1]))


@dataclass(frozen=True, eq=False)
class Cells:
    """Cells by genes. A cell may be all zeros.

    Attributes
    ----------
    x
        Float32 values on a linear scale: counts, CPM or RPKM, or log values with the log undone.
    kind
        What the file held: "counts", "normalised" or "log". Only a preclusterer can also meet "scaled" (z-scores).
    batch
        The code of each cell's sample or section, if known.
    coordinates
        Each cell's position in its section, if known.
    chromatin
        Whether `x` is gene activity, not expression. It then has no columns if the activity is unknown.
    peaks
        The same cells by peaks, if they were measured.
    proximity
        Peaks by genes, if the genes' positions are known: 1 where a peak overlaps a gene or the 2 kb before it, and
        ((d + 1000) / 1000) ** -0.75 at a distance of d bases.
    """

    x: csr_array
    kind: str = "counts"
    batch: np.ndarray | None = None
    coordinates: np.ndarray | None = None
    chromatin: bool = False
    peaks: "Cells | None" = None
    proximity: csr_array | None = None
    memo: Memo = field(default_factory=Memo, repr=False)

    def __len__(self) -> int:
        return int(self.x.shape[0])

    @property
    def n_genes(self) -> int:
        return int(self.x.shape[1])

    @property
    def measured(self) -> "Cells":
        """What the assay counted: the peaks if there are any, else these cells."""
        return self if self.peaks is None else self.peaks

    @property
    def links(self) -> csr_array:
        """Peaks by genes: 1 where a peak overlaps a gene or the 2 kb before it."""
        assert self.proximity is not None, "name 'links' among the annotator's inputs"
        return csr_array((self.proximity >= 1).astype(np.float32))

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(
            self,
            x=row_block(self.x, rows) if isinstance(rows, slice) else self.x[rows],
            batch=None if self.batch is None else self.batch[rows],
            coordinates=None if self.coordinates is None else self.coordinates[rows],
            peaks=None if self.peaks is None else self.peaks.take(rows),
            memo=Memo(),
        )


@dataclass(frozen=True, eq=False)
class Homology:
    """Both sides before orthologues were merged. `links` is reference genes by query genes, many to many."""

    reference: Cells
    query: Cells
    links: csr_array


@dataclass(frozen=True, eq=False)
class Task:
    """One reference and the query, on the same genes in the same order.

    Attributes
    ----------
    labels
        The type of each reference cell, from 0 to `n_types - 1`. Every type has a cell, perhaps only one.
    genes
        The query's name for each column.
    homology
        For methods that model orthologues themselves. None when several references were stacked.
    bridge
        The same reference beside cells in which both RNA and chromatin were measured. They are its `query`: their
        RNA in `x`, and in `peaks` their counts on this query's peaks.
    """

    reference: Cells
    labels: np.ndarray
    query: Cells
    genes: Sequence[str]
    seed: int = 0
    homology: Homology | None = None
    bridge: "Task | None" = None
    memo: Memo = field(default_factory=Memo, repr=False)

    @property
    def n_types(self) -> int:
        return int(self.labels.max()) + 1

    def unmerged(self) -> Homology:
        """Each side with its own genes, or with the shared ones where those are all that is left."""
        return self.homology or Homology(self.reference, self.query, eye_array(self.query.n_genes, format="csr"))


@dataclass(frozen=True, eq=False)
class Prediction:
    """A type code per query cell (-1 abstains), and optionally cells by types probabilities."""

    labels: np.ndarray
    probabilities: np.ndarray | None = None

    @classmethod
    def from_probabilities(cls, probabilities: np.ndarray) -> Self:
        return cls(probabilities.argmax(axis=1), probabilities)


@dataclass(frozen=True, eq=False)
class Embedding:
    """Both sides in one space. The framework labels each query cell from its nearest reference cells."""

    reference: np.ndarray
    query: np.ndarray


@dataclass(frozen=True, eq=False)
class Pretrained:
    """A stored model. `predict` gets query cells on the model's genes, and a mask of those that the query has.

    Each cell was scaled to a total of 10,000 before its other genes were dropped.
    """

    genes: Sequence[str]
    types: Sequence[str]
    predict: Callable[[Cells, np.ndarray], Prediction]


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """A preclusterer's view of the query: a symmetric graph of cells, and its clusters at any resolution.

    `rough` is an optional quicker way to nearly the same clusters, for the several that the estimator looks at.
    """

    graph: csr_array
    cluster: Callable[[float], np.ndarray]
    rough: Callable[[float], np.ndarray] | None = None
