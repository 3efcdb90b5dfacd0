"""Wall time, peak memory and growth of each feature, through the command line and through Python.

The Python calls get AnnData objects in memory, up to 100,000 cells. Their time leaves out importing and loading,
but their memory includes the objects. With --peer, one seurat-r transfer runs on each whole pair in the same session.
"""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd

import atlases
from camus.metrics import scaling_exponent
from common import arguments, measured

FEATURES = "annotate", "resume", "like", "h5ad", "report", "spatial", "rank", "inspect"
WITH_REFERENCES = "annotate", "resume", "like", "report"
IN_MEMORY_CELLS = 100_000
COLUMNS = ",".join(f"a{number}" for number in range(atlases.COLUMNS))
IN_PYTHON = """
import json, sys, time, anndata, camus
function, query, settings, seconds = json.loads(sys.argv[1])
call = getattr(camus, function)
query = anndata.read_h5ad(query) if settings.pop("load") else query
started = time.perf_counter()
call(query, **settings)
open(seconds, "w").write(str(time.perf_counter() - started))
"""


def call_of(feature, references, folder, out):
    """A command or function, and its settings. `folder` has the result of annotate, which some features build on."""
    usual = {"references": references, "label_key": "cell_type", "orthologs": atlases.ORTHOLOGS, "out": out}
    return {
        "annotate": ("annotate", usual | {"out": folder}),
        "resume": ("annotate", usual | {"cache": folder / "cache"}),
        "like": ("annotate", {"like": folder, "cache": folder / "cache", "out": out}),
        "h5ad": ("annotate", usual | {"cache": folder / "cache", "h5ad": True}),
        "spatial": ("annotate", {"references": [atlases.SPATIAL_REFERENCE], "label_key": "cell_type", "out": out}),
        "rank": ("rank", {"columns": COLUMNS, "out": out}),
        "inspect": ("inspect", {}),
        "report": ("report", {}),
    }[feature]


def through_cli(command, subject, settings):
    flags = [f"--ref={path}" for path in settings.pop("references", ())]
    for name, value in settings.items():
        flags.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
    return measured([sys.executable, "-m", "camus", command, subject, *flags])


def through_python(function, query, settings, *, load):
    with tempfile.NamedTemporaryFile("r") as seconds:
        request = json.dumps([function, query, settings | {"load": load}, seconds.name], default=str)
        memory = measured([sys.executable, "-c", IN_PYTHON, request])[1]
        return float(seconds.read()), memory


def peer(query, references, n_cells, folder):
    """The transfers' own seconds, one after another and each on the whole query; and the peak memory of the run."""
    settings = call_of("annotate", references, folder, folder)[1]
    alone = {"methods": "seurat-r", "strategies": "", "jobs": 1, "cells_per_part": max(n_cells, 1000)}
    memory = through_cli("annotate", query, settings | alone | {"reference_cells_per_type": 0})[1]
    return pd.read_csv(folder / "ranking.csv")["seconds"].sum(), memory


def measurements(args, data, n_cells, n_references):
    query, references = atlases.query(data, n_cells), atlases.references(data, n_references)
    features = [name for name in FEATURES if name in args.features and (n_references == 1 or name in WITH_REFERENCES)]
    for way in args.ways:
        with tempfile.TemporaryDirectory(dir=data) as name:
            for feature in features:
                command, settings = call_of(feature, references, Path(name, "first"), Path(name, feature))
                subject = {"report": Path(name, "first"), "spatial": None}.get(feature, query)
                subject = subject or atlases.section(data, n_cells)
                if way == "cli":
                    yield feature, way, *through_cli(command, subject, settings)
                elif feature != "report":
                    yield feature, way, *through_python(command, subject, settings, load=n_cells <= IN_MEMORY_CELLS)
    if args.peer:
        with tempfile.TemporaryDirectory(dir=data) as name:
            yield "seurat-r", "cli", *peer(query, references, n_cells, Path(name))


def summary(rows):
    table = pd.DataFrame(rows, columns=["references", "cells", "feature", "way", "seconds", "GB"])
    peers = table[table["feature"] == "seurat-r"].set_index(["references", "cells"])[["seconds", "GB"]]
    ratios = (
        table[["seconds", "GB"]] / table[["references", "cells"]].join(peers, on=["references", "cells"]).iloc[:, 2:]
    )
    table[["of the peer's time", "of its memory"]] = ratios.where(table["feature"] == "annotate")
    for _, runs in table.sort_values("cells").groupby(["references", "feature", "way"]):
        steps = (runs.iloc[place - 1 : place + 1] for place in range(1, len(runs)))
        table.loc[runs.index[1:], "exponent"] = [scaling_exponent(step["cells"], step["seconds"]) for step in steps]
    return table.sort_values(["references", "feature", "way", "cells"]).round(2).to_string(index=False, na_rep="")


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--cells", type=int, nargs="+", default=[1_000, 10_000, 100_000, 1_000_000])
    parser.add_argument("--references", type=int, nargs="+", default=[1, 30])
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=FEATURES, help="Most need annotate too.")
    parser.add_argument("--ways", nargs="+", choices=["cli", "python"], default=["cli", "python"])
    parser.add_argument("--peer", action="store_true")
    parser.add_argument("--data", type=Path, default=Path("out/atlases"), help="Keeps the inputs: 10 GB.")
    args, rows = parser.parse_args(), []
    args.data.mkdir(parents=True, exist_ok=True)
    for n_references in args.references:
        for n_cells in args.cells:
            for row in measurements(args, args.data.absolute(), n_cells, n_references):
                rows.append((n_references, n_cells, *row))
                print("{} references, {} cells, {} ({}): {:.1f} s, {:.2f} GB".format(*rows[-1]), flush=True)
    print(summary(rows))
