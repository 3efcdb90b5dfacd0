"""One spelling for each contig: UCSC's, Ensembl's and RefSeq's names meet."""

import re

import pandas as pd

SCAFFOLD = re.compile(r"([a-z]{2}\d{6})[v.](\d)")
HUMAN, MOUSE = [*map(str, range(1, 23)), "x", "y"], [*map(str, range(1, 20)), "x", "y"]
REFSEQ = {f"nc_{n:06d}": name for first, names in ((1, HUMAN), (67, MOUSE)) for n, name in enumerate(names, first)}


def canonical(contigs: pd.Series) -> pd.Series:
    return contigs.map({name: _canonical(name) for name in contigs.unique()}).astype(object)


def _canonical(contig: str) -> str:
    # Seurat writes dashes for underscores.
    name = contig.strip().casefold().replace("-", "_")
    if scaffold := SCAFFOLD.search(name):
        return ".".join(scaffold.groups())
    name = REFSEQ.get(name.partition(".")[0], re.sub(r"^chr(omosome)?_?", "", name))
    return "m" if name == "mt" else name
