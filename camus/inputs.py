"""Read and check everything that a run needs, before any method starts."""

import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from camus.config import ENSEMBL, Config, ReferenceChoice
from camus.errors import InputError
from camus.genes.ensembl import dataset_name, download_orthologs
from camus.genes.features import Features, shared_features
from camus.genes.matching import BY_FOLDED_NAME, GeneMatch, check_overlap, match_genes
from camus.genes.orthologs import PairTable, read_pair_table, with_symbols
from camus.labels.markers import read_markers
from camus.labels.user_map import Rule, read_label_map
from camus.plan import Plan
from camus.plugin.registry import registry
from camus.read.dataset import Dataset, digest, read_reference
from camus.read.query import OpenQuery, Queries, name_samples, read_query
from camus.read.source import Source, existing, name_sources, open_sample

References: TypeAlias = Source | Sequence[Source] | Mapping[str, Source] | None

MARKERS_PER_TYPE = 30


@dataclass(frozen=True, eq=False)
class MatchedReference:
    """`match` links its genes to the query's, and `bridge` to those of the query's bridge."""

    data: Dataset
    match: GeneMatch
    features: Features
    bridge: GeneMatch | None = None

    def record(self) -> dict[str, Any]:
        """Which matrix and genes were used, and the share of each type's markers that survived matching."""
        shared = self.features.references[0] >= 0
        kept = shared[self.data.profiles.top_markers(MARKERS_PER_TYPE)].mean(axis=1)
        labels, names = self.data.labels, self.data.genes.spellings[0].names.tolist()
        return self.data.record | {
            "fingerprint": digest(self.data.fingerprint, labels.codes, labels.types, names),
            "genes_matched_by": self.match.rule,
            "gene_names_from": {"reference": self.match.reference.source, "query": self.match.query.source},
            "shared_genes": len(self.features),
            "genes_merged": int(shared.sum() + np.sum(self.features.query >= 0)) - 2 * len(self.features),
            "markers_kept": dict(zip(self.data.labels.types, kept.round(3).tolist(), strict=True)),
        }


@dataclass(eq=False)
class Inputs:
    """`unusable` gives the reason for each reference that is not in `references`."""

    query: Dataset
    tables: list[PairTable]
    rules: list[Rule]
    markers: dict[str, np.ndarray]
    references: dict[str, MatchedReference] = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def name_references(references: References, config: Config) -> dict[str, Source]:
    named = {} if references is None else name_sources(references, "reference", registry().strategies)
    for name, choice in config.references.items():
        if name not in named:
            if choice.path is None:
                raise InputError(f"The config has settings for {name!r}, but no such reference. Give it a path.")
            named[name] = choice.path
    return named


def input_files(query: Queries, references: Mapping[str, Source], config: Config) -> list[Path]:
    """Every file that the run reads. A missing one is refused."""
    tables = [path for path in config.orthologs if str(path) != ENSEMBL]
    sources = [
        *name_samples(query).values(),
        *references.values(),
        *tables,
        *config.models,
        config.markers,
        config.label_map,
    ]
    sources += [config.genes, config.activity, config.bridge_rna, config.bridge_atac, config.bridge_fragments]
    choices = config.query_settings, config.reference_settings, *config.references.values()
    sources += [table for choice in choices for table in choice.labels]
    return [existing(source) for source in sources if isinstance(source, str | PathLike)]


def genes_of(references: Mapping[str, Source], config: Config) -> Iterator[str]:
    """The genes of the references that can be read without knowing the query's."""
    for name, source in references.items():
        with suppress(InputError), open_sample(source, name, _choice(name, config)) as sample:
            yield from sample.assay("genes").var.index


