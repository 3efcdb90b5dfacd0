"""Which intervals meet which."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array

UPSTREAM = 2_000
REACH = 50_000
SPAN = ["chrom", "start", "end"]


def overlaps(first: pd.DataFrame, second: pd.DataFrame, pad: int = 0) -> coo_array:
    """First by second: 1 where they overlap, after the second were widened by `pad` on both sides."""
    import bioframe

    second = second.assign(start=np.maximum(second["start"] - pad, 0), end=second["end"] + pad)
    tables = (table[SPAN].reset_index(drop=True) for table in (first, second))
    pairs = bioframe.overlap(*tables, how="inner", return_input=False, return_index=True)
    rows, columns = (
        pairs[column].to_numpy(np.int32) if len(pairs) else np.zeros(0, np.int32) for column in ("index", "index_")
    )
    return coo_array((np.ones(len(rows), np.float32), (rows, columns)), shape=(len(first), len(second)))


def gene_proximity(peaks: pd.DataFrame, genes: pd.DataFrame) -> csr_array:
    """Peaks by genes, with GLUE's weights. A gene of unknown strand is widened at both ends."""
    start = genes["start"].to_numpy() - UPSTREAM * (genes["strand"] != "-").to_numpy()
    end = genes["end"].to_numpy() + UPSTREAM * (genes["strand"] != "+").to_numpy()
    near = overlaps(peaks, genes.assign(start=start, end=end), REACH)
    before, after = (
        start[near.col] - peaks["end"].to_numpy()[near.row],
        peaks["start"].to_numpy()[near.row] - end[near.col],
    )
    distance = np.maximum(np.maximum(before, after) + 1, 0)
    near.data = ((distance / 1000 + 1) ** -0.75).astype(np.float32)
    return near.tocsr()
