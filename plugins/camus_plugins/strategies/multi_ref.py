"""The paper's multi-ref: all references stacked on their common genes, without batch correction."""

from camus.contest import Candidate, Contest
from camus.plugin import Options


def combine(contest: Contest, options: Options) -> list[Candidate]:
    names = [reference.name for reference in contest.references]
    return contest.annotate_stacked(names, "multi-ref") if len(names) > 1 else []
