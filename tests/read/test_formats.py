import gzip
import shutil
from pathlib import Path

import anndata
import h5py
import mudata
import numpy as np
import pandas as pd
import pytest
from scipy.io import mmwrite
from scipy.sparse import csc_matrix, issparse

import camus
from camus.config import Config, MatrixChoice
from camus.errors import InputError
from camus.read import stored
from camus.read.dataset import opened, read_labels, read_reference
from camus.read.query import read_query
from camus.read.source import open_sample
from camus.testing import simulate
from helpers import saved

pytestmark = pytest.mark.filterwarnings("ignore")
RDS = Path(__file__).parent / "rds"
PEAKS = [f"chr1:{start}-{start + 500}" for start in range(1000, 41000, 1000)]


def strings(values):
    return np.array([str(value).encode() for value in values])


def ids(adata):
    return [f"ENSG{number:011d}" for number in range(adata.n_vars)]


def with_features(adata, names, kind):
    """More columns, of another type of feature."""
    extra = anndata.AnnData(np.full((adata.n_obs, len(names)), 7, np.float32), adata.obs[[]], pd.DataFrame(index=names))
    both = anndata.concat([adata, extra], axis=1)
    both.var["feature_types"] = ["Gene Expression"] * adata.n_vars + [kind] * len(names)
    return both


def zarr(adata, folder):
    adata.write_zarr(folder / "s.zarr")
    return folder / "s.zarr"


def old_h5ad(adata, folder):
    """The layout of anndata 0.6: record arrays, and categories in uns."""
    codes, types = pd.factorize(adata.obs["cell_type"])
    with h5py.File(folder / "s.h5ad", "w") as file:
        file["obs"] = np.rec.fromarrays([strings(adata.obs_names), codes.astype(np.int8)], names="index,cell_type")
        file["var"] = np.rec.fromarrays([strings(adata.var_names)], names="index")
        file["uns/cell_type_categories"] = np.array(types, dtype=h5py.string_dtype())
        for part in ("data", "indices", "indptr"):
            file[f"X/{part}"] = getattr(adata.X, part)
        file["X"].attrs.update(h5sparse_format="csr", h5sparse_shape=adata.shape)
    return folder / "s.h5ad"


def multiome(adata):
    obs = adata.obs[[]]
    peaks = anndata.AnnData(np.ones((adata.n_obs, 40), np.float32), obs.copy(), pd.DataFrame(index=PEAKS))
    data = mudata.MuData({"atac": peaks, "rna": anndata.AnnData(adata.X, obs.copy(), adata.var)})
    data.obs["cell_type"] = adata.obs["cell_type"]
    return data


def h5mu(adata, folder):
    multiome(adata).write(folder / "s.h5mu")
    return folder / "s.h5mu"


def loom(adata, folder):
    with h5py.File(folder / "s.loom", "w") as file:
        file["matrix"], file["layers/spliced"] = adata.X.T.toarray(), adata.X.T.toarray() // 2
        file["row_attrs/Gene"], file["col_attrs/CellID"] = strings(adata.var_names), strings(adata.obs_names)
        file["col_attrs/cell_type"] = [name.encode("ascii", "xmlcharrefreplace") for name in adata.obs["cell_type"]]
    return folder / "s.loom"


def tenx_h5(adata, folder, name="s.h5", extra=(["CD3", "CD4"], "Antibody Capture")):
    adata = with_features(adata, *extra) if extra else adata
    x = csc_matrix(adata.X.T, dtype=np.int32)
    with h5py.File(folder / name, "w") as file:
        group = file.create_group("matrix" if extra else "GRCh38")
        group.update(data=x.data, indices=x.indices.astype(np.int64), indptr=x.indptr.astype(np.int64), shape=x.shape)
        group["barcodes"] = strings(adata.obs_names)
        group["features/name" if extra else "gene_names"] = strings(adata.var_names)
        group["features/id" if extra else "genes"] = strings(ids(adata))
        if extra:
            group["features/feature_type"] = strings(adata.var["feature_types"])
    return folder / name


def old_tenx_h5(adata, folder):
    return tenx_h5(adata, folder, extra=None)


def tenx_multiome(adata, folder):
    return tenx_h5(adata, folder, extra=(PEAKS, "Peaks"))


def cell_ranger(adata, folder):
    adata, inner = with_features(adata, PEAKS, "Peaks"), folder / "s" / "outs" / "filtered_feature_bc_matrix"
    inner.mkdir(parents=True)
    with gzip.open(inner / "matrix.mtx.gz", "wb") as file:
        mmwrite(file, csc_matrix(adata.X.T, dtype=int))
    adata.var.reset_index().set_axis(ids(adata)).to_csv(inner / "features.tsv.gz", sep="\t", header=False)
    adata.obs[[]].to_csv(inner / "barcodes.tsv.gz", header=False)
    return folder / "s"


