"""The tables that say what a result means. Each takes one pass over the cells, or looks at a sample of them."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from camus.contest import OK, SINGLE
from camus.estimate.status import NOVEL
from camus.labels.spelling import UNKNOWN
from camus.report.groups import NOVEL_GROUP, novel_preclusters
from camus.report.markers import BY_QUERY

if TYPE_CHECKING:
    from camus.result import Result

MIN_VOTERS, MAX_VOTERS, POLLED_CELLS_PER_TYPE = 4, 20, 500
# A type is disputed if another one gets this share of the votes on its cells.
DISPUTED_FROM = 0.1
# A marker is seen in a group that has this share of the highest group's level, in this share of its cells.
SEEN_LEVEL, SEEN_IN, SEEN_IN_CHROMATIN = 0.4, 0.15, 0.02


class Summary:
    def __init__(self, result: "Result") -> None:
        self.result, self.ranking, self.run = result, result.ranking, result.run
        text = [column for column in ("label", "best_guess", "status", "sample") if column in result.labels]
        labels = result.labels.drop(columns="cell").reset_index(drop=True)
        self.labels = labels.astype(dict.fromkeys(text, "category"))
        self.usable = self.ranking[self.ranking["selected"] | (self.ranking["status"] == OK)]
        self.review: list[str] = (result.verdict or {}).get("review", [])
        self.references = {name: record for name, record in self.run["references"].items() if "unusable" not in record}
        self.is_activity = "activity" in self.run["query"]
        # A map that the user corrected in place need not have every column.
        self.label_map = result.label_map.reindex(
            columns=["source", "label", "type", "parent", "matched_by"], fill_value=""
        )

    @cached_property
    def sizes(self) -> pd.Series:
        """The number of cells of each best guess, the largest first."""
        counts = self.labels["best_guess"].value_counts()
        return pd.Series(counts.to_numpy(), counts.index.astype(object))[lambda sizes: sizes > 0]

    @cached_property
    def types(self) -> pd.DataFrame:
        """A row for each best guess: those to review first, then by size."""
        types = self._by("best_guess").reindex(self.sizes.index)
        own = np.eye(len(self.votes), len(self.votes.columns), dtype=bool)
        rivals = self.votes.mask(own).fillna(0)
        types["agreement"] = self.votes.to_numpy()[own]
        types["rival"] = rivals.idxmax(axis=1).where(rivals.max(axis=1) >= DISPUTED_FROM, "")
        types["rival_share"] = rivals.max(axis=1)
        types["review"] = types.index.isin(self.review)
        for column, wanted in (("markers_seen", True), ("markers_missing", False)):
            checked = self.markers[(self.markers["seen"] == wanted) & (self.markers["chosen_by"] != BY_QUERY)]
            types[column] = _genes(checked, types.index)
        types["own_markers"] = _genes(self.markers[self.markers["chosen_by"] == BY_QUERY], types.index)
        first = [name for name in self.review if name in types.index]
        return types.loc[[*first, *types.index[~types["review"]]]]

    @cached_property
    def samples(self) -> pd.DataFrame | None:
        return self._by("sample") if "sample" in self.labels else None

    @cached_property
    def novel_groups(self) -> pd.DataFrame:
        """The novel cells of each precluster that has many: their number, closest type and own markers."""
        sizes = novel_preclusters(self.labels)
        novel = self.labels.loc[self.labels["status"] == NOVEL, ["precluster", "best_guess"]]
        closest = [novel["best_guess"][novel["precluster"] == one].value_counts().index[0] for one in sizes.index]
        genes = _genes(self.markers, pd.Index([NOVEL_GROUP.format(one) for one in sizes.index]))
        return pd.DataFrame({"precluster": sizes.index, "cells": sizes.to_numpy(), "closest": closest, "genes": genes})

    @cached_property
    def markers(self) -> pd.DataFrame:
        """Each group's own markers in the query, in order, and whether they are `seen` there."""
        table = self.result.extracts.markers
        if table is None:
            return pd.DataFrame(columns=["group", "gene", "place", "chosen_by", "seen"])
        query = table[table["reference"] == ""]
        enough = SEEN_IN_CHROMATIN if self.is_activity else SEEN_IN
        query = query.assign(seen=(query["level"] >= SEEN_LEVEL) & (query["detected"] >= enough))
        return query[query["place"] > 0].astype({"group": object, "gene": object}).sort_values("place", kind="stable")

    @cached_property
    def voters(self) -> pd.DataFrame:
        """The better half of the candidates that are not made of others. Poor ones dispute everything."""
        singles = self.usable[self.usable["strategy"] == SINGLE]
        return singles.head(min(max(len(singles) // 2, MIN_VOTERS), MAX_VOTERS))

    @cached_property
    def votes(self) -> pd.DataFrame:
        """Best guesses by types: the share of the voters' labels. The first columns are the rows' types, in order.

        A subtype and its parent agree. A reference has no say on a type that it lacks, and an abstention is no vote.
        """
        types, guess = self.sizes.index, self.labels["best_guess"]
        codes = types.get_indexer(guess.cat.categories)[guess.cat.codes]
        chance = POLLED_CELLS_PER_TYPE / self.sizes.to_numpy()
        rows = np.flatnonzero(np.random.default_rng(0).random(len(codes)) < chance[codes])
        polled = {name: self.result.candidates[name].take(rows) for name in self.voters["candidate"]}
        given = (name for labels in polled.values() for name in labels.unique())
        names = pd.Index(list(dict.fromkeys([*types, *given, *self.label_map["type"]])), dtype=object)
        related = self._related(names)[: len(types)]
        counts = np.zeros(related.shape)
        for name, reference in zip(self.voters["candidate"], self.voters["reference"], strict=True):
            known = names.isin(self.label_map["type"][self.label_map["source"] == reference])
            has_a_say = np.asarray(related[:, known].any(axis=1) | (not (reference and known.any())))
            ours, theirs = codes[rows], names.get_indexer(polled[name])
            np.add.at(
                counts,
                (ours, np.where(related[ours, theirs], ours, theirs)),
                has_a_say[ours] & (names != UNKNOWN)[theirs],
            )
        votes = pd.DataFrame(counts, types, names)
        return votes.div(votes.sum(axis=1), axis=0)

    @cached_property
    def matches(self) -> dict[tuple[str, str], dict[tuple[str, bool], list[str]]]:
        """By type and parent, then by label and whether its match is a guess: the sources. Guesses come first."""
        found: dict[tuple[str, str], dict[tuple[str, bool], list[str]]] = {}
        for source, label, name, parent, matched_by in self.label_map.itertuples(index=False):
            found.setdefault((name, parent), {}).setdefault((label, matched_by == "expression"), []).append(source)
        return dict(sorted(found.items(), key=lambda item: not any(guessed for _, guessed in item[1])))

    def shares(self, rows: str, columns: str) -> pd.DataFrame:
        """How the cells of each value of one column of the labels divide among the values of another."""
        counts = self.labels.groupby([rows, columns], observed=True).size().unstack(fill_value=0)
        counts.index, counts.columns = counts.index.astype(object), counts.columns.astype(object)
        return counts.div(counts.sum(axis=1), axis=0)

    def _by(self, column: str) -> pd.DataFrame:
        labels = self.labels
        marks = {"novel": labels["status"] == NOVEL, "unknown": labels["label"] == UNKNOWN}
        grouped = pd.DataFrame({"confidence": labels["confidence"], **marks}).groupby(labels[column], observed=True)
        table = pd.DataFrame({"cells": grouped.size(), "share": grouped.size() / len(labels)}).join(grouped.mean())
        return table.set_axis(table.index.astype(object))

    def _related(self, names: pd.Index) -> np.ndarray:
        """Names by names: whether one is the other, or one of its subtypes."""
        parents = dict(zip(self.label_map["type"], self.label_map["parent"], strict=True))
        related = np.eye(len(names), dtype=bool)
        for row, name in enumerate(names):
            while (name := parents.get(name)) and name in names and not related[row, names.get_loc(name)]:
                related[row, names.get_loc(name)] = True
        return np.asarray(related | related.T)


def _genes(markers: pd.DataFrame, groups: pd.Index) -> list[str]:
    return list(markers.groupby("group")["gene"].agg(", ".join).reindex(groups, fill_value=""))
