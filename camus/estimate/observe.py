"""All that an estimator sees of a run. No true label is among it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import entr

from camus.compute import adjusted_mutual_information, one_hot, scale_rows
from camus.contest import Candidate, Contest, Scores

RESOLUTIONS = (0.2, 0.4, 0.6, 0.8)
PAPER_FEATURES = ["cells", *(f"{name}_{r}" for r in RESOLUTIONS for name in ("score", "clusters", "entropy"))]
GROUP_RESOLUTION = 2.0
SAMPLED_CELLS = 3000
EXPRESSION, CHROMATIN, BLIND = "expression", "chromatin", "no reference"


@dataclass(frozen=True, eq=False)
class Observation:
    """
    Attributes
    ----------
    basis
        What the evidence is made of, which decides the models that apply.
    cells, candidates
        Signals of each cell's best guess, and of each candidate of the contest.
    rows, agrees, claims
        A sample of cells; and candidates by those cells: whether a label is the best guess and, if not, its share of
        the belief in all other types.
    """

    basis: str
    cells: pd.DataFrame
    candidates: pd.DataFrame
    rows: np.ndarray
    agrees: np.ndarray
    claims: np.ndarray

    def sampled(self) -> Self:
        """Without the cells outside the sample."""
        cells = self.cells.iloc[self.rows].reset_index(drop=True)
        return type(self)(self.basis, cells, self.candidates, np.arange(len(cells)), self.agrees, self.claims)


def observe(
    contest: Contest, evidence: Scores, best: Candidate, guess: np.ndarray, sample: int = SAMPLED_CELLS
) -> Observation:
    vocabulary, cells = contest.vocabulary, np.arange(len(guess))
    top, labels = vocabulary.at_top(guess), [vocabulary.at_top(c.codes) for c in contest.candidates]
    voting = [own for own, candidate in zip(labels, contest.candidates, strict=True) if candidate.votes] or labels
    support = evidence.support
    if support is None:
        support = np.asarray(sum(one_hot(own, len(vocabulary)).toarray() for own in voting)) / len(voting)
    groups = pd.factorize(contest.cluster(GROUP_RESOLUTION).astype(np.int64) * (len(vocabulary) + 1) + top)[0]
    neighbours, belief = scale_rows(contest.graph), support[cells, top]
    agreement = sum(own == top for own in voting) / len(voting)
    detected = np.log1p(np.diff(contest.query.measured.x.indptr))
    signals = {
        "belief": belief,
        "probability": _own_probability(contest, best, top) if best.probabilities else belief,
        "neighbour_belief": (neighbours @ support)[cells, top],
        "neighbour_agreement": (neighbours @ one_hot(top, len(vocabulary)))[cells, np.maximum(top, 0)],
        "agreement": agreement,
        "group_agreement": (np.bincount(groups, agreement) / np.bincount(groups))[groups],
        "relative_depth": np.clip(detected - np.median(detected), -2, 1),
        "voters": np.full(len(cells), np.log(min(len(voting), 20))),
    }
    basis = BLIND
    if evidence.likeness and contest.references:
        basis = CHROMATIN if contest.query.chromatin else EXPRESSION
        signals |= evidence.likeness(guess, groups)

    rows = np.sort(np.random.default_rng(0).permutation(len(cells))[:sample])
    said = np.array([own[rows] for own in labels])
    agrees = (said == top[rows]) & (said >= 0)
    claims = np.where(agrees | (said < 0), 0, np.minimum(support[rows, said] / (1.02 - belief[rows]), 1))
    candidates = paper_features(contest).assign(
        vote_share=np.where(said < 0, 0, support[rows, said]).mean(axis=1),
        agreement=agrees.mean(axis=1),
        coverage=(said >= 0).mean(axis=1),
        **evidence.signals,
    )
    return Observation(basis, pd.DataFrame(signals, dtype=np.float32), candidates, rows, agrees, claims.astype("f4"))


def _own_probability(contest: Contest, best: Candidate, top: np.ndarray) -> np.ndarray:
    assert best.probabilities and best.types is not None
    return np.asarray((best.probabilities() * (contest.vocabulary.at_top(best.types) == top[:, None])).sum(axis=1))


def paper_features(contest: Contest) -> pd.DataFrame:
    """The paper's thirteen, in its order, for each candidate."""
    columns: list[object] = [len(contest.query)]
    for clusters in map(contest.cluster, RESOLUTIONS):
        shares = np.bincount(clusters) / len(clusters)
        scores = [adjusted_mutual_information(candidate.codes, clusters) for candidate in contest.candidates]
        columns += [scores, np.count_nonzero(shares), entr(shares).sum()]
    return pd.DataFrame(dict(zip(PAPER_FEATURES, columns, strict=True)))
