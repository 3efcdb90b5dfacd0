"""The positions of genes, from BED, GTF or GFF."""

import re
from pathlib import Path

import pandas as pd

from camus.errors import InputError
from camus.modality import find_header, open_text, read_rows
from camus_plugins.modalities.atac.contigs import canonical

COLUMNS = ["chrom", "start", "end", "name", "strand", "gene_id"]
LONGEST_GENE = 3_000_000
GTF_LINE = re.compile(r"([^\t#][^\t]*)\t[^\t]*\t([^\t]*)\t(\d+)\t(\d+)\t[^\t]*\t([-+.?])\t[.012]\t(.*)")
ATTRIBUTE = re.compile(r'(\w+)[ =]+"?([^";]*)')
HEADINGS = {
    "chrom": {"chrom", "chr", "chromosome", "seqname", "seqnames", "contig", "chromosomescaffoldname"},
    "start": {"start", "chromstart", "txstart", "genestart", "genestartbp"},
    "end": {"end", "chromend", "txend", "geneend", "geneendbp"},
    "name": {"name", "gene", "genename", "symbol", "genesymbol"},
    "strand": {"strand"},
}
STRANDS = {"+": "+", "1": "+", "+1": "+", "-": "-", "-1": "-"}


def read_annotation(path: Path) -> pd.DataFrame:
    """One span per gene, zero-based and half open. The strand is "." where the file gives none."""
    genes = pd.DataFrame(_from_gtf(path) or _from_bed(path), columns=COLUMNS)
    if genes.empty:
        raise InputError(f"{path} holds no genes. Give a GTF, a GFF, or a BED of contig, start, end and gene name.")
    genes = genes.assign(chrom=canonical(genes["chrom"]), strand=genes["strand"].map(STRANDS).fillna("."))
    by_gene = genes.groupby(["name", "gene_id", "chrom", "strand"], as_index=False, sort=False)
    genes = by_gene.agg(start=("start", "min"), end=("end", "max"))
    # Copies of a repeat that share a name would otherwise span a whole chromosome.
    genes = genes[(genes["end"] - genes["start"]).between(1, LONGEST_GENE)]
    return genes.sort_values(["chrom", "start", "name"], ignore_index=True)


def _from_gtf(path: Path) -> list[tuple[str, int, int, str, str, str]]:
    """Its gene lines or, in a file that has none, its transcripts and exons."""
    genes: list[re.Match[str]] = []
    parts = []
    try:
        with open_text(path) as file:
            for line in file:
                if genes and "gene\t" not in line:
                    continue
                if found := GTF_LINE.match(line):
                    if found[2].endswith("gene"):
                        genes.append(found)
                    elif not genes and found[2] in ("transcript", "mRNA", "exon"):
                        parts.append(found)
    except (OSError, EOFError, UnicodeError) as error:
        raise InputError(f"Cannot read {path} ({error}). It must be BED, GTF or GFF text, gzipped or not.") from error
    rows = []
    for chrom, _, start, end, strand, text in (found.groups() for found in genes or parts):
        attributes = dict(ATTRIBUTE.findall(text))
        gene_id = attributes.get("gene_id") or attributes.get("ID", "").removeprefix("gene:")
        name = attributes.get("gene_name") or attributes.get("gene") or attributes.get("Name") or gene_id
        rows.append((chrom, int(start) - 1, int(end), name, strand, gene_id))
    return rows


def _from_bed(path: Path) -> list[tuple[str, int, int, str, str, str]]:
    rows = read_rows(path)
    columns, first = find_header(rows, HEADINGS, {"chrom", "start", "end", "name"})
    if not columns:
        if len(rows[0]) < 4:
            return []
        stranded = [column for column in range(4, len(rows[0])) if rows[-1][column] in ("+", "-", ".")]
        columns = {"chrom": 0, "start": 1, "end": 2, "name": 3} | ({"strand": stranded[-1]} if stranded else {})
    genes = []
    for row in rows[first:]:
        chrom, start, end, name = (row[columns[role]] for role in ("chrom", "start", "end", "name"))
        start, end = (re.sub(r"\.0+$|[,.' ](?=\d{3})", "", number) for number in (start, end))
        if start.isdecimal() and end.isdecimal():
            genes.append(
                (chrom, int(start), int(end), name, row[columns["strand"]] if "strand" in columns else ".", "")
            )
        elif genes:
            raise InputError(
                f"{path}: the gene {name!r} has no whole numbers for its start and end: {start!r}, {end!r}."
            )
    return genes
