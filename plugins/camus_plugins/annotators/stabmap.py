"""StabMap: one data set's components, carried to the others by regression on the features that neighbours share."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array

from camus.compute import group_means, inverse_frequencies, log_normalised, log_tfidf, one_hot, top_columns, with_values
from camus.data import Cells, Embedding, Task
from camus.errors import MethodError
from camus_plugins.blocks.centred import Centred, principal_directions
from camus_plugins.blocks.geometry import typical_total
from camus_plugins.blocks.overdispersion import variance_over_trend
from camus_plugins.catalogue.integration import StabMapOptions

MIN_GENE_MEAN = 0.01 * np.log(2)
MIN_FEATURES = 500
ONE_SIDED_5_PERCENT = 1.645 * 1.4826  # in median absolute deviations

# Two neighbours of the chain, on the features that they share.
Hop = tuple[Centred, Centred]


def embed(task: Task, options: StabMapOptions) -> Embedding:
    """A peak stands for the gene that it lies in, and the query gives the components. Without peaks, the reference."""
    rna = _log_values(task.reference)
    genes = _variable(rna, MIN_GENE_MEAN)
    if task.query.proximity is None:
        genes = genes[: options.features]
        whole = _log_values(task.unmerged().reference)
        chain = [(Centred.scaled(rna[:, genes]), Centred.scaled(_log_values(task.query)[:, genes]))]
        scores = _components(Centred.scaled(whole[:, _variable(whole, MIN_GENE_MEAN)]), options, task.seed)
        return _embedding(scores, carry(scores, chain, options, task.seed), chain, task, options)
    peaks = _tfidf(task.query.measured)
    eligible = _above(peaks.mean(axis=0), options.min_peak_mean)
    links = task.query.links[eligible][:, genes].tocoo()
    places, first_gene = np.unique(links.row, return_index=True)
    linked, first_peak = np.unique(links.col[first_gene], return_index=True)
    if not len(linked):
        raise MethodError("no open peak lies in a variable gene")
    standing = eligible[places[first_peak]]
    features = np.union1d(standing, np.setdiff1d(_variable(peaks, options.min_peak_mean), eligible[places]))
    shared = slice(options.features)
    chain = [(Centred.scaled(rna[:, genes[linked[shared]]]), Centred.scaled(peaks[:, standing[shared]]))]
    return _from_the_query(Centred.scaled(peaks[:, features]), chain, task, options)


def embed_over_bridge(task: Task, options: StabMapOptions) -> Embedding:
    """The chain is reference, bridge, query: genes join the first two, and peaks the last two."""
    assert task.bridge
    rna, peaks = _log_values(task.bridge.reference), _tfidf(task.query.measured)
    genes, chosen = _variable(rna, MIN_GENE_MEAN)[: options.features], _variable(peaks, options.min_peak_mean)
    bridge = task.bridge.query
    chain = [
        (Centred.scaled(rna[:, genes]), Centred.scaled(_log_values(bridge)[:, genes])),
        (Centred.scaled(_tfidf(bridge.measured)[:, chosen]), Centred.scaled(peaks[:, chosen])),
    ]
    return _from_the_query(chain[-1][1], chain, task, options)


def carry(scores: np.ndarray, chain: Sequence[Hop], options: StabMapOptions, seed: int) -> np.ndarray:
    """The scores of the chain's first set, predicted for its last. All hops but the last go through components."""
    for source, target in chain[:-1]:
        loadings = principal_directions([source], options.dimensions, seed)
        scores = target @ (loadings @ np.linalg.lstsq(source @ loadings, scores, rcond=1e-4)[0])
    source, target = chain[-1]
    return target @ source.least_squares(scores)


def _from_the_query(query: Centred, chain: Sequence[Hop], task: Task, options: StabMapOptions) -> Embedding:
    scores, backwards = _components(query, options, task.seed), [hop[::-1] for hop in chain[::-1]]
    return _embedding(carry(scores, backwards, options, task.seed), scores, chain, task, options)


def _embedding(
    reference: np.ndarray, query: np.ndarray, chain: Sequence[Hop], task: Task, options: StabMapOptions
) -> Embedding:
    parts = [np.vstack([reference, query])]
    if options.supervised and task.n_types > 1:
        scores = _discriminants(chain[0][0], task.labels, task.n_types)
        parts.append(np.vstack([scores, carry(scores, chain, options, task.seed)]))
    joined = np.hstack([part * (len(part) / max(np.abs(part).sum(), 1e-12)) for part in parts])
    return Embedding(*np.split(joined, [len(reference)]))


def _components(x: Centred, options: StabMapOptions, seed: int) -> np.ndarray:
    return x @ principal_directions([x], options.dimensions, seed)


def _discriminants(x: Centred, labels: np.ndarray, n_types: int) -> np.ndarray:
    """Fisher's discriminant scores. They span the same space as a regression on the types' indicators."""
    fitted = (x @ x.least_squares(one_hot(labels, n_types).toarray())).astype(np.float64)
    means = group_means(fitted, labels, n_types)[labels]
    within = (fitted - means).T @ (fitted - means) + 1e-6 * len(labels) * np.eye(n_types)
    return np.asarray(fitted @ eigh(means.T @ means, within)[1][:, 1:], dtype=np.float32)


def _log_values(cells: Cells) -> csr_array:
    return log_normalised(cells, typical_total(cells))


def _tfidf(peaks: Cells) -> csr_array:
    is_open = with_values(peaks.x, np.sign(peaks.x.data))
    return log_tfidf(is_open, inverse_frequencies(is_open))


def _above(values: np.ndarray, threshold: float) -> np.ndarray:
    """The columns above a threshold, or the highest few hundred if fewer are."""
    return np.sort(top_columns(values, max(int(np.sum(values > threshold)), MIN_FEATURES)))


def _variable(x: csr_array, min_mean: float) -> np.ndarray:
    """As scran chooses, the most variable first: columns of some size whose variance is well above the trend."""
    mean, ratio = variance_over_trend(x)
    columns = _above(mean, min_mean)
    columns = columns[_above(ratio[columns], 1 + ONE_SIDED_5_PERCENT * np.median(np.abs(ratio[columns] - 1)))]
    return np.asarray(columns[np.argsort(-ratio[columns], kind="stable")])
