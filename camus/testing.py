"""Checks for the authors of plugins, and the simulated cells that they run on."""

import pickle
from dataclasses import replace
from typing import Any

import numpy as np
from anndata import AnnData
from scipy.sparse import csr_array, csr_matrix

from camus.data import Cells, Memo, Prediction, Task
from camus.plugin import Annotator
from camus.run.forms import Form, run_annotator

TYPES = ("astrocyte", "B cell", "L2/3 IT", "β cell", "tuft cell")


def simulate(n_cells: int = 300, *, seed: int = 0, n_genes: int = 300, tissue: int = 0) -> AnnData:
    """Counts of five well-separated types, named in `obs["cell_type"]`.

    `tissue` decides the types' profiles; `seed` decides the cells and a mild platform effect per gene.
    """
    biology, rng = np.random.default_rng([1, tissue]), np.random.default_rng([2, seed])
    is_marker = biology.integers(2 * len(TYPES), size=n_genes) == np.arange(len(TYPES))[:, None]
    profiles = biology.lognormal(-0.5, 0.7, n_genes) * np.where(is_marker, 8, np.where(is_marker.any(axis=0), 0.2, 1))
    codes = rng.permutation(np.arange(n_cells) % len(TYPES))
    rates = profiles[codes] * rng.lognormal(0, 0.2, n_genes) * rng.lognormal(0, 0.2, (n_cells, 1))
    obs = {"obs_names": [f"cell{seed}-{i}" for i in range(n_cells)], "cell_type": np.array(TYPES, dtype=object)[codes]}
    var = {"var_names": [f"GENE{i}" for i in range(n_genes)]}
    return AnnData(csr_matrix(rng.poisson(rates).astype(np.float32)), obs=obs, var=var)


def easy_task() -> tuple[Task, np.ndarray]:
    """A read-only task and the true code of each query cell. The last query cell is empty; one type has one cell."""
    reference, query = simulate(seed=1), simulate(seed=2)
    labels, truth = (np.array([TYPES.index(name) for name in side.obs["cell_type"]]) for side in (reference, query))
    loner = simulate(1, seed=3, tissue=1).X.toarray()
    matrices = np.vstack([reference.X.toarray(), loner]), np.vstack([query.X.toarray(), np.zeros_like(loner)])
    sides = [_frozen(matrix) for matrix in matrices]
    labels = np.append(labels, len(TYPES))
    labels.flags.writeable = False
    return Task(Cells(sides[0]), labels, Cells(sides[1]), list(query.var_names), seed=1), np.append(truth, -1)


def easy_chromatin_task() -> tuple[Task, np.ndarray]:
    """`easy_task` with peaks, three in each gene, links and a bridge."""
    task, truth = easy_task()
    genes = np.repeat(np.arange(task.query.n_genes), 3)
    links = csr_array((np.ones(len(genes), np.float32), genes, np.arange(len(genes) + 1)))
    rng = np.random.default_rng(0)

    def peaks(expression: csr_array) -> Cells:
        return Cells(_frozen(rng.poisson(np.sqrt(expression.toarray())[:, genes] / 2)))

    rna, own = _frozen(simulate(seed=4).X.toarray()), peaks(task.query.x)
    bridge = replace(task, query=Cells(rna, peaks=peaks(rna)), memo=Memo())
    query = Cells(_frozen((own.x @ links).toarray()), chromatin=True, peaks=own, proximity=links)
    return replace(task, query=query, bridge=bridge), truth


def _frozen(counts: np.ndarray) -> csr_array:
    x = csr_array(counts.astype(np.float32))
    for array in (x.data, x.indices, x.indptr):
        array.flags.writeable = False
    return x


def _forgotten(task: Task) -> Task:
    """The task without its memoised steps."""

    def fresh(cells: Cells) -> Cells:
        return replace(cells, peaks=None if cells.peaks is None else fresh(cells.peaks), memo=Memo())

    bridge = task.bridge and _forgotten(task.bridge)
    return replace(task, reference=fresh(task.reference), query=fresh(task.query), bridge=bridge, memo=Memo())


def run_on(annotator: Annotator, task: Task, **options: Any) -> Prediction:
    """Run an annotator in this process, as a worker would."""
    fresh = _forgotten(task)
    typed = pickle.loads(pickle.dumps(annotator.options(**options)))
    return run_annotator(annotator.load(), Form.of(annotator), fresh, typed)


def check_annotator(annotator: Annotator, *, min_accuracy: float = 0.9, **options: Any) -> None:
    """Raise unless it leaves its input alone, labels easy cells in order, repeats itself, and is as described."""
    task, truth = easy_task() if annotator.inputs == ("genes",) else easy_chromatin_task()
    first, second = run_on(annotator, task, **options), run_on(annotator, task, **options)
    if (accuracy := np.mean(first.labels[:-1] == truth[:-1])) < min_accuracy:
        raise AssertionError(f"{annotator.name} labels {accuracy:.0%} of easy cells right, under {min_accuracy:.0%}")
    if not np.array_equal(first.labels, second.labels):
        raise AssertionError(f"{annotator.name} gives other labels for the same seed")
    if annotator.probabilities and first.probabilities is None:
        raise AssertionError(f"{annotator.name} returns no probabilities: describe it with probabilities=False")
