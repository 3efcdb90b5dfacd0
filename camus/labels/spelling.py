"""What the spelling of a label says."""

import functools
import re
import string
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd

UNKNOWN = "unknown"
BLANKS = {"", "nan", "na", "n/a", "#n/a", "<na>", "none", "null", UNKNOWN, "unassigned", "unlabelled", "unlabeled"}
FILLERS = {"cell", "cells", "of", "the"}
CODE_WORDS = {
    "c",
    "cl",
    "k",
    "x",
    "cluster",
    "clust",
    "type",
    "celltype",
    "ct",
    "group",
    "class",
    "label",
    "code",
    "id",
}
GREEK = {"α": " alpha ", "β": " beta ", "γ": " gamma ", "δ": " delta ", "ε": " epsilon "}  # noqa: RUF001


def encode(values: pd.Series | np.ndarray | list[object]) -> tuple[np.ndarray, list[str]]:
    """Codes in order of first appearance, so that renaming types changes no code; -1 for blanks."""
    codes, found = pd.factorize(pd.Series(values))
    names = [_as_text(value) for value in found]
    types = list(dict.fromkeys(name for name in names if name.casefold() not in BLANKS))
    position = {name: code for code, name in enumerate(types)}
    return np.array([*(position.get(name, -1) for name in names), -1], dtype=np.int32)[codes], types


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    elif isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    return unicodedata.normalize("NFC", str(value)).strip()


@functools.lru_cache(10_000)
def words(label: str) -> tuple[str, ...]:
    """A label's words: lower case, singular, without "cell". Signs are words, since CD4+ is not CD4-."""
    text = unicodedata.normalize("NFKC", label).casefold().translate(str.maketrans(GREEK))
    found = re.findall(r"[^\W_]+|\+|(?<=\w)-(?=[\s,/)]|$)", text)
    found = [re.sub(r"(?<=\w)cells?$", "", word) for word in found if word not in FILLERS] or found or [text]
    return tuple(re.sub(r"(?<=[^\W\d]{3})(?<![sui])s$", "", word) for word in found)


def spelling_keys(label: str) -> set[str]:
    """Labels that share a key are spellings of one name: its words run together, or in any order."""
    found = words(label)
    in_order = re.sub(r"(?<!\d) | (?!\d)", "", " ".join(found))
    # Order matters where signs or bare numbers belong to their neighbours.
    ordered = any(word in "+-" or word.isdigit() for word in found)
    return {in_order} if ordered else {in_order, " ".join(sorted(found))}


def plain(label: str) -> str:
    """A label without what typing changes: letter case, spacing and a final plural."""
    return re.sub(r"cells$", "cell", " ".join(label.casefold().split()))


def are_codes(labels: list[str]) -> list[bool]:
    """Which labels only number their types ("7", "c7", "cluster 7", "B"), and so mean nothing outside their source."""
    stems = [" ".join(re.findall(r"[^\W\d_]+", label.casefold())) for label in labels]
    numbered = [any(map(str.isdigit, label)) for label in labels]
    if all(numbered) and len(set(stems)) == 1 and "cell" not in stems[0]:
        return numbered
    endings = {stem.rpartition(" ")[2] for stem in stems}
    if len({stem[:-1] for stem in stems}) == 1 and endings <= set(string.ascii_lowercase[: len(labels) + 1]):
        return [True] * len(labels)
    return [has and set(stem.split()) <= CODE_WORDS for has, stem in zip(numbered, stems, strict=True)]


def telling_words(labels: list[str]) -> list[tuple[str, ...]]:
    """Each label's words, without those that most labels of its source have, such as "pancreatic"."""
    uses = Counter(word for label in labels for word in set(words(label)))
    common = {word for word, count in uses.items() if count > max(len(labels) * 0.6, 3)}
    return [tuple(word for word in words(label) if word not in common) or words(label) for label in labels]


def includes(general: tuple[str, ...], specific: tuple[str, ...]) -> bool:
    """Whether `specific` has every word of `general`, perhaps abbreviated: "CD14+ Mono" has that of "monocytes"."""

    def alike(a: str, b: str) -> bool:
        return a == b or (
            min(len(a), len(b)) >= 4 and a.isalpha() and b.isalpha() and (a.startswith(b) or b.startswith(a))
        )

    negated = "non" in specific and "non" not in general and len(general) == len(specific) - 1
    return not negated and all(any(alike(word, other) for other in specific) for word in general)
