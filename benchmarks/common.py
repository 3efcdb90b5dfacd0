"""What the benchmark scripts share."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import anndata
import numpy as np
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


def resampled(name, n_cells, seed=0):
    """More cells than a file has: each is a thinned cell plus a thinned other of its type, so that none repeats."""
    source, rng = anndata.read_h5ad(DATA / "rna" / f"{name}.h5ad"), np.random.default_rng(seed)
    types = source.obs["cell_type"].astype(str).to_numpy()
    first = rng.integers(source.n_obs, size=n_cells)
    second = first.copy()
    for kind in np.unique(types):
        rows = np.flatnonzero(types[first] == kind)
        second[rows] = rng.choice(np.flatnonzero(types == kind), len(rows))
    x = csr_matrix((n_cells, source.n_vars), dtype=np.float32)
    for rows in (first, second):
        half = source.X[rows]
        half.data = rng.binomial(half.data.astype(np.int64), 0.5).astype(np.float32)
        x += half
    obs = {"obs_names": [f"cell{number}" for number in range(n_cells)], "cell_type": types[first]}
    return anndata.AnnData(x, obs=obs, var=source.var)


def measured(command):
    """Wall seconds and the peak memory in GB of a command's largest process."""
    # A child's peak starts at its parent's size, so a small process goes in between.
    between = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    started = time.perf_counter()
    kilobytes = int(subprocess.check_output([sys.executable, "-c", between, *map(str, command)]))
    return time.perf_counter() - started, kilobytes / 1e6
