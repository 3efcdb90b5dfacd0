"""A paragraph for the user's paper, and the works that it cites."""

from collections.abc import Iterable
from typing import Any

from camus.contest import OK, SINGLE
from camus.labels.spelling import UNKNOWN
from camus.plugin.registry import registry
from camus.report.summary import Summary

CAMUS_PAPER = (
    "Shen, Zhang and Zhang. Highly accurate reference and method selection for universal cross-dataset cell type "
    "annotation with CAMUS. bioRxiv, doi:10.1101/2025.01.13.632744"
)
CHROMATIN_PAPER = (
    "A comprehensive benchmarking study on computational tools for cross-omics label transfer from single-cell RNA to "
    "ATAC data. G3, jkag026"
)


def methods_text(summary: Summary) -> tuple[str, list[str]]:
    """It tells only of what gave a result. Citations are numbered in order of appearance."""
    works: dict[str, int] = {}
    run, config = summary.run, summary.run["config"]

    def cite(work: str) -> str:
        return f"[{works.setdefault(work, len(works) + 1)}]"

    def method(name: str) -> str:
        annotator = registry().annotators.get(name)
        if annotator is None or not annotator.citation:
            return name
        return (
            f"{name} ({'a reimplementation of ' if annotator.origin == 'rewritten' else ''}{cite(annotator.citation)})"
        )

    finished = summary.ranking[summary.ranking["score"].notna()]
    singles = finished[finished["strategy"] == SINGLE]
    columns = singles["method"] == "column"
    cohort = "" if summary.samples is None else f" from {len(summary.samples)} samples"
    sentences = [
        f"We annotated {len(summary.labels):,} cells{cohort} with camus-sc {run['versions']['camus']}, which "
        f"{'follows' if config.get('paper') else 'extends'} the CAMUS procedure {cite(CAMUS_PAPER)} "
        f"(modality {config['modality']}, seed {config['seed']})."
    ]
    if summary.references:
        references = (
            f"{name} ({_cells_used(record)} cells, {record['types']} types, {record['shared_genes']:,} shared genes)"
            for name, record in summary.references.items()
        )
        sentences.append(f"The reference{' was' if len(summary.references) == 1 else 's were'} {listed(references)}.")
    if names := sorted(set(singles["method"][~columns])):
        sentences.append(f"Labels were transferred with {listed(map(method, names))}.")
        if "peaks" in run["query"]:
            sentences.append(f"Methods for transfer from RNA to chromatin are compared in {cite(CHROMATIN_PAPER)}.")
    if columns.any():
        sentences.append(f"Existing annotations ({listed(singles['candidate'][columns])}) entered as candidates.")
    if strategies := list(dict.fromkeys(finished["strategy"][finished["strategy"] != SINGLE])):
        sentences.append(f"Further candidates were formed by combination ({listed(strategies)}).")
    clustering, best = run["preclustering"], summary.ranking.iloc[0]
    sentences.append(
        f"The query was divided into {clustering['clusters']} preclusters ({config['preclusterer']}, resolution "
        f"{clustering['resolution']:.3g}). Candidate annotations (n = {(finished['status'] == OK).sum()}) were ranked "
        f"without true labels by the {config['score']} score, and {best['candidate']} was "
        f"{'chosen by hand' if config.get('select') and not config.get('like') else 'selected'} "
        f"(adjusted mutual information with the preclusters {best['camus_score']:.2f})."
    )
    if verdict := summary.result.verdict:
        caveat = "" if verdict["estimate_validated"] else "; the estimate is not validated for this modality"
        sentences.append(
            f"Its estimated accuracy was {best['estimated_accuracy']:.0%} (90% interval {best['estimate_low']:.0%} to "
            f"{best['estimate_high']:.0%}{caveat})."
        )
    if unknown := int((summary.labels["label"] == UNKNOWN).sum()):
        sentences.append(f"{unknown:,} of the cells ({unknown / len(summary.labels):.1%}) were left unlabelled.")
    return " ".join(sentences), list(works)


def _cells_used(record: dict[str, Any]) -> str:
    usable = record["cells"] - record["cells_left_out"]
    used = record.get("cells_used", usable)
    return f"{used:,}" if used == usable else f"a sample of {used:,} of {usable:,}"


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
