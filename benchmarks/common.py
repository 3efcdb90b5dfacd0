"""What the benchmark scripts share."""

import argparse
import contextlib
import subprocess
import time
from pathlib import Path

import anndata
import numpy as np
import psutil
from scipy.sparse import csr_matrix

from camus.config import read_yaml
from camus.evaluate.suite import Suite

SUITES = Path(__file__).parent / "suites"
DATA = Path(__file__).parents[2] / "shared" / "data"
RNA = read_yaml(Suite, SUITES / "rna.yaml")
ADULT = [task for task in RNA.all_tasks if task.group == "adult"]


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--cache", type=Path, default=Path("out/cache"))
    parser.add_argument("--jobs", type=int)
    return parser


def tissue(task):
    return task.title.split("_")[0]


def pairs(types, n_pairs, rng):
    """Random rows, and for each another of its type."""
    first = rng.integers(len(types), size=n_pairs)
    second = first.copy()
    for kind in np.unique(types):
        rows = np.flatnonzero(types[first] == kind)
        second[rows] = rng.choice(np.flatnonzero(types == kind), len(rows))
    return first, second


def resampled(name, n_cells, seed=0, molecules=np.inf):
    """More cells than a file has: each is a thinned cell plus a thinned other of its type, so that none repeats.

    The median cell is thinned further to have at most `molecules`.
    """
    source, rng = anndata.read_h5ad(DATA / "rna" / f"{name}.h5ad"), np.random.default_rng(seed)
    types = source.obs["cell_type"].astype(str).to_numpy()
    first, second = pairs(types, n_cells, rng)
    share = min(molecules / np.median(source.X.sum(axis=1).A1), 1) / 2
    x = csr_matrix((n_cells, source.n_vars), dtype=np.float32)
    for rows in (first, second):
        half = source.X[rows]
        half.data = rng.binomial(half.data.astype(np.int64), share).astype(np.float32)
        x += half
    obs = {"obs_names": [f"cell{number}" for number in range(n_cells)], "cell_type": types[first]}
    return anndata.AnnData(x, obs=obs, var=source.var)


def measured(command):
    """Wall seconds and peak GB: the resident memory of all its processes, a page that several map counted in each."""
    started, peak = time.perf_counter(), 0
    with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = process, *process.children(recursive=True)
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - started, peak / 1e9