def geo(adata, folder):
    for prefix, part in (("GSM1_", adata), ("GSM2_", adata[:20])):
        mmwrite(folder / f"{prefix}matrix.mtx", part.X.T)
        pd.Series(part.var_names, ids(part)).to_csv(folder / f"{prefix}genes.tsv", sep="\t", header=False)
        part.obs[[]].to_csv(folder / f"{prefix}barcodes.tsv", header=False)
    return folder / "GSM1_matrix.mtx"


def cells_by_genes(adata, folder):
    adata.to_df().assign(cell_type=adata.obs["cell_type"], cluster=3).to_csv(folder / "s.csv")
    return folder / "s.csv"


def genes_by_cells(adata, folder):
    adata.to_df().T.astype(int).to_csv(folder / "s.tsv.gz", sep="\t", index_label=False)
    return folder / "s.tsv.gz"


def from_a_spreadsheet(adata, folder):
    body = adata.to_df().T.to_csv(sep=";", decimal=",", lineterminator="\r\n", index_label="Gene")
    (folder / "s.csv").write_bytes(f"\ufeffMy counts;;\r\n;;\r\n{body};;\r\nTotal{';9' * adata.n_obs}\r\n".encode())
    return folder / "s.csv"


def positions(adata):
    return np.random.default_rng(0).uniform(0, 100, (adata.n_obs, 2)).round(2)


def xenium(adata, folder):
    tenx_h5(adata, folder, "cell_feature_matrix.h5", (["NegControlProbe_00042"], "Negative Control Probe"))
    table = pd.DataFrame(positions(adata), pd.Index(adata.obs_names, name="cell_id"), ["x_centroid", "y_centroid"])
    table.to_csv(folder / "cells.csv.gz")
    return folder


def merscope(adata, folder):
    adata.to_df().assign(**{"Blank-1": 1}).to_csv(folder / "cell_by_gene.csv", index_label="cell")
    table = pd.DataFrame(positions(adata), adata.obs_names, ["center_x", "center_y"])
    table[::-1].to_csv(folder / "cell_metadata.csv", index_label="EntityID")
    return folder


LABELLED = [zarr, old_h5ad, h5mu, loom, cells_by_genes]
WRITERS = [*LABELLED, tenx_h5, old_tenx_h5, tenx_multiome, cell_ranger, geo, genes_by_cells, from_a_spreadsheet]
WRITERS += [xenium, merscope]


@pytest.fixture
def cells():
    return simulate(40, n_genes=60)


@pytest.mark.parametrize("write", WRITERS)
def test_every_format_gives_the_same_cells(cells, tmp_path, write):
    path, expected = write(cells, tmp_path), read_query(cells, Config())
    found = read_query(path, Config())
    assert found.fingerprint == expected.fingerprint
    assert found.cell_names.tolist() == cells.obs_names.tolist()
    assert found.genes.spellings[0].names.tolist() == cells.var_names.tolist()
    assert camus.inspect(path)["modality"] == ("spatial" if write in (xenium, merscope) else "rna")
    if write in LABELLED:
        labels = read_reference(path, "ref", MatrixChoice(), "cell_type").labels
        assert labels.named().tolist() == cells.obs["cell_type"].tolist()
        with opened(path) as adata:
            assert read_labels(adata, "cell_type", "s").types == labels.types


@pytest.mark.parametrize("write", [xenium, merscope])
def test_imaging_output_brings_its_positions(cells, tmp_path, write):
    found = read_query(write(cells, tmp_path), Config(), has_coordinates=True)
    assert np.array_equal(found.cells.coordinates, positions(cells))
    assert (found.name, found.record["other_features_left_out"], found.warnings) == (tmp_path.name, 1, ())


@pytest.mark.parametrize("write", [h5mu, tenx_multiome, cell_ranger, lambda adata, _: multiome(adata)])
def test_a_multiome_gives_either_assay(cells, tmp_path, write):
    source = write(cells, tmp_path)
    assert read_query(source, Config(), assay="peaks").var.index.tolist() == PEAKS
    assert read_query(source, Config()).var.index.tolist() == cells.var_names.tolist()
    assert read_query(cells, Config(), assay="peaks").cells.n_genes == 60


@pytest.mark.parametrize("write", [zarr, h5mu, loom, tenx_h5, lambda adata, folder: saved(adata, folder / "s.h5ad")])
def test_matrices_stay_on_disk_and_slice_by_rows(cells, tmp_path, write):
    with open_sample(write(cells, tmp_path), "s", MatrixChoice()) as sample:
        values = sample.assay("genes").layers["X"].values
        assert not (issparse(values) or isinstance(values, np.ndarray))
        assert np.array_equal(csc_matrix(values[5:9])[:, :60].toarray(), cells.X[5:9].toarray())


def test_a_backed_object_is_read(cells, tmp_path):
    backed = anndata.read_h5ad(saved(cells, tmp_path / "s.h5ad"), backed="r")
    assert read_query(backed, Config()).fingerprint == read_query(cells, Config()).fingerprint


