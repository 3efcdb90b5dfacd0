"""What strategies and scorers work on: the candidates, and all that is known about the query without truth."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from camus.compute import adjusted_mutual_information
from camus.data import Cells, Memo, Task
from camus.labels.vocabulary import Vocabulary, recode

__all__ = ["OK", "SINGLE", "Candidate", "Contest", "Reference", "Scores", "Vocabulary", "recode"]

OK = "ok"
SINGLE = "single"


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidate:
    """One annotation of the query.

    Attributes
    ----------
    references
        The references behind it; none for a user's column or a pretrained model.
    labels
        A code of the contest's vocabulary per cell (-1 abstains); None if it failed, and `status` says why.
    probabilities, types
        If it has probabilities: a function that loads them, and the vocabulary's code for each of their columns.
    graded
        Whether the probabilities are graded enough to average.
    competes
        False for a baseline that is scored, but neither selected nor combined.
    """

    name: str
    method: str
    references: tuple[str, ...] = ()
    strategy: str = SINGLE
    labels: np.ndarray | None = None
    probabilities: Callable[[], np.ndarray] | None = None
    types: np.ndarray | None = None
    graded: bool = False
    uses_query_clusters: bool = False
    competes: bool = True
    status: str = OK
    seconds: float = 0.0

    @property
    def codes(self) -> np.ndarray:
        """The labels of a candidate that did not fail."""
        assert self.labels is not None, f"{self.name} failed: {self.status}"
        return self.labels

    @property
    def n_types(self) -> int:
        return int(np.count_nonzero(np.bincount(self.codes + 1)[1:]))

    @property
    def votes(self) -> bool:
        """Whether it is an independent opinion that may be combined with others."""
        return self.strategy == SINGLE and self.competes


@dataclass(frozen=True, eq=False)
class Reference:
    """`task()` loads it beside the query; `types` is the vocabulary's code for each of its own."""

    name: str
    task: Callable[[], Task]
    types: np.ndarray


@dataclass(eq=False, kw_only=True)
class Contest:
    """
    Attributes
    ----------
    graph, clusters
        The preclusterer's graph of cells, and its clusters at the run's resolution.
    cluster
        Its clusters at any resolution, perhaps roughly.
    markers
        The user's marker genes, as columns of the query, by code of the vocabulary.
    candidates
        Those that have labels so far.
    annotate_stacked
        Runs the panel on several references stacked into one, and returns the candidates.
    """

    query: Cells
    graph: csr_array
    clusters: np.ndarray
    cluster: Callable[[float], np.ndarray]
    vocabulary: Vocabulary
    references: Sequence[Reference] = ()
    markers: Mapping[int, np.ndarray] = field(default_factory=dict)
    candidates: list[Candidate] = field(default_factory=list)
    annotate_stacked: Callable[[Sequence[str], str], list[Candidate]] = lambda references, strategy: []
    seed: int = 0
    memo: Memo = field(default_factory=Memo)

    def camus_score(self, candidate: Candidate) -> float:
        """The paper's score. Abstentions count as one more label."""
        key = f"camus score of {candidate.name}"
        return float(self.memo.get(key, lambda: adjusted_mutual_information(candidate.codes, self.clusters)))


@dataclass(frozen=True, eq=False)
class Scores:
    """A scorer's verdict, in the order of the contest's candidates. Higher is better.

    Attributes
    ----------
    signals
        Named parts of the evidence, one value per candidate.
    tie_margin
        Scores this close to the best are reported as tied with it.
    support
        Optionally cells by types, from 0 to 1: the belief that a cell is of a type or one of its subtypes. It chooses
        among subtypes, and fills the best guess where the selected candidate abstains.
    likeness
        Optionally a function from labels and groups of cells to named signals per cell, for the estimator.
    notes
        What the scorer could not see, for the run's warnings.
    """

    values: np.ndarray
    signals: Mapping[str, np.ndarray] = field(default_factory=dict)
    tie_margin: float = 0.01
    support: np.ndarray | None = None
    notes: Sequence[str] = ()
    likeness: Callable[[np.ndarray, np.ndarray], Mapping[str, np.ndarray]] | None = None
