"""A suite: a YAML file of tasks that have truth."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from camus.config import Config, FilePath, Names, Paths, ReferenceChoice
from camus.evaluate.changes import Changes, changed_file
from camus.evaluate.preparation import prepared_file
from camus.inputs import name_references
from camus.plugin import Options

MAX_SCALED_CELLS = 10_000_000

Similarity = Annotated[Literal["paga", "identity"] | FilePath, Field(union_mode="left_to_right")]


class SuiteTask(Options):
    """`truth_key`, `similarity` and `prepare` default to the suite's. Tasks of one `group` are summarised together.

    `source` names the independent data set or tissue, which tasks derived by `changes` share with their original.
    """

    query: FilePath
    references: Paths = ()
    name: str | None = None
    group: str = "all"
    truth_key: str | None = None
    source: str | None = None
    changes: Changes | None = None
    similarity: Similarity | None = None
    prepare: bool | None = None
    config: Config = Config()

    @property
    def title(self) -> str:
        return self.name or self.query.stem

    @property
    def origin(self) -> str:
        return self.source or str(self.query.resolve())

    def realised(self, config: Config, truth_key: str, folder: Path) -> tuple[Self, Config]:
        """The task and its config on changed and prepared copies of their files, which are written under `folder`."""
        task, config = self._changed(config, truth_key, folder)
        return task._prepared(config, truth_key, folder / "prepared") if self.prepare else (task, config)

    def _prepared(self, config: Config, truth_key: str, folder: Path) -> tuple[Self, Config]:
        query, references = prepared_file(self.query, truth_key, folder / "query", config.seed), {}
        for number, (name, path) in enumerate(name_references(self.references, config).items()):
            choice = config.references.get(name, ReferenceChoice())
            label_key = choice.label_key or config.label_key
            assert isinstance(path, Path)
            copy = prepared_file(path, label_key, folder / str(number), config.seed) if label_key else path
            references[name] = choice.model_copy(update={"path": copy})
        activity = query if config.activity == self.query else config.activity
        config = config.model_copy(update={"references": references, "activity": activity})
        return self.model_copy(update={"name": self.title, "query": query, "references": ()}), config

    def _changed(self, config: Config, truth_key: str, folder: Path) -> tuple[Self, Config]:
        if (changes := self.changes) is None:
            return self, config
        query = changed_file(self.query, changes.query, truth_key, folder / "query", changes.seed)
        references = tuple(
            changed_file(path, changes.references, config.label_key, folder / str(number), changes.seed)
            for number, path in enumerate(self.references)
        )
        if config.bridge_atac:
            peaks = changed_file(config.bridge_atac, changes.bridge, None, folder / "bridge", changes.seed)
            config = config.model_copy(update={"bridge_atac": peaks})
        return self.model_copy(update={"name": self.title, "query": query, "references": references}), config


class Pool(Options):
    """Files that take turns: each is a query, with all the others as its references."""

    files: Annotated[Paths, Field(min_length=2)]
    group: str = "all"
    source: str | None = None


class Experiments(Options):
    """Each switch runs `methods` (by default all) again. `pairs` names a method's base to compare with."""

    common_types: bool = False
    balanced_types: bool = False
    binarise: bool = False
    supervised: bool = False
    pairs: dict[str, str] = Field(default_factory=dict)
    methods: Names | None = None


class Scaling(Options):
    """`sizes` are cells on each side. By default every method is measured on every task."""

    sizes: tuple[Annotated[int, Field(ge=100, le=MAX_SCALED_CELLS)], ...] = (
        1000,
        3000,
        5000,
        10_000,
        15_000,
        20_000,
        50_000,
    )
    methods: Names | None = None
    tasks: Names | None = None


class Suite(Options):
    """docs/atac-benchmark.md explains the settings after `pools`."""

    truth_key: str
    config: Config = Config()
    tasks: tuple[SuiteTask, ...] = ()
    pools: tuple[Pool, ...] = ()
    prepare: bool = False
    similarity: Similarity | None = None
    unranked: Names = ()
    diagnose: bool | None = None
    silhouette: Literal["components", "umap"] = "components"
    experiments: Experiments = Experiments()
    scaling: Scaling | None = None

    @property
    def all_tasks(self) -> list[SuiteTask]:
        def turn(pool: Pool, query: Path) -> SuiteTask:
            others = tuple(file for file in pool.files if file != query)
            return SuiteTask(query=query, references=others, group=pool.group, source=pool.source)

        return [*self.tasks, *(turn(pool, query) for pool in self.pools for query in pool.files)]

    @model_validator(mode="after")
    def _has_distinct_tasks(self) -> Self:
        titles = [task.title for task in self.all_tasks]
        if not titles or len(set(titles)) < len(titles):
            raise ValueError("a suite needs tasks or pools, and a name for each task whose query's stem repeats")
        if unknown := set((self.scaling and self.scaling.tasks) or ()) - set(titles):
            raise ValueError(f"scaling names the task {unknown.pop()!r}, which the suite does not have")
        return self

    @property
    def named_methods(self) -> set[str]:
        pairs, scaled = self.experiments.pairs, self.scaling.methods if self.scaling else None
        return {*self.unranked, *pairs, *pairs.values(), *(self.experiments.methods or ()), *(scaled or ())}