def read_inputs(source: Queries | OpenQuery, references: Mapping[str, Source], plan: Plan) -> Inputs:
    config = plan.config
    choices = {name: _choice(name, config) for name in references}
    if name := next((name for name, choice in choices.items() if choice.label_key is None), None):
        with open_sample(references[name], name, choices[name]) as sample:
            columns = ", ".join(map(str, sample.assay(plan.modality.reference_assay).obs.columns[:30])) or "none"
        raise InputError(f"Name the column of {name} that holds the cell types, with --label-key. It has: {columns}.")
    tables = [read_pair_table(path) for path in _table_paths(config, choices)]
    rules = read_label_map(config.label_map) if config.label_map else []
    query = read_cells(source, plan, needs_values=bool(references or config.models))
    query = replace(query, genes=with_symbols(query.genes, tables))
    markers = read_markers(config.markers, query.genes, tables) if config.markers else {}
    inputs = Inputs(query, tables, rules, markers, warnings=list(query.warnings))
    for name, reference in references.items():
        try:
            inputs.references[name] = _matched(reference, name, choices[name], inputs, plan)
        except InputError as error:
            inputs.unusable[name] = str(error)
            inputs.warnings.append(f"Reference left out. {error}")
    if references and not inputs.references:
        first, *others = inputs.unusable.values()
        raise InputError(first + (f" The other {len(others)} reference(s) are unusable too." if others else ""))
    if plan.modality.has_coordinates and query.cells.coordinates is None:
        inputs.warnings.append("The query has no obsm['spatial'], so neighbours in space are not used.")
    return inputs


def read_cells(source: Queries | OpenQuery, plan: Plan, *, needs_values: bool) -> Dataset:
    """The query, or one part of it."""
    modality = plan.modality
    if modality.reader:
        query: Dataset = pkgutil.resolve_name(modality.reader)(source, plan.config)
        return query
    placed, assay = modality.has_coordinates, modality.assay
    return read_query(source, plan.config, allow_scaled=not needs_values, has_coordinates=placed, assay=assay)


def _matched(source: Source, name: str, choice: ReferenceChoice, inputs: Inputs, plan: Plan) -> MatchedReference:
    genes, config = inputs.query.genes, plan.config
    key, assay, per_type = str(choice.label_key), plan.modality.reference_assay, config.reference_cells_per_type or 0
    data = read_reference(source, name, choice, key, lambda: genes.spellings[0].names, assay, per_type)
    data = replace(data, genes=with_symbols(data.genes, inputs.tables))
    match = match_genes(data.genes, genes, inputs.tables)
    if (
        match.n_shared < len(genes) / 10
        and data.genes.has_only_ids != genes.has_only_ids
        and Path(ENSEMBL) in config.orthologs
    ):
        species = str(config.query_settings.species)
        inputs.tables.append(read_pair_table(download_orthologs(species, species, config.ensembl_url)))
        match = match_genes(data.genes, genes, inputs.tables)
    features = shared_features([match])
    bridge = match_genes(data.genes, inputs.query.bridge.genes, inputs.tables) if inputs.query.bridge else None
    try:
        if inputs.query.cells.n_genes:
            check_overlap(match, len(features), plan.modality)
        if bridge:
            check_overlap(bridge, bridge.n_shared, plan.modality, "bridge")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if len(features) and match.rule == BY_FOLDED_NAME:
        inputs.warnings.append(
            f"{name}: genes were matched by case-insensitive symbols ({len(features)} shared), which is not "
            "orthology. A table passed to --orthologs that fits both species keeps more markers."
        )
    if data.record["cells_left_out"]:
        inputs.warnings.append(
            f"{name}: {data.record['cells_left_out']} cells without a label or counts were left out."
        )
    return MatchedReference(data, match, features, bridge)


def _choice(name: str, config: Config) -> ReferenceChoice:
    own = config.references.get(name, ReferenceChoice()).model_dump(exclude_defaults=True)
    return ReferenceChoice(**{"label_key": config.label_key, **config.reference_settings.model_dump(), **own})


def _table_paths(config: Config, choices: Mapping[str, ReferenceChoice]) -> list[Path]:
    paths = [path for path in config.orthologs if str(path) != ENSEMBL]
    if len(paths) == len(config.orthologs):
        return paths
    ours, theirs = config.query_settings.species, [choice.species for choice in choices.values()]
    if ours is None or None in theirs:
        raise InputError("--orthologs ensembl needs every species: give --species and --ref-species, or a config.")
    others = sorted({dataset_name(str(species)) for species in theirs} - {dataset_name(ours)})
    return paths + [download_orthologs(ours, other, config.ensembl_url) for other in others]
