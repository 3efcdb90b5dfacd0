"""Each method's peak memory, in a process of its own, on snare_cortex resampled to any number of cells.

Training is cut to one epoch (GLUE's to three steps), and solvers to three iterations: memory does not grow later.
"""

import argparse
import json
import subprocess
import sys

from camus.config import load_config
from camus.inputs import read_inputs
from camus.plan import make_plan
from camus.plugin.registry import registry
from camus.run.runner import Runner, executing
from common import DATA, measured, resampled

SNARE = DATA / "atac" / "snare_cortex"
BRIEF = {"epochs": 1, "iterations": 3}
ONE_METHOD = """
import functools, json, pathlib, sys
from camus.plugin.registry import registry
from camus.run.scratch import Scratch
from camus.testing import run_on
if sys.argv[1].startswith("glue"):  # even one epoch takes minutes
    from ignite.engine import Engine
    Engine.run = functools.partialmethod(Engine.run, epoch_length=3)
scratch = Scratch(pathlib.Path(sys.argv[2]))
run_on(registry().annotators[sys.argv[1]], scratch.get(sys.argv[3]).task(scratch, 0), **json.loads(sys.argv[4]))
"""

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="+", choices=registry().annotators)
    parser.add_argument("--cells", type=int, default=20_000, help="on each side; the bridge keeps its own")
    args = parser.parse_args()
    bridge = {"bridge_rna": SNARE / "bridge_rna.h5ad", "bridge_atac": SNARE / "bridge_peaks.h5ad"}
    config = load_config(None, modality="atac", label_key="cell_type", genes=DATA / "genes" / "mm10.bed.gz", **bridge)
    query, reference = (resampled(f"../atac/snare_cortex/{name}", args.cells) for name in ("peaks", "rna"))
    plan = make_plan(config, annotate=False)
    inputs = read_inputs(query, {"rna": reference}, plan)
    with executing(plan, 1) as executor:
        matched = inputs.references["rna"]
        pairing = Runner(plan, inputs, executor).prepare([matched], matched.data.labels.codes).pairing
        for method in args.methods:
            defaults = plan.modality.options.get(method, {})
            brief = {name: n for name, n in BRIEF.items() if name in registry().annotators[method].options.model_fields}
            command = [sys.executable, "-c", ONE_METHOD, method, executor.scratch.root, pairing.key]
            try:
                seconds, memory = measured([*command, json.dumps({**defaults, **brief})])
                print(f"{method}, {args.cells} + {args.cells} cells: {memory:.2f} GB, {seconds:.0f} s", flush=True)
            except subprocess.CalledProcessError:
                print(f"{method}, {args.cells} + {args.cells} cells: failed", flush=True)
