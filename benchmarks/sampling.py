"""What parts and sampled references cost in accuracy, at sizes far below the defaults, on the larger real queries."""

import anndata
import numpy as np
import pandas as pd

import camus
from camus.config import load_config, read_yaml
from camus.evaluate.benchmark import plan_suite
from camus.evaluate.suite import Suite
from common import SUITES, arguments

VARIANTS = {
    "whole": {"reference_cells_per_type": 0},
    "parts of 1,000": {"reference_cells_per_type": 0, "cells_per_part": 1000},
    "200 cells a type": {"reference_cells_per_type": 200},
}

args, rows = arguments(__doc__).parse_args(), {}
for name in ("rna", "spatial", "atac"):
    suite = read_yaml(Suite, SUITES / f"{name}.yaml")
    for task, config in plan_suite(suite, load_config(jobs=args.jobs), args.cache):
        truth = anndata.read_h5ad(task.query, "r").obs["cell_type"].to_numpy()
        if len(truth) > 1800 and task.changes is None and not (config.methods or config.bridge_rna):
            runs = {
                key: camus.annotate(task.query, task.references, config=config, **own) for key, own in VARIANTS.items()
            }
            rows[task.title] = {key: np.mean(run.labels["best_guess"].to_numpy() == truth) for key, run in runs.items()}
            print(task.title, len(truth), rows[task.title], flush=True)
table = pd.DataFrame(rows).T
print(pd.concat([table, table.mean().to_frame("mean").T]).round(3))
