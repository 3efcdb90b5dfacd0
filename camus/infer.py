"""Tell the modality from the data and the settings, or check the one that was given."""

from collections.abc import Sequence

from camus.config import Config
from camus.errors import InputError
from camus.plugin import Modality
from camus.plugin.registry import look_up, registry
from camus.read.features import Assay
from camus.read.source import Sample
from camus.read.space import is_spatial

PEAK_SETTINGS = ("genes", "activity", "bridge_rna", "bridge_atac", "bridge_fragments")


def modality_of(samples: Sequence[Sample] | None, config: Config) -> Modality:
    """Without `samples`, the query is a file of fragments."""
    held: list[Sequence[Assay]] = [["peaks"]] if samples is None else [one.kinds or ["genes"] for one in samples]
    name = samples[held.index(min(held, key=len))].name if samples else "The query"
    common = [assay for assay in held[0] if all(assay in kinds for kinds in held)]
    if not common:
        first, *others = sorted({kinds[0] for kinds in held})
        raise InputError(f"Some samples of the query hold {first} and others {others[0]}. Run the two kinds apart.")
    flags = [f"--{setting.replace('_', '-')}" for setting in PEAK_SETTINGS if getattr(config, setting)]
    if config.modality is not None:
        modality = look_up(registry().modalities, config.modality, "modality")
        for sample in samples or ():
            sample.check_marked(modality.assay)
        if modality.assay not in ("peaks", *common):
            found = f"{name} holds {common[0]}, not {modality.assay}"
            raise InputError(f"{found}, so it is not {modality.name} data. Drop --modality.")
        if modality.assay != "peaks" and flags:
            raise InputError(f"{flags[0]} is for chromatin, not {modality.name} data. Drop it, or drop --modality.")
        return modality
    if flags and "peaks" not in common and not config.activity:
        raise InputError(f"{flags[0]} is for chromatin, but {name} holds {common[0]}, not peaks. Drop it.")
    assay = "peaks" if flags else common[0]
    placed = all(is_spatial(sample.assay(assay, config.query_settings.matrix)) for sample in samples or ())
    fitting = [one for one in registry().modalities.values() if one.assay == assay and one.has_coordinates <= placed]
    # Positions need not be used, so the methods that the user names can still speak for the plainer modality.
    return max(fitting, key=lambda modality: (_runs_named_methods(modality, config), modality.has_coordinates))


def _runs_named_methods(modality: Modality, config: Config) -> bool:
    unfit = {name.casefold() for name, method in registry().annotators.items() if not modality.runs(method)}
    return all(name.casefold() not in unfit for name in config.methods or config.panels.get(config.panel or "", ()))
