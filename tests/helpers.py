from pathlib import Path

import anndata
import numpy as np
import pytest
from click.testing import CliRunner

from camus.cli import cli
from camus.plugin.registry import registry

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
HUMAN_MOUSE = DATA / "orthologs" / "human_mouse.tsv.gz"
SNARE = DATA / "atac" / "snare_cortex"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the labelled data sets are not in ../shared/data")


def needs(method):
    reason = registry().annotators[method].unavailable()
    return pytest.mark.skipif(reason is not None, reason=f"{method} {reason}")


def rna(name):
    return DATA / "rna" / f"{name}.h5ad"


def spatial(task):
    return DATA / "spatial" / task / "spatial.h5ad", DATA / "spatial" / task / "rna.h5ad"


def snare(*, bridge=False):
    """The query, the reference and the settings of the main chromatin task."""
    settings = {"modality": "atac", "label_key": "cell_type", "genes": DATA / "genes" / "mm10.bed.gz"}
    if bridge:
        settings |= {"bridge_rna": SNARE / "bridge_rna.h5ad", "bridge_atac": SNARE / "bridge_peaks.h5ad"}
    return SNARE / "peaks.h5ad", SNARE / "rna.h5ad", settings


def truth_of(source, key="cell_type"):
    adata = anndata.read_h5ad(source, backed="r") if isinstance(source, Path) else source
    return adata.obs[key].astype(str).to_numpy(dtype=object)


def accuracy(labels, source, key="cell_type"):
    return np.mean(np.asarray(labels) == truth_of(source, key))


def swapped(labels, first, second):
    return np.where(labels == first, second, np.where(labels == second, first, labels))


def by_candidate(result, column="score"):
    return result.ranking.set_index("candidate")[column]


def saved(adata, path):
    with anndata.settings.override(allow_write_nullable_strings=True):
        adata.copy().write_h5ad(path)
    return path


def run_cli(*arguments):
    return CliRunner().invoke(cli, [str(argument) for argument in arguments], catch_exceptions=False)
