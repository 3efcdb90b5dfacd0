import json

import numpy as np
import pandas as pd
import pytest

import camus
from camus.config import Config, load_config
from camus.read.query import read_query
from helpers import DATA, needs_data, run_cli, saved


def as_peaks(adata):
    adata = adata.copy()
    adata.var_names = [f"chr2_{n}000_{n}500" for n in range(1, adata.n_vars + 1)]
    return adata


def test_the_modality_follows_the_data_and_the_settings(query):
    assert camus.inspect(query)["modality"] == "rna"
    assert camus.inspect(as_peaks(query))["modality"] == "atac"
    assert camus.inspect(query, activity="activity.h5ad")["modality"] == "atac"
    query.obsm["spatial"] = np.random.default_rng(0).random((300, 2))
    assert camus.inspect(query)["modality"] == "spatial"
    assert camus.inspect(query, modality="RNA")["modality"] == "rna"
    assert camus.inspect(query, methods="came")["modality"] == "rna"
    query.obsm["spatial"][0] = np.nan
    assert camus.inspect(query)["modality"] == "rna"


@needs_data
@pytest.mark.parametrize(
    ("pattern", "modality"),
    [
        ("spatial/*/spatial.h5ad", "spatial"),
        ("atac/*/peaks.h5ad", "atac"),
        ("atac/fragments/*.gz", "atac"),
        ("*/*/rna.h5ad", "rna"),
    ],
)
def test_real_files_are_told_apart(pattern, modality):
    found = [camus.inspect(path) for path in DATA.glob(pattern)]
    assert {one["modality"] for one in found} == {modality}
    assert not any(one.get("warnings") or one.get("problem") for one in found)


def test_a_modality_that_contradicts_the_data_is_refused(query, reference, tmp_path):
    (tmp_path / "genes.bed").write_text("chr2\t0\t9000\tGENE1\n")
    for data, against, settings, message in [
        (as_peaks(query), reference, {"modality": "rna"}, "holds peaks, not genes"),
        (as_peaks(query), reference, {"modality": "spatial"}, "holds peaks, not genes"),
        (query, reference, {"modality": "atac"}, "are not peaks"),
        (query, reference, {"modality": "rna", "genes": tmp_path / "genes.bed"}, "--genes is for chromatin"),
        (query, reference, {"genes": tmp_path / "genes.bed"}, "--genes is for chromatin"),
        (query, as_peaks(reference), {}, "a reference must hold gene expression"),
        ([query, as_peaks(query)], reference, {}, "genes and others peaks"),
    ]:
        with pytest.raises(camus.InputError, match=message):
            camus.annotate(data, against, "cell_type", **settings)


def test_spots_on_a_grid_draw_a_warning(query):
    rows, columns = np.divmod(np.arange(300), 20)
    query.obsm["spatial"] = np.column_stack([(columns + rows % 2 / 2) * 137, rows * 118.6]).round()
    assert "several cells" in read_query(query, Config()).warnings[0]


def test_inspect_names_the_matrix_the_genes_and_the_likely_columns(query, tmp_path):
    """The layout of a CELLxGENE download."""
    query.var = pd.DataFrame({"feature_name": query.var_names, "feature_type": "protein_coding"}, query.var_names)
    query.var_names = [f"ENSG{number:011d}" for number in range(300)]
    query.raw = query.copy()
    query.X = query.X.log1p()
    described = {"leiden": np.arange(300) % 7, "donor_id": ["a", "b"] * 150, "sex": ["f", "m"] * 150}
    query.obs = pd.DataFrame(described | {"n_counts": np.arange(300) % 90}, query.obs_names).join(query.obs)
    path = saved(query, tmp_path / "atlas.h5ad")
    found = json.loads(run_cli("inspect", path, "--json").output)
    assert [column["column"] for column in found["label_columns"]] == ["cell_type", "leiden"]
    assert [column["column"] for column in found["batch_columns"]] == ["donor_id"]
    assert [names["kind"] for names in found["feature_names"]] == ["Ensembl ids", "names"]
    assert "raw (counts), 300 genes" in run_cli("inspect", path).output
    assert "has no matrix 'spliced'" in run_cli("inspect", path, "--matrix", "spliced").output


def test_yaml_as_people_type_it(tmp_path):
    path = tmp_path / "c.yaml"
    path.write_bytes("\ufeffLabel-Key: 2024\r\northologs:\r\nquery settings: {Kind: Normalized}\r\n".encode())
    assert load_config(path) == Config(label_key="2024", query_settings={"kind": "normalised"})
    for text in ("seed: 1\nseed: 2", "seed: 1\nSeed: 2"):
        path.write_text(text)
        with pytest.raises(camus.InputError, match="seed is set twice"):
            load_config(path)
