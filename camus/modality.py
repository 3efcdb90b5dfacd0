"""What a modality's `reader` builds a query with."""

from camus.config import Config
from camus.genes.matching import match_genes
from camus.genes.names import GeneNames, Spelling
from camus.read.dataset import Dataset
from camus.read.intervals import intervals_of, is_fragments, open_text
from camus.read.query import read_query
from camus.read.source import Source
from camus.read.tables import find_header, read_rows

__all__ = [
    "Config",
    "Dataset",
    "GeneNames",
    "Source",
    "Spelling",
    "find_header",
    "intervals_of",
    "is_fragments",
    "match_genes",
    "open_text",
    "read_query",
    "read_rows",
]
