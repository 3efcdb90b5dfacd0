"""From settings to plugins. A wrong name or option is refused here, before any matrix is read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from camus.config import Config, validate
from camus.errors import InputError
from camus.estimate.estimator import Estimator
from camus.plugin import Annotator, Modality, Options, Preclusterer, Scorer, Strategy
from camus.plugin.named import as_setting, find_methods
from camus.plugin.registry import look_up, registry
from camus.plugin.specs import Component

DEFAULT_PANEL, PAPER_PANEL, EVERY_METHOD = "fast", "paper", "all"
NOVELTY_THRESHOLD = 0.4
CELLS_PER_TYPE = 2000


@dataclass(frozen=True)
class Plan:
    """`config` has every default filled in, so it repeats the run. `bystanders` are run and scored, but not chosen.

    `scorer` ranks the candidates; `assessor`, the modality's own scorer, gives the estimator its signals.
    """

    config: Config
    modality: Modality
    methods: list[Annotator]
    models: dict[Path, Annotator]
    preclusterer: Preclusterer
    strategies: list[Strategy]
    scorer: Scorer
    assessor: Scorer
    estimator: Estimator
    options: dict[str, Options]
    bystanders: frozenset[str] = frozenset()
    warnings: list[str] = field(default_factory=list)

    def options_of(self, component: Component) -> Options:
        return self.options[component.name] if component.name in self.options else component.options()


def make_plan(config: Config, *, annotate: bool) -> Plan:
    """Without `annotate`, no method runs and no strategy is the default: the user's columns are the candidates.

    A config that names no modality gets the first.
    """
    plugins, paper = registry(), config.paper
    modality = look_up(plugins.modalities, config.modality or next(iter(plugins.modalities)), "modality")
    warnings = [f"Plugin {name} failed to load: {reason}" for name, reason in plugins.failures.items()]
    methods = _methods(config, modality, warnings) if annotate else []
    preclusterer = config.preclusterer or (modality.paper_preclusterer if paper else modality.preclusterer)
    scorer = look_up(plugins.scorers, config.score or (modality.paper_scorer if paper else modality.scorer), "score")
    if paper and scorer.name != modality.paper_scorer:
        raise InputError(f"--paper ranks by the score {modality.paper_scorer!r}. Drop either --paper or --score.")
    names = config.strategies
    if names is None:
        names = () if not annotate else modality.paper_strategies if paper else modality.strategies
    strategies = [look_up(plugins.strategies, name, "strategy") for name in names]
    chosen = look_up(plugins.preclusterers, preclusterer, "preclusterer")
    for component in (chosen, scorer, *strategies):
        if reason := component.unavailable():
            raise InputError(f"{component.name} {reason}")
    options = _options(config, modality, methods)
    # Naming a method, in --methods or in a panel of one's own, lets it compete.
    named = config.methods is not None or config.panel in config.panels
    bystanders = frozenset(method.name for method in methods if method.only_if_named and not named)
    per_type = config.reference_cells_per_type
    resolved = {
        "modality": modality.name,
        "panel": config.panel if bystanders else None,
        "methods": None if bystanders else tuple(map(as_setting, methods)),
        "preclusterer": chosen.name,
        "score": scorer.name,
        "strategies": tuple(strategy.name for strategy in strategies),
        "resolution": config.resolution or modality.resolution,
        "harmonise": not paper if config.harmonise is None else config.harmonise,
        "cells_per_part": config.cells_per_part or (None if paper else modality.cells_per_part),
        "reference_cells_per_type": (0 if paper else CELLS_PER_TYPE) if per_type is None else per_type,
        "reject": modality.rejects_novel and not paper if config.reject is None else config.reject,
        "novelty_threshold": NOVELTY_THRESHOLD if config.novelty_threshold is None else config.novelty_threshold,
    }
    assessor, estimator = look_up(plugins.scorers, modality.scorer, "score"), Estimator.load(config.estimator)
    models = {path: _model_owner(path) for path in config.models}
    config = config.model_copy(update=resolved)
    return Plan(
        config,
        modality,
        methods,
        models,
        chosen,
        strategies,
        scorer,
        assessor,
        estimator,
        options,
        bystanders,
        warnings,
    )


def _options(config: Config, modality: Modality, methods: list[Annotator]) -> dict[str, Options]:
    """The user's values over the paper's, over the modality's."""
    components = registry().components | {method.name: method for method in methods}
    values: dict[str, dict[str, Any]] = {}
    for layer in (modality.options, modality.paper_options if config.paper else {}, config.options):
        for name, own in layer.items():
            values.setdefault(look_up(components, name, "method in options").name, {}).update(own)
    return {name: validate(components[name].options, own, f"options of {name}") for name, own in values.items()}


def _methods(config: Config, modality: Modality, warnings: list[str]) -> list[Annotator]:
    annotators = registry().annotators
    fitting = {name: method for name, method in annotators.items() if modality.runs(method)}
    if config.methods is not None and config.panel is not None:
        raise InputError("Give either --panel or --methods, not both.")
    names = config.methods
    if names is None:
        panel = config.panel or (PAPER_PANEL if config.paper else DEFAULT_PANEL)
        names = look_up({**modality.panels, EVERY_METHOD: None, **config.panels}, panel, "panel")
        if names is None:
            names = tuple(name for name, method in fitting.items() if not method.unavailable())
        if config.paper:
            names = tuple(_original(name, modality, warnings) for name in names)
    return find_methods(names, modality)


def _original(name: str, modality: Modality, warnings: list[str]) -> str:
    original = registry().annotators.get(modality.originals.get(name, ""))
    if original is None:
        return name
    if reason := original.unavailable():
        warnings.append(f"{name} stands in for {original.name}, which {reason}")
        return name
    return original.name


def _model_owner(path: Path) -> Annotator:
    owners = {suffix: method for method in registry().annotators.values() for suffix in method.model_suffixes}
    return look_up(owners, path.suffix, f"ending of the model file {path.name}:")
