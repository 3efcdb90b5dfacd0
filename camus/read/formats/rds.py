"""Seurat and SingleCellExperiment objects, and bare matrices, from .rds files without R."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from camus.errors import InputError
from camus.read.formats.r_objects import RValue
from camus.read.stored import Layer, Stored

MAX_BYTES = 20_000_000_000


def read_rds(path: Path) -> tuple[str, list[Stored]]:
    from rdata.parser import parse_file

    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes for an .rds file. Save it as .h5ad.")
    root = RValue(parse_file(path, extension=".rds").object)
    if root["meta.data"] and root["assays"]:
        kind, assays = "Seurat", _seurat(root)
    elif root["colData"] and root["assays"]:
        kind, assays = "SingleCellExperiment", [_experiment(root)]
    elif len(root.dimnames(0)) and len(root.dimnames(1)):
        var = pd.DataFrame(index=root.dimnames(0))
        kind, assays = "R matrix", [Stored(pd.DataFrame(index=root.dimnames(1)), _layers({"X": root}, var))]
    else:
        raise InputError(
            f"{path} holds an R object of class {root.kind}. Save one Seurat object (version 3 or later), "
            "SingleCellExperiment or named matrix with saveRDS."
        )
    if not any(stored.layers for stored in assays):
        raise InputError(
            f"{path} holds no matrix itself: BPCells and DelayedArray keep theirs in other files. "
            'Convert the counts with as(counts, "dgCMatrix") and save again.'
        )
    return kind, [stored for stored in assays if stored.layers]


def _layers(matrices: dict[str, RValue], var: pd.DataFrame) -> dict[str, Layer]:
    """R keeps genes in rows. Matrices of other genes, such as Seurat's empty ones, are passed over."""
    found = {name: value.matrix() for name, value in matrices.items()}
    return {name: Layer(x.T, var) for name, x in found.items() if x is not None and x.shape[0] == len(var)}


def _seurat(root: RValue) -> list[Stored]:
    obs = root["meta.data"].table(root["meta.data"]["row.names"].array())
    idents = root["active.ident"]
    if "ident" not in obs and np.array_equal(idents["names"].array(), obs.index):
        obs["ident"] = idents.array()
    coordinates = _seurat_positions(root["images"], obs.index)
    assays = []
    for name, assay in root["assays"].items().items():
        if assay["layers"]:
            var = assay["meta.data"].table(assay["features"].dimnames(0))
            layers = _joined_layers(assay, obs.index, var)
        else:
            named = assay["data"] if len(assay["data"].dimnames(0)) else assay["counts"]
            var, rows = assay["meta.features"].table(named.dimnames(0)), obs.index.get_indexer(named.dimnames(1))
            own = _layers({slot: assay[slot] for slot in ("counts", "data")}, var)
            layers = {slot: _placed([(x.values, rows, np.arange(len(var)))], len(obs), var) for slot, x in own.items()}
        assays.append(Stored(obs, layers, coordinates, name))
    return assays


def _joined_layers(assay: RValue, cells: pd.Index, var: pd.DataFrame) -> dict[str, Layer]:
    """Seurat 5 keeps a layer per sample, as counts.1 and counts.2, and maps of the cells and genes in each."""

    def members(of: RValue, layer: str) -> np.ndarray:
        return np.flatnonzero(of.matrix()[:, list(of.dimnames(1)).index(layer)])

    rows, own = cells.get_indexer(assay["cells"].dimnames(0)), assay["layers"].items()
    groups: dict[str, list[tuple[Any, np.ndarray, np.ndarray]]] = {}
    for name, layer in own.items():
        split = re.match(r"(counts|data)\.", name)
        x = layer.matrix()
        groups.setdefault(split[1] if split and split[1] not in own else name, []).append(
            (None if x is None else x.T, rows[members(assay["cells"], name)], members(assay["features"], name))
        )
    usable = {name: parts for name, parts in groups.items() if all(part[0] is not None for part in parts)}
    return {name: _placed(parts, len(cells), var) for name, parts in usable.items() if not name.startswith("scale")}


def _placed(parts: list[tuple[Any, np.ndarray, np.ndarray]], n_cells: int, var: pd.DataFrame) -> Layer:
    """Matrices, each with its rows and columns in the whole, as one."""
    x, rows, columns = parts[0]
    if len(parts) == 1 and np.array_equal(rows, np.arange(n_cells)) and len(columns) == len(var):
        return Layer(x, var)
    entries = [(coo_array(x), rows, columns) for x, rows, columns in parts]
    triples = [(x.data, rows[x.row], columns[x.col]) for x, rows, columns in entries]
    values, rows, columns = map(np.concatenate, zip(*triples, strict=True))
    return Layer(coo_array((values, (rows, columns)), shape=(n_cells, len(var))).tocsr(), var)


def _seurat_positions(images: RValue, cells: pd.Index) -> np.ndarray | None:
    tables = []
    for image in images.items().values():
        if centroids := image["boundaries"].items().get("centroids"):
            tables.append(pd.DataFrame(centroids["coords"].matrix()[:, :2], index=centroids["cells"].array()))
        elif spots := image["coordinates"]:
            table = spots.table(spots["row.names"].array())
            tables.append(
                table[["imagecol", "imagerow"] if "imagerow" in table else ["x", "y"]].set_axis([0, 1], axis=1)
            )
    if not tables:
        return None
    table = pd.concat(tables)
    return np.asarray(table[~table.index.duplicated()].reindex(cells))


def _experiment(root: RValue) -> Stored:
    assays = root["assays"]
    # Before Bioconductor 3.10 the list of matrices lay in an environment.
    listed = (assays["data"] or assays[".xData"].items().get("data", RValue()))["listData"]
    ranges = root["rowRanges"]
    genes = root["NAMES"] or ranges["partitioning"]["NAMES"] or ranges["ranges"]["NAMES"]
    described = ranges["elementMetadata"] if ranges else root["elementMetadata"]

    def names(given: RValue, table: RValue) -> np.ndarray:
        return given.array() if given else np.arange(table["nrows"].array()[0])

    obs = root["colData"].table(names(root["colData"]["rownames"], root["colData"]))
    positions = root["int_colData"]["listData"].items().get("spatialCoords", RValue()).matrix()
    return Stored(obs, _layers(listed.items(), described.table(names(genes, described))), positions)
