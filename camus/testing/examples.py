"""The simulated cells that the checks run on."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from anndata import AnnData
from scipy.sparse import csr_array, csr_matrix

from camus.data import Cells, Memo, Task

TYPES = ("astrocyte", "B cell", "L2/3 IT", "β cell", "tuft cell")
# Names that other tools take for a number, a missing value, a formula, a path or two fields.
AWKWARD_TYPES = ("10", "CD4+ T, 'naive' (1)", "L2/3 IT", "β cell", 'NA-like "x" <b>')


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
    sides = [frozen(matrix) for matrix in matrices]
    labels = read_only(np.append(labels, len(TYPES)))
    return Task(Cells(sides[0]), labels, Cells(sides[1]), list(query.var_names), seed=1), np.append(truth, -1)


def easy_chromatin_task() -> tuple[Task, np.ndarray]:
    """`easy_task` with peaks, three in each gene, links and a bridge."""
    task, truth = easy_task()
    genes = np.repeat(np.arange(task.query.n_genes), 3)
    links = csr_array((np.ones(len(genes), np.float32), genes, np.arange(len(genes) + 1)))
    rng = np.random.default_rng(0)

    def peaks(expression: csr_array) -> Cells:
        return Cells(frozen(rng.poisson(np.sqrt(expression.toarray())[:, genes] / 2)))

    rna, own = frozen(simulate(seed=4).X.toarray()), peaks(task.query.x)
    bridge = replace(task, query=Cells(rna, peaks=peaks(rna)), memo=Memo())
    query = Cells(frozen((own.x @ links).toarray()), chromatin=True, peaks=own, proximity=links)
    return replace(task, query=query, bridge=bridge), truth


def frozen(counts: np.ndarray) -> csr_array:
    x = csr_array(counts.astype(np.float32))
    for array in (x.data, x.indices, x.indptr):
        read_only(array)
    return x


def read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


def changed(task: Task, change: Callable[[Task], Task]) -> Task:
    """The same change to a task and to its bridge."""
    return replace(change(task), bridge=task.bridge and change(task.bridge))
