"""Peaks, genes, fragments and bridges, as users have them."""

import gzip

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

from camus import Config, InputError
from camus.modality import intervals_of, is_fragments
from camus_plugins.catalogue.framework import SNAPATAC
from camus_plugins.modalities.atac import read
from camus_plugins.modalities.atac.annotation import read_annotation
from camus_plugins.modalities.atac.contigs import canonical
from camus_plugins.modalities.atac.overlaps import overlaps
from helpers import DATA, SNARE, needs_data, saved

needs_snapatac = pytest.mark.skipif(SNAPATAC.missing() is not None, reason=str(SNAPATAC.missing()))
FRAGMENTS = DATA / "atac" / "fragments" / "fragments.tsv.gz"
BED = "chr1\t10000\t20000\tAa\t0\t+\nchr1\t50000\t60000\tBb\t0\t-\nchrZ\t10000\t20000\tCc\t0\t+\n"
GENES = [("1", 10001, 20000, "+", "Aa"), ("1", 50001, 60000, "-", "Bb"), ("Z", 10001, 20000, "+", "Cc")]
# Before Aa, in Aa, just before Bb on its strand, just after Bb, in Cc.
PEAKS = [("1", 8500, 9900), ("1", 15000, 15500), ("1", 60100, 60600), ("1", 49000, 49500), ("Z", 9900, 10400)]


def genome(build):
    return DATA / "genes" / f"{build}.bed.gz"


def lines(template):
    return "".join(template.format(*gene) + "\n" for gene in GENES)


def tiny(spelling="chr{}:{}-{}", n_cells=30, peaks=PEAKS):
    x = np.random.default_rng(0).poisson(2, (n_cells, len(peaks))) + 1
    names = {
        "obs": {"obs_names": [f"c{i}" for i in range(n_cells)]},
        "var": {"var_names": [spelling.format(*p) for p in peaks]},
    }
    return anndata.AnnData(csr_matrix(x.astype(np.float32)), **names)


def expression(cells):
    x = np.random.default_rng(1).poisson(3, (len(cells), 3)) + 1
    return anndata.AnnData(x.astype(np.float32), obs={"obs_names": list(cells)}, var={"var_names": ["Aa", "Bb", "Cc"]})


@pytest.fixture
def bed(tmp_path):
    (tmp_path / "genes.bed").write_text(BED)
    return tmp_path / "genes.bed"


@given(
    st.sampled_from(["chr1", "1", "Z", "chr11_KI270721v1_random", "chrUn-GL000195v1", "GL456210.1", "2L"]),
    st.integers(0, 10**9),
    st.integers(1, 5000),
    st.sampled_from(["{}:{}-{}", "{}-{}-{}", "{}_{}_{}", "{}:{:,}-{:,}", "{}.{}.{}"]),
)
def test_the_last_two_numbers_of_a_name_are_its_coordinates(contig, start, width, spelling):
    found = intervals_of(pd.DataFrame(index=[spelling.format(contig, start, start + width)]))
    assert found.iloc[0].tolist() == [contig, start, start + width]


def test_coordinate_columns_make_peaks_but_not_of_genes():
    columns = {"Chr": [1, 2, 2], "Start": [5, 10, 900], "End": [400, 600, 1200]}
    assert intervals_of(pd.DataFrame(columns, index=list("abc")))["chrom"].tolist() == ["1", "2", "2"]
    assert intervals_of(pd.DataFrame(columns | {"End": [40_000, 9_000, 70_000]}, index=list("abc"))) is None
    assert intervals_of(pd.DataFrame(index=["CD3D", "RP11-34-1", "NKX2-1"])) is None


@pytest.mark.parametrize(
    "names",
    [["chr1", "1", "Chr1", "NC_000001.11"], ["chrM", "MT"], ["chr11_KI270721v1_random", "KI270721.1"], ["chrX", "X"]],
)
def test_spellings_of_a_contig_meet(names):
    assert canonical(pd.Series([*names, "chr2"])).nunique() == 2


spans = st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 50), st.integers(1, 20)), min_size=1, max_size=8)


