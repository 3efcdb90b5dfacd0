"""Every setting of a run. Flags and keyword arguments override a YAML file, which overrides the defaults."""

import difflib
import re
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from camus.errors import InputError
from camus.plugin import Options
from camus.plugin.named import Methods

ENSEMBL = "ensembl"
MAX_YAML_BYTES = 5_000_000


def _beside_the_yaml(path: Path, info: ValidationInfo) -> Path:
    if str(path) == ENSEMBL:
        return path
    return Path((info.context or {}).get("folder", "")) / path.expanduser()


def _split(names: Any) -> Any:
    return tuple(filter(None, map(str.strip, names.split(",")))) if isinstance(names, str) else names


def _distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(values))


def _address_or_client(scheduler: Any) -> Any:
    if isinstance(scheduler, str) and scheduler.strip():
        return scheduler.strip()
    if "distributed" in sys.modules and isinstance(scheduler, sys.modules["distributed"].Client):
        return scheduler
    raise ValueError("give an address such as tcp://host:8786, or a distributed.Client")


def _address(scheduler: Any) -> str | None:
    return scheduler if isinstance(scheduler, str) else scheduler.scheduler and scheduler.scheduler.address


Scheduler = Annotated[Any, AfterValidator(_address_or_client), PlainSerializer(_address, when_used="json-unless-none")]
FilePath = Annotated[Path, AfterValidator(_beside_the_yaml)]
Paths = Annotated[
    tuple[FilePath, ...], BeforeValidator(lambda paths: (paths,) if isinstance(paths, str | Path) else paths)
]
Word = BeforeValidator(lambda word: word.strip().casefold().replace("ized", "ised") if isinstance(word, str) else word)
Names = Annotated[tuple[str, ...], BeforeValidator(_split), AfterValidator(_distinct)]


class Settings(Options):
    """Keys may be typed as their flags are, in any letter case. A key without a value keeps its default."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _tidied(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        keys = [re.sub("[- ]", "_", str(key).strip().casefold()) for key in values]
        if len(set(keys)) < len(keys):
            raise ValueError(f"{max(keys, key=keys.count)} is set twice")
        return {key: value for key, value in zip(keys, values.values(), strict=True) if value is not None}


class UniqueKeys(yaml.SafeLoader):
    """YAML forbids a repeated key, but PyYAML would keep its last value without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = Counter(key.value for key, _ in node.value if isinstance(key.value, str) and key.value != "<<")
        if repeated := [key for key, count in keys.items() if count > 1]:
            raise yaml.YAMLError(f"{repeated[0]} is set twice. Keep one.")
        return super().construct_mapping(node, deep)


class MatrixChoice(Settings):
    """Overrides for reading one file. By default the matrix, its kind and the gene names are found."""

    matrix: str | None = None
    kind: Annotated[Literal["counts", "normalised", "log", "log2", "log10", "scaled"] | None, Word] = None
    gene_key: str | None = None
    species: str | None = None
    labels: Paths = ()
    cells_in: Annotated[Literal["rows", "columns"] | None, Word] = None


class ReferenceChoice(MatrixChoice):
    path: FilePath | None = None
    label_key: str | None = None


class Config(Settings):
    """The settings of `annotate` and `rank`; docs/configuration.md explains each. None takes the modality's default."""

    modality: str | None = None
    label_key: str | None = None
    batch_key: str | None = None
    query_settings: MatrixChoice = MatrixChoice()
    references: dict[str, ReferenceChoice] = Field(default_factory=dict)
    reference_settings: MatrixChoice = MatrixChoice()
    orthologs: Paths = ()
    ensembl_url: str = "https://www.ensembl.org/biomart/martservice"

    genes: FilePath | None = None
    activity: FilePath | None = None
    bridge_rna: FilePath | None = None
    bridge_atac: FilePath | None = None
    bridge_fragments: FilePath | None = None

    paper: bool = False
    panel: str | None = None
    methods: Methods | None = None
    panels: dict[str, Methods] = Field(default_factory=dict)
    options: dict[str, dict[str, Any]] = Field(default_factory=dict)
    columns: Names = ()
    models: Paths = ()
    strategies: Names | None = None

    score: str | None = None
    preclusterer: str | None = None
    resolution: Annotated[float, Field(gt=0, allow_inf_nan=False)] | Literal["search"] | None = None
    markers: FilePath | None = None
    label_map: FilePath | None = None
    harmonise: bool | None = None
    select: str | None = None
    estimator: FilePath | None = None
    novelty_threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    reject: bool | None = None

    cells_per_part: Annotated[int, Field(ge=1000)] | None = None
    reference_cells_per_type: Annotated[int, Field(ge=0)] | None = None

    jobs: Annotated[int, Field(ge=1)] | None = None
    threads: Annotated[int, Field(ge=1, le=1024)] = 1
    scheduler: Scheduler = None
    timeout: Annotated[float, Field(gt=0, le=1e6)] = 21_600
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    cache: FilePath | None = None
    like: FilePath | None = None
    h5ad: bool = False

    @model_validator(mode="after")
    def _threads_fit(self) -> Self:
        if self.jobs and self.threads > self.jobs and not self.scheduler:
            raise ValueError(f"{self.threads} threads for each job need more cores than jobs allows, {self.jobs}")
        return self


Model = TypeVar("Model", bound=BaseModel)


def load_config(base: Config | str | Path | None = None, **settings: Any) -> Config:
    """Lay the settings that are not None over a config or a YAML file."""
    if isinstance(base, str | Path):
        base = read_yaml(Config, Path(base))
    given = {key: value for key, value in settings.items() if value is not None}
    if "client" in given:
        if "scheduler" in given:
            raise InputError("Give either client or scheduler, not both.")
        given["scheduler"] = given.pop("client")
    below = base.model_dump(exclude_unset=True) if base else {}
    if given.keys() & {"panel", "methods"}:
        below = {key: value for key, value in below.items() if key not in ("panel", "methods")}
    return validate(Config, _merged(below, given), "settings")


def read_yaml(model: type[Model], path: Path) -> Model:
    """Relative paths in the file are relative to its folder."""
    try:
        if path.stat().st_size > MAX_YAML_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_YAML_BYTES:,} bytes for a YAML file.")
        content = yaml.load(path.read_bytes(), UniqueKeys)
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read {path}: {' '.join(str(error).split())}") from error
    return validate(model, {} if content is None else content, str(path), folder=path.parent)


def validate(model: type[Model], values: Any, where: str, folder: Path = Path()) -> Model:
    try:
        return model.model_validate(values, context={"folder": folder})
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] != "extra_forbidden":
            raise InputError(f"{where}: {key or 'the content'}: {problem['msg']}.") from None
        known = difflib.get_close_matches(key, list(model.model_fields), n=30, cutoff=0)
        hint = f"Known keys: {', '.join(known) or 'none'}." if len(problem["loc"]) == 1 else "Check its spelling."
        raise InputError(f"{where}: unknown key {key!r}. {hint}") from None


def _merged(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    nested = {key for key, value in above.items() if isinstance(value, Mapping) and key in below}
    return {**below, **above} | {key: _merged(below[key], above[key]) for key in nested}
