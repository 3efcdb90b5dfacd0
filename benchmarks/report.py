"""What the report costs: python benchmarks/report.py [CELLS [CANDIDATES]]

A run on 10,000 simulated cells times the extracts. Its tables are then repeated to the size asked for.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import camus
from camus.api import started
from camus.config import load_config
from camus.report.gather import gather_extracts
from camus.testing import simulate


def enlarged(result: camus.Result, n_cells: int, n_candidates: int) -> camus.Result:
    rows = np.arange(n_cells) % len(result.labels)
    labels = result.labels.iloc[rows].assign(cell=[f"cell-{number}" for number in range(n_cells)])
    names = [f"reference{number // 5}:method{number % 5}" for number in range(n_candidates)]
    ranking = result.ranking.iloc[[0] * n_candidates].assign(candidate=names, selected=np.arange(n_candidates) == 0)
    columns = {"cell": labels["cell"].to_numpy(), **dict.fromkeys(names, labels["best_guess"].to_numpy())}
    return replace(result, labels=labels, ranking=ranking, candidates=pd.DataFrame(columns, copy=False))


def main(n_cells: int = 1_000_000, n_candidates: int = 150) -> None:
    query, references = simulate(10_000, n_genes=2000), simulate(2000, seed=1, n_genes=2000)
    config = load_config(label_key="cell_type", columns="cell_type")
    with started(query, references, config, annotate=False) as run, tempfile.TemporaryDirectory() as folder:
        small, page = run.result(), Path(folder, "report.html")
        large = enlarged(small, n_cells, n_candidates)
        steps = {
            "extracts of 10,000 cells": lambda: gather_extracts(run.contest, run.inputs, small.labels),
            "their page, with its imports": lambda: small.save_report(page),
            f"page of {n_cells:,} cells and {n_candidates} candidates": lambda: large.save_report(page),
            "saving all their files": lambda: large.save(folder),
        }
        for name, step in steps.items():
            start = time.process_time()
            step()
            print(f"{name}: {time.process_time() - start:.2f} s of processor time")
        print(f"the page has {page.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