@pytest.mark.parametrize("name", ["seurat4_assays", "seurat5_split", "sce", "matrix"])
def test_r_objects_give_their_counts_and_labels(name):
    counts, found = pd.read_csv(RDS / "counts.csv", index_col=0).T, read_query(RDS / f"{name}.rds", Config())
    assert np.array_equal(found.cells.x.toarray(), counts)
    assert found.cell_names.tolist() == counts.index.tolist()
    assert counts.columns.tolist() in [spelling.names.tolist() for spelling in found.genes.spellings]
    if name != "matrix":
        labels = read_reference(RDS / f"{name}.rds", name, MatrixChoice(), "cell_type").labels
        assert labels.named().tolist() == (["L2/3 IT", "β cell", "T cell"] * 8)[:23]


def test_other_assays_and_positions_of_seurat_objects():
    peaks = read_query(RDS / "seurat4_assays.rds", Config(), assay="peaks")
    assert peaks.fingerprint == read_query(RDS / "peaks.tsv", Config(), assay="peaks").fingerprint
    chosen = read_query(RDS / "seurat4_assays.rds", Config(query_settings={"matrix": "RNA/data"}))
    placed = read_query(RDS / "seurat5_log_positions.rds", Config(), has_coordinates=True)
    assert (chosen.record["kind"], placed.record["matrix"]) == ("log", "RNA/data")
    assert np.allclose(chosen.cells.x.toarray(), placed.cells.x.toarray())
    assert placed.cells.coordinates.tolist() == [[n, n * n] for n in range(1, 25)]
    with pytest.raises(InputError, match="Save one Seurat object"):
        read_query(RDS / "list.rds", Config())


def rds(_, folder):
    return Path(shutil.copy(RDS / "seurat5_split.rds", folder))


@pytest.mark.parametrize("share", [0, 0.6])
@pytest.mark.parametrize("write", [old_h5ad, h5mu, loom, tenx_h5, geo, cells_by_genes, genes_by_cells, rds])
def test_a_file_that_is_cut_short_is_refused_by_name(cells, tmp_path, write, share):
    path = write(cells, tmp_path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=path.name):
        read_query(path, Config())


def test_damage_within_a_matrix_is_refused(cells, tmp_path):
    (zarr(cells, tmp_path) / "X" / "indices" / "0").unlink()
    with pytest.raises(InputError, match="are missing"):
        read_query(tmp_path / "s.zarr", Config())
    with h5py.File(saved(cells, tmp_path / "s.h5ad"), "r+") as file:
        file["X/indices"][3] = 10**8
    with pytest.raises(InputError, match="Cannot read the matrix of s"):
        read_query(tmp_path / "s.h5ad", Config())


def test_wrong_files_and_folders_say_what_to_give(cells, tmp_path):
    with pytest.raises(InputError, match="holds no matrix"):
        read_query(tmp_path, Config())
    (tmp_path / "s.xlsx").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"format is unknown\. Give \.h5ad"):
        read_query(tmp_path / "s.xlsx", Config())
    matrix = geo(cells, tmp_path)
    with pytest.raises(InputError, match="several matrices"):
        read_query(tmp_path, Config())
    shutil.copy(tmp_path / "GSM2_barcodes.tsv", tmp_path / "GSM1_barcodes.tsv")
    with pytest.raises(InputError, match="not of one sample"):
        read_query(matrix, Config())


@pytest.mark.parametrize("write", [zarr, loom, tenx_h5, geo])
def test_too_many_cells_are_refused(cells, tmp_path, monkeypatch, write):
    monkeypatch.setattr(stored, "MAX_CELLS", 39)
    with pytest.raises(InputError, match="over the limit of 39"):
        read_query(write(cells, tmp_path), Config())


@pytest.mark.parametrize("flipped", [False, True])
def test_a_text_matrix_with_plain_names_is_turned_by_the_other_sides_genes(query, reference, tmp_path, flipped):
    query.obs_names = [f"n{number}" for number in range(300)]
    query.var_names = reference.var_names = [f"v{number}" for number in range(300)]
    (query.to_df().T if flipped else query.to_df()).to_csv(tmp_path / "q.csv")
    with pytest.raises(InputError, match="--cells-in"):
        read_query(tmp_path / "q.csv", Config())
    told = Config(query_settings={"cells_in": "Columns" if flipped else "rows"})
    assert read_query(tmp_path / "q.csv", told).cell_names[0] == "n0"
    labels = camus.annotate(tmp_path / "q.csv", reference, "cell_type", methods="scibet", jobs=1).labels
    assert labels["label"].to_dict() == query.obs["cell_type"].to_dict()


@pytest.mark.parametrize(
    ("value", "message"),
    [("n.d.", "'n.d.' in row 'cell0-3', column 'GENE5'"), ("1,234", "thousand"), ("1.234", "thousand")],
)
def test_a_doubtful_number_is_refused(cells, tmp_path, value, message):
    table = cells.to_df().astype(int).astype(object)
    table.iloc[3, 5] = value
    table.to_csv(tmp_path / "s.csv", sep=";")
    with pytest.raises(InputError, match=message):
        read_query(tmp_path / "s.csv", Config())
