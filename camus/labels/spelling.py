"""What the spelling of a label says."""

import re
import unicodedata

import numpy as np
import pandas as pd

UNKNOWN = "unknown"
BLANKS = {"", "nan", "na", "n/a", "<na>", "none", "null", UNKNOWN, "unassigned", "unlabelled", "unlabeled"}
FILLERS = {"cell", "cells", "of", "the"}
CODE_WORDS = {"c", "cl", "k", "x", "cluster", "clust", "type", "celltype", "ct", "group", "class", "label", "code", "id"}
GREEK = {"α": " alpha ", "β": " beta ", "γ": " gamma ", "δ": " delta ", "ε": " epsilon "}  # noqa: RUF001


def encode(values: pd.Series | np.ndarray | list[object]) -> tuple[np.ndarray, list[str]]:
    """Codes in order of first appearance, so that renaming types changes no code; -1 for blanks."""
    codes, found = pd.factorize(pd.Series(values))
    names = [str(int(value) if isinstance(value, float) and value.is_integer() else value).strip() for value in found]
    types = list(dict.fromkeys(name for name in names if name.casefold() not in BLANKS))
    position = {name: code for code, name in enumerate(types)}
    return np.array([*(position.get(name, -1) for name in names), -1], dtype=np.int32)[codes], types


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


def is_code(label: str) -> bool:
    """Whether a label is a mere number, such as "7", "c7" or "cluster 7", which means nothing outside its own file."""
    letters = re.findall(r"[^\W\d_]+", label.casefold())
    return any(map(str.isdigit, label)) and all(word in CODE_WORDS for word in letters)
