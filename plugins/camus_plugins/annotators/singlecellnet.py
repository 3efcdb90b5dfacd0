"""SingleCellNet: a random forest on which of two genes is higher, for pairs that mark each type."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from camus.compute import column_moments, group_means, normalised, sample_per_group, top_columns, unit_rows
from camus.data import ABSTAIN, Cells, Prediction, Task
from camus.errors import MethodError
from camus_plugins.catalogue.options import SingleCellNetOptions

MAX_USES_OF_A_GENE = 3
TINY_TYPE = 10


def fit(task: Task, options: SingleCellNetOptions) -> Callable[[Cells], Prediction]:
    rng = np.random.default_rng(task.seed)
    sizes = np.bincount(task.labels)
    limits = np.minimum(options.cells_per_type, np.where(sizes > TINY_TYPE, sizes - 3, sizes))
    rows = sample_per_group(task.labels, limits, rng)
    training, labels = task.reference.take(rows), task.labels[rows]
    candidates = _candidate_genes(training, labels, options.top_genes)
    pairs = [
        pair
        for code, genes in enumerate(candidates)
        for pair in _best_pairs(training.x, genes, labels == code, options.pairs_per_type)
    ]
    genes, places = np.unique(list(dict.fromkeys(pairs)), return_inverse=True)
    first, second = places.reshape(-1, 2).T

    def compare(cells: Cells) -> np.ndarray:
        x = cells.x[:, genes].toarray()
        return np.ascontiguousarray(x[:, first] > x[:, second], dtype=np.float32)

    features = compare(training)
    shuffled = rng.permuted(rng.permuted(features, axis=0), axis=1)
    random_cells = shuffled[rng.choice(len(shuffled), options.random_cells, len(shuffled) < options.random_cells)]
    classes = np.concatenate([labels, np.full(len(random_cells), task.n_types)])
    forest = _grow_forest(np.vstack([features, random_cells]), classes, options.trees, rng)

    def predict(cells: Cells) -> Prediction:
        features = compare(cells)
        votes = np.zeros((len(cells), task.n_types + 1), dtype=np.float32)
        starts = np.arange(len(cells)) * votes.shape[1]
        for tree, verdicts in forest:
            votes.ravel()[starts + verdicts[tree.apply(features)]] += 1
        real = votes[:, :-1] + 1e-6
        labels = np.where(options.abstain & (votes.argmax(axis=1) == task.n_types), ABSTAIN, real.argmax(axis=1))
        return Prediction(labels, real / real.sum(axis=1, keepdims=True))

    return predict


def _candidate_genes(cells: Cells, labels: np.ndarray, n_top: int) -> list[np.ndarray]:
    """Per type, the genes that correlate most and least with it."""
    x = normalised(cells)
    x.data = np.where(x.data < 0.25, 0, np.log1p(x.data))
    mean, variance = column_moments(x)
    detected = np.bincount(x.indices, x.data > 0, minlength=cells.n_genes) / len(cells)
    kept = np.flatnonzero(((detected > 0.05) | ((detected > 0.001) & (mean > 2 * detected))) & (variance > 0))
    if len(kept) < 2:
        raise MethodError("fewer than two genes vary in the reference")
    # Within a type this is the correlation with its indicator, up to a constant factor.
    contrast = (group_means(x, labels, labels.max() + 1) - mean)[:, kept] / np.sqrt(variance[kept])
    order = kept[top_columns(contrast, len(kept))]
    return list(order if len(kept) <= 2 * n_top else np.hstack([order[:, :n_top], order[:, -n_top:]]))


def _best_pairs(x: csr_array, genes: np.ndarray, member: np.ndarray, n_pairs: int) -> list[tuple[int, int]]:
    values = x[:, genes].toarray().T
    first, second = np.triu_indices(len(genes), k=1)
    correlation = unit_rows((values[first] > values[second]).astype(np.float32), centre=True) @ member
    uses: Counter[int] = Counter()
    pairs: list[tuple[int, int]] = []
    for place in top_columns(correlation, len(correlation)):
        pair = int(genes[first[place]]), int(genes[second[place]])
        if len(pairs) < n_pairs and all(uses[gene] < MAX_USES_OF_A_GENE for gene in pair):
            uses.update(pair)
            pairs.append(pair)
    return pairs


def _grow_forest(features: np.ndarray, classes: np.ndarray, n_trees: int, rng: np.random.Generator) -> list[tuple]:
    """Bootstrapped trees, each with its leaves' classes. RandomForestClassifier spends longer on checks than trees."""
    forest = []
    state = np.random.RandomState(rng.integers(2**31))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for _ in range(n_trees):
            weights = np.bincount(rng.integers(len(classes), size=len(classes)), minlength=len(classes))
            model = DecisionTreeClassifier(max_features="sqrt", random_state=state)
            model.fit(features, classes, sample_weight=weights.astype(np.float64), check_input=False)
            forest.append((model.tree_, model.classes_[model.tree_.value[:, 0].argmax(axis=1)]))
    return forest
