"""A few marker genes for each group of query cells, and their expression in the query and the references."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from camus.compute import Profiles, group_means, row_sums, sample_per_group, scale_rows, top_columns
from camus.contest import Contest
from camus.data import Cells
from camus.genes.names import GeneNames
from camus.inputs import Inputs
from camus.report.groups import Group, query_groups

GENES_PER_GROUP, SHORTLIST = 4, 100
# Each side is measured on about this many cells, with a number in this range from each group.
MEASURED_CELLS, CELLS_PER_GROUP = 1_500, (20, 150)
BY_USER, BY_REFERENCE, BY_QUERY = "user", "reference", "query"


def marker_table(contest: Contest, inputs: Inputs, labels: pd.DataFrame) -> pd.DataFrame | None:
    """A row for each side, group and gene. `place` is the gene's rank among that group's markers, or 0."""
    groups = query_groups(contest, labels)
    if not groups or not contest.query.n_genes or contest.query.kind == "scaled":
        return None
    chosen = pd.DataFrame(_choose(contest, inputs, groups), columns=["group", "column", "place", "chosen_by"])
    if chosen.empty:
        return None
    columns = chosen["column"].unique()
    cells, codes = _sampled(contest.query, [group.rows for group in groups])
    tables = [_measured(cells.x[:, columns], cells, codes, groups, columns).assign(reference="")]
    for reference in contest.references:
        if own := [group for group in groups if group.reference is reference]:
            matched, lineage = inputs.references[reference.name], contest.vocabulary.lineage[reference.types]
            members = [np.flatnonzero(lineage[:, group.code][matched.data.labels.codes]) for group in own]
            cells, codes = _sampled(matched.data.cells, members)
            links = matched.match.links[:, columns]
            table = _measured(cells.x @ links, cells, codes, own, columns).assign(reference=reference.name)
            tables.append(table[np.tile(links.sum(axis=0) > 0, len(own))])
    table = pd.concat(tables).merge(chosen, how="left", on=["group", "column"])
    table["level"] = _levels(table)
    table["gene"] = table["column"].map(_names(inputs.query.genes, columns))
    table = table.fillna({"place": 0, "chosen_by": ""}).astype({"place": np.int8})
    table = table.astype(dict.fromkeys(["reference", "group", "gene", "chosen_by"], "category"))
    return table[["reference", "group", "gene", "cells", "mean", "level", "detected", "place", "chosen_by"]]


def _choose(contest: Contest, inputs: Inputs, groups: list[Group]) -> Iterator[tuple[str, int, int, str]]:
    """The user's markers, then a reference's, which the query can bear out or not. Only without one, its own."""
    lineage, scaled = contest.vocabulary.lineage, {}
    for name in {group.reference.name for group in groups if group.reference}:
        profiles, links = inputs.references[name].data.profiles, inputs.references[name].match.links
        scaled[name] = (profiles.means @ links) / np.maximum(profiles.noise @ links, 1e-6)
    if any(group.reference is None for group in groups):
        profiles = Profiles.of(*_sampled(contest.query, [group.rows for group in groups]))
        in_query = profiles.means / profiles.noise
    centred = {name: means - means.mean(axis=0) for name, means in scaled.items()}
    for number, group in enumerate(groups):
        if group.reference:
            own, above = lineage[group.reference.types, group.code], lineage[group.code, group.reference.types]
            genes, source = _raised(centred[group.reference.name], own, ~own & ~above), BY_REFERENCE
        else:
            own = np.arange(len(groups)) == number
            genes, source = _raised(in_query - in_query.mean(axis=0), own, ~own), BY_QUERY
        listed = () if group.code is None else contest.markers.get(group.code, ())
        sources = dict.fromkeys([*listed, *genes], source) | dict.fromkeys(listed, BY_USER)
        for place, gene in enumerate(list(sources)[:GENES_PER_GROUP], 1):
            yield group.name, int(gene), place, sources[gene]


def _raised(centred: np.ndarray, own: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """The genes that the own rows raise most, over both the average and the highest of their rivals."""
    if not rivals.any():
        return np.array([], int)
    level = centred[own].mean(axis=0)
    shortlist = np.argpartition(-level, min(SHORTLIST, len(level)) - 1)[:SHORTLIST]
    others = centred[:, shortlist][rivals]
    lead = level[shortlist] - (3 * others.max(axis=0) + others.mean(axis=0)) / 4
    best = top_columns(lead, GENES_PER_GROUP)
    return np.asarray(shortlist[best[lead[best] > 0]])


def _sampled(cells: Cells, members: list[np.ndarray]) -> tuple[Cells, np.ndarray]:
    """Some cells of each list of rows, and the number of the list that each came from."""
    codes = np.repeat(np.arange(len(members)), [len(rows) for rows in members])
    kept = sample_per_group(codes, np.clip(MEASURED_CELLS // len(members), *CELLS_PER_GROUP), np.random.default_rng(0))
    return Cells(cells.x[np.concatenate(members)[kept]], cells.kind), codes[kept]


def _measured(x: csr_array, cells: Cells, codes: np.ndarray, groups: list[Group], columns: np.ndarray) -> pd.DataFrame:
    """`x` holds the cells' values for the chosen genes, which are these columns of the query."""
    logs = scale_rows(csr_array(x), 1e4, row_sums(cells.x)).log1p()
    values = {"mean": logs, "detected": (logs > 0).astype(np.float32)}
    index = pd.MultiIndex.from_product([[group.name for group in groups], columns], names=["group", "column"])
    means = {name: group_means(each, codes, len(groups)).ravel().round(3) for name, each in values.items()}
    sizes = np.repeat(np.bincount(codes), len(columns))
    return pd.DataFrame(means, index, dtype=np.float32).assign(cells=sizes).reset_index()


def _levels(table: pd.DataFrame) -> pd.Series:
    """Each mean as a share of its gene's highest on that side. A stray count in a tiny group must not set that."""
    steady = table["mean"] * np.minimum(table["cells"] / min(CELLS_PER_GROUP[0], table["cells"].max()), 1)
    highest = steady.groupby([table["reference"] == "", table["column"]]).transform("max")
    return (table["mean"] / highest).fillna(0).clip(upper=1).round(3).astype(np.float32)


def _names(genes: GeneNames, columns: np.ndarray) -> pd.Series:
    """Symbols rather than ids, and no name twice."""
    spelling = min(genes.spellings, key=lambda spelling: (not spelling.distinct, spelling.are_ids))
    names = pd.Series(spelling.names[columns], columns)
    return names.mask(names.duplicated(keep=False) | (names == ""), names + [f" (gene {at + 1})" for at in columns])