@given(spans, spans)
def test_overlaps_are_those_of_half_open_intervals(first, second):
    tables = [
        pd.DataFrame([(c, s, s + w) for c, s, w in side], columns=["chrom", "start", "end"]) for side in (first, second)
    ]
    expected = [[c == d and s < t + v and t < s + w for d, t, v in second] for c, s, w in first]
    assert np.array_equal(overlaps(*tables).toarray(), expected)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.bed.gz", BED),
        ("a.bed", "track name=genes\n" + BED.replace("\n", "\r\n").replace("\t", " ")),
        (
            "a.csv",
            "My genes\n\nSymbol;Strand;Chr;Start;End\nAa;+;1;10,000;20,000\nBb;-;1;50000;60000\nCc;+;Z;10000;20000",
        ),
        (
            "a.gtf.gz",
            "#!genome-build x\n" + lines('{0}\tsrc\tgene\t{1}\t{2}\t.\t{3}\t.\tgene_id "x{4}"; gene_name "{4}";'),
        ),
        (
            "a.gtf",
            lines('chr{0}\tsrc\texon\t{1}\t{1}\t.\t{3}\t.\tgene_id "{4}";')
            + lines('chr{0}\tsrc\texon\t{2}\t{2}\t.\t{3}\t.\tgene_id "{4}";'),
        ),
        ("a.gff3", "##gff-version 3\n" + lines("{0}\tsrc\tgene\t{1}\t{2}\t.\t{3}\t.\tID=gene:x{4};Name={4}")),
    ],
)
def test_every_format_gives_the_same_genes(tmp_path, bed, name, text):
    (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    found, expected = (read_annotation(path).drop(columns="gene_id") for path in (tmp_path / name, bed))
    assert found.equals(expected)
    assert expected.loc[1, ["name", "start", "end", "strand"]].tolist() == ["Bb", 50000, 60000, "-"]


@pytest.mark.parametrize("content", [b"chr1\t5\t9\n", b"\x89HDF\xff\xfe", BED.encode() + b"chr1\tten\t20\tDd\t0\t+\n"])
def test_a_file_without_usable_genes_is_refused(tmp_path, content):
    (tmp_path / "genes.bed").write_bytes(content)
    with pytest.raises(InputError, match=r"genes\.bed"):
        read_annotation(tmp_path / "genes.bed")


@pytest.mark.parametrize("spelling", ["chr{}:{}-{}", "{}-{}-{}", "chr{}_{}_{}"])
def test_activity_sums_a_gene_and_the_two_kb_before_it(bed, spelling):
    peaks = tiny(spelling)
    query, x = read(peaks, Config(genes=bed)), peaks.X.toarray()
    assert query.genes.spellings[0].names.tolist() == ["Aa", "Bb", "Cc"]
    assert np.array_equal(query.cells.x.toarray(), np.column_stack([x[:, 0] + x[:, 1], x[:, 2], x[:, 4]]))
    assert query.cells.proximity[3, 1] == pytest.approx(1.501**-0.75)


def test_without_a_strand_both_ends_are_extended(bed):
    bed.write_text(BED.replace("\t0\t+", "").replace("\t0\t-", ""))
    assert read(tiny(), Config(genes=bed)).cells.links.toarray()[:, 1].tolist() == [0, 0, 1, 1, 0]


def test_ready_activity_is_matched_by_cell_and_placed_by_gene(tmp_path, bed):
    peaks = tiny()
    activity = expression(peaks.obs_names)
    config = Config(genes=bed, activity=saved(activity[::-1, ::-1], tmp_path / "activity.h5ad"))
    query = read(peaks, config)
    assert np.array_equal(query.cells.x.toarray(), activity.X[:, ::-1])
    assert query.cells.links.toarray()[4].tolist() == [1, 0, 0]
    with pytest.raises(InputError, match="every cell"):
        read(tiny(n_cells=40), config)
    bed.write_text(BED.replace("Aa", "Xx").replace("Bb", "Yy"))
    with pytest.raises(InputError, match="Only 33% of the genes"):
        read(peaks, config)


def test_genes_are_no_query_unless_they_are_named_as_activity(tmp_path):
    path = saved(expression(tiny().obs_names), tmp_path / "activity.h5ad")
    with pytest.raises(InputError, match="not peaks"):
        read(path, Config())
    assert read(path, Config(activity=path)).cells.chromatin


def test_a_bridge_is_paired_by_name_and_mapped_by_overlap(tmp_path):
    own = tiny("{}:{}-{}", peaks=[("1", 8400, 9000), ("1", 9100, 9800), ("1", 15490, 16000), ("Z", 9950, 10450)])
    rna = saved(expression([*own.obs_names[::-1], "stray"]), tmp_path / "rna.h5ad")
    bridge = read(tiny(), Config(bridge_rna=rna, bridge_atac=saved(own, tmp_path / "peaks.h5ad"))).bridge
    x = own.X.toarray()[::-1]
    assert np.array_equal(bridge.cells.peaks.x.toarray()[:, [0, 1, 4]].T, [x[:, 0] + x[:, 1], np.zeros(30), x[:, 3]])
    assert bridge.warnings == ("1 cells of the bridge lack RNA or peaks and were left out.",)


def test_a_bridge_may_be_one_file(tmp_path):
    import mudata

    peaks = tiny()
    mudata.MuData({"rna": expression(peaks.obs_names), "atac": peaks}).write(tmp_path / "paired.h5mu")
    bridge = read(tiny(), Config(bridge_rna=tmp_path / "paired.h5mu")).bridge
    assert (bridge.cells.n_genes, (bridge.cells.peaks.x != peaks.X).nnz) == (3, 0)


def test_bridges_that_cannot_work_are_refused(tmp_path):
    peaks, rna = saved(tiny(), tmp_path / "peaks.h5ad"), saved(expression(tiny().obs_names), tmp_path / "rna.h5ad")
    strangers = saved(expression([f"other{i}" for i in range(30)]), tmp_path / "strangers.h5ad")
    elsewhere = saved(tiny(peaks=[("2", 5, 500), ("3", 5, 500)]), tmp_path / "elsewhere.h5ad")
    for first, second, cause in [
        (rna, None, "holds no peaks"),
        (peaks, rna, "order of the files"),
        (strangers, peaks, "Cannot pair"),
        (rna, elsewhere, "genome build"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(tiny(), Config(bridge_rna=first, bridge_atac=second))


@needs_data
@pytest.mark.parametrize(
    ("task", "right", "wrong"),
    [("multiome_bmmc_tiny", "hg38", "hg19"), ("snare_cortex", "mm10", "hg38"), ("scicar_kidney", "mm10", "hg19")],
)
def test_only_the_right_build_passes(task, right, wrong):
    peaks = DATA / "atac" / task / "peaks.h5ad"
    assert read(peaks, Config(genes=genome(right))).cells.n_genes > 500
    with pytest.raises(InputError, match="different genome builds"):
        read(peaks, Config(genes=genome(wrong)))


@needs_data
def test_peaks_far_from_every_start_site_pass_too():
    peaks, genes = anndata.read_h5ad(SNARE / "peaks.h5ad"), read_annotation(genome("mm10"))
    sites = np.where(genes["strand"] == "+", genes["start"], genes["end"])
    intervals = intervals_of(peaks.var).assign(chrom=lambda table: canonical(table["chrom"]))
    near = overlaps(intervals, genes.assign(start=sites, end=sites + 1), 2000).row
    distal = peaks[:, ~np.isin(np.arange(peaks.n_vars), near)].copy()
    assert read(distal, Config(genes=genome("mm10"))).record["near_start_sites"] == 0


@needs_data
@needs_snapatac
def test_fragments_give_every_cell_however_contigs_are_spelt(tmp_path):
    (tmp_path / "bare.tsv").write_text(
        "# a header\n" + gzip.decompress(FRAGMENTS.read_bytes()).decode().replace("chr", "")
    )
    first, second = (read(path, Config(genes=genome("hg38"))) for path in (FRAGMENTS, tmp_path / "bare.tsv"))
    assert (len(first.cells), first.cell_names[0][:3]) == (100, "0w#")
    assert 57_115 <= first.cells.peaks.x.sum() <= 2 * 57_115
    assert (first.cells.x != second.cells.x).nnz == 0
    assert is_fragments(FRAGMENTS.with_name("fragments_with_header.tsv.gz"))
    assert not is_fragments(genome("hg38"))


@needs_snapatac
def test_a_bridge_is_recounted_from_its_fragments(tmp_path):
    cells = tiny().obs_names
    rows = [f"1\t15100\t15200\t{cell}\t1\n" for cell in cells] + [
        "Z\t10000\t10100\tc3\t2\n",
        "Z\t10010\t10110\tc3\t1\n",
    ]
    (tmp_path / "fragments.tsv").write_text("".join(rows))
    config = Config(bridge_rna=saved(expression(cells), tmp_path / "rna.h5ad"), bridge_atac=tmp_path / "fragments.tsv")
    x = read(tiny(), config).bridge.cells.peaks.x.toarray()
    assert (x[0].tolist(), x[3].tolist()) == ([0, 1, 0, 0, 0], [0, 1, 0, 0, 2])


@needs_data
@needs_snapatac
def test_truncated_fragments_get_one_message(tmp_path):
    (tmp_path / "cut.tsv.gz").write_bytes(FRAGMENTS.read_bytes()[:200_000])
    with pytest.raises(InputError, match="Is the file complete"):
        read(tmp_path / "cut.tsv.gz", Config())
