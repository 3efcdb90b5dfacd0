"""Refuse peaks and genes of different genome builds.

Half of a genome is genes, so overlap with them says nothing. But the peaks that are open in most cells are promoters,
even in a pre-selected set, and only the right build puts start sites under them.
"""

import numpy as np
import pandas as pd
from scipy.special import pdtr

from camus.compute import detections, top_columns
from camus.data import Cells
from camus.errors import InputError
from camus_plugins.modalities.atac.overlaps import overlaps

NEAR = 500
SHIFTS = (-20_000, -12_000, -6_000, 6_000, 12_000, 20_000)
# Two builds of one species agree on a few percent of the genome, which alone can double the share near start sites.
JUDGED_PEAKS, ENRICHMENT = 500, 5
# In very shallow data the most open peaks are largely chance, so more are judged and less is asked.
SHALLOW, SHALLOW_PEAKS, SHALLOW_ENRICHMENT = 0.01, 2000, 1.35


def check_build(peaks: Cells, intervals: pd.DataFrame, genes: pd.DataFrame, sides: str) -> float:
    """The share of the most open peaks that are at a start site."""
    if not intervals["chrom"].isin(genes["chrom"]).any():
        ours, theirs = (", ".join(table["chrom"].unique()[:3]) for table in (intervals, genes))
        raise InputError(f"{sides} share no contig ({ours} against {theirs}). Give genes of the peaks' genome build.")
    openness = detections(peaks.x) * intervals["chrom"].isin(genes["chrom"]).to_numpy()
    ranked = top_columns(openness, int(np.count_nonzero(openness)))
    shallow = not len(ranked) or np.median(openness[ranked[:JUDGED_PEAKS]]) < SHALLOW * len(peaks)
    judged = intervals.iloc[ranked[: SHALLOW_PEAKS if shallow else JUDGED_PEAKS]]
    starts = pd.concat(
        [
            genes[genes["strand"] != "-"].assign(end=lambda table: table["start"] + 1),
            genes[genes["strand"] != "+"].assign(start=lambda table: table["end"] - 1),
        ]
    )

    def n_near(shift: int) -> int:
        moved = judged.assign(start=judged["start"] + shift, end=judged["end"] + shift)
        return len(np.unique(overlaps(moved[moved["start"] >= 0], starts, NEAR).row))

    seen, chance = n_near(0), float(np.mean([n_near(shift) for shift in SHIFTS]))
    needed = (SHALLOW_ENRICHMENT if shallow else ENRICHMENT) * chance
    too_few = pdtr(seen, min(needed, len(judged) / 4)) < 0.01
    # Fewer than chance means that promoters were removed on purpose, which also takes the right build.
    removed = seen <= chance / 8 and pdtr(seen, chance) < 0.01
    if too_few and not removed:
        raise InputError(
            f"{sides} seem to be of different genome builds: {seen / len(judged):.0%} of the most open peaks are at a "
            f"gene's start site, and {chance / len(judged):.0%} would be by chance. Give genes of the peaks' build, "
            "or ready gene activity with --activity instead of --genes."
        )
    return round(seen / max(len(judged), 1), 3)
