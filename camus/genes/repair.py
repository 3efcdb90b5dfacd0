"""Undo what spreadsheets and pipelines do to the names of genes."""

import datetime
import os
import re

# Versions and PAR_Y marks are dropped from Ensembl ids only: AL627309.1 is a name.
ENSEMBL_ID = re.compile(r"(ENS[A-Z]*G\d{6,})(\.\d+)?([-_]PAR[-_]Y)?", re.IGNORECASE)
JOINED = re.compile(
    r"(?P<id>ENS[A-Z]*G\d{6,}(\.\d+)?)[-_|: ]+(?P<symbol>.+)|"
    r"(?P<first>.+?)[-_|: (]+(?P<last>ENS[A-Z]*G\d{6,}[.\d]*)\)?"
)
GENOME = re.compile(r"(GRC[a-z]\d+|hg\d\d|mm\d+)[-_]+")
# The families whose symbols read as dates, by month, and the highest number in each.
FAMILIES = {3: ("MARCH", 11), 9: ("SEPT", 15), 12: ("DEC", 2)}
MONTHS = {"mar": 3, "mär": 3, "mrz": 3, "sep": 9, "dec": 12, "dez": 12}
MONTH = rf"(?P<month>{'|'.join(MONTHS)})t?\.?"
DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"X?(?P<day>\d\d?)[-./ ]+{MONTH}([-/ ]\d{{2,4}})?",
        rf"{MONTH}[-/ ](?P<day>\d\d?)",
        r"20\d\d[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)([ T]00:00(:00)?)?",
        r"(?P<month>\d\d?)/(?P<day>\d\d?)/(20)?\d\d",
        r"(?P<day>\d\d?)[./](?P<month>\d\d?)[./](20)?\d\d",
    )
]
MAY_BE_A_DATE = re.compile(r"X?\d\d?[-./ ]|20\d\d[-/]|[a-zä]{3,4}[-/ ]\d\d?$|[34]\d{4}$", re.IGNORECASE)
# The committee renamed the same families, to keep them out of spreadsheets' way.
RENAMED = re.compile(r"(?:(SEPT)IN|(MARCH)F|(M)T(ARC))(\d+)")


def repaired(names: list[str]) -> list[str]:
    """Without Ensembl versions or a genome before every name, and with symbols for dates."""
    prefix = GENOME.match(os.path.commonprefix([name for name in names if name]))  # noqa: RUF071
    names = [name[prefix.end() :] for name in names] if prefix else names
    names = [found[1] if (found := ENSEMBL_ID.fullmatch(name)) else name for name in names]
    suspects = [place for place, name in enumerate(names) if MAY_BE_A_DATE.match(name)]
    if len(suspects) > max(60, len(names) / 20):  # a list of numbers, not a few accidents
        suspects = [place for place in suspects if not names[place].isdigit()]
    dates = {place: symbol for place in suspects if (symbol := _symbol_of(names[place]))}
    for place, symbol in dates.items():
        names[place] = symbol
    for symbol in ("MARCH1", "MARCH2"):
        # MARC1 and MARCH1 become the same date. Only an alphabetical list still tells them apart.
        places = [place for place, found in dates.items() if found == symbol]
        if len(places) == 2:
            before = names[max(places[0] - 3, 0)].upper()
            alphabetical = before.startswith("MA") and places[1] - places[0] < 15
            names[places[0]], names[places[1]] = (symbol.replace("H", ""), symbol) if alphabetical else ("", "")
    return names


def folded(name: str) -> str:
    """Seurat writes dashes for underscores and R writes dots for both, so all count as the same."""
    name = name.upper().replace("_", "-").replace(".", "-").replace(":", "-")
    if renamed := RENAMED.fullmatch(name):
        return "".join(filter(None, renamed.groups()))
    return name[1:] if name[:1] == "X" and name[1:2].isdigit() else name  # R puts an X before a digit


def split_joined(names: list[str]) -> list[list[str]]:
    """The ids and the symbols of names such as ENSG00000167286_CD3D; nothing if there are no such names."""
    found = [JOINED.fullmatch(name) if "ENS" in name else None for name in names]
    if not any(found):
        return []
    ids = [one["id"] or one["last"] if one else name for one, name in zip(found, names, strict=True)]
    return [ids, [one["symbol"] or one["first"] if one else name for one, name in zip(found, names, strict=True)]]


def _symbol_of(text: str) -> str | None:
    if text.isdigit():  # days since the start of a spreadsheet's calendar
        text = str(datetime.date(1899, 12, 30) + datetime.timedelta(int(text)))
    symbols = set()
    for found in filter(None, (pattern.fullmatch(text) for pattern in DATES)):
        month, day = MONTHS.get(found["month"].casefold()) or int(found["month"]), int(found["day"])
        family, highest = FAMILIES.get(month, ("", 0))
        if 1 <= day <= highest:
            symbols.add("SEP15" if (month, day) == (9, 15) else f"{family}{day}")
    return symbols.pop() if len(symbols) == 1 else None
