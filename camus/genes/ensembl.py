"""Orthologues, or one species' ids and symbols, from Ensembl's BioMart, downloaded once."""

import os
import urllib.parse
import urllib.request
from http.client import HTTPException
from pathlib import Path

from camus.errors import InputError

DATASETS = {
    "human": "hsapiens",
    "mouse": "mmusculus",
    "rat": "rnorvegicus",
    "macaque": "mmulatta",
    "chimpanzee": "ptroglodytes",
    "pig": "sscrofa",
    "cow": "btaurus",
    "dog": "clfamiliaris",
    "chicken": "ggallus",
    "lizard": "acarolinensis",
    "frog": "xtropicalis",
    "zebrafish": "drerio",
    "fly": "dmelanogaster",
    "worm": "celegans",
}
QUERY = (
    '<?xml version="1.0" encoding="UTF-8"?><!DOCTYPE Query>'
    '<Query virtualSchemaName="default" formatter="TSV" header="0" uniqueRows="1" completionStamp="1">'
    '<Dataset name="{first}_gene_ensembl" interface="default">'
    '<Attribute name="external_gene_name"/><Attribute name="ensembl_gene_id"/>{homologs}'
    "</Dataset></Query>"
)
HOMOLOGS = '<Attribute name="{0}_homolog_associated_gene_name"/><Attribute name="{0}_homolog_ensembl_gene"/>'
COMPLETE = b"[success]"
TIMEOUT_SECONDS = 300


def dataset_name(species: str) -> str:
    """Ensembl's name for a species given by its common name, its Latin name or that name itself."""
    *genus, last = species.casefold().replace("_", " ").split() or [""]
    name = DATASETS.get(last, last) if not genus else "".join(word[0] for word in genus) + last
    if not (name.isascii() and name.isalnum()):
        raise InputError(f"Unknown species {species!r}. Give a Latin name or one of: {', '.join(DATASETS)}.")
    return name


def download_orthologs(species: str, other_species: str, url: str) -> Path:
    """The path of the table for two species, in the user's cache. For one species twice: its symbols and ids."""
    first, second = sorted(map(dataset_name, (species, other_species)))
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "camus" / "ensembl"
    path = folder / urllib.parse.quote(url, safe="") / f"{first}_{second}.tsv"
    if path.exists():
        return path
    query = QUERY.format(first=first, homologs="" if first == second else HOMOLOGS.format(second))
    request = f"{url}?{urllib.parse.urlencode({'query': query})}"
    cure = "Check the species, try again later, or pass a table to --orthologs."
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            body = response.read().rstrip()
    except (OSError, ValueError, HTTPException) as error:
        raise InputError(f"Cannot download orthologues from {url}: {error}. {cure}") from error
    # BioMart reports errors, and cuts long answers short, under status 200.
    if not body.endswith(COMPLETE) or b"\t" not in body:
        answer = body[:200].decode(errors="replace")
        raise InputError(f"{url} gave no complete table for {first} and {second}: {answer!r}. {cure}")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_bytes(body.removesuffix(COMPLETE))
    return partial.replace(path)
