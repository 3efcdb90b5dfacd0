"""A suite: a YAML file of tasks that have truth."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from camus.config import Config, FilePath, Paths
from camus.evaluate.changes import Changes, changed_file
from camus.plugin import Options


class SuiteTask(Options):
    """`truth_key` defaults to the suite's. Tasks of one `group` are summarised together.

    `source` names the independent data set or tissue, which tasks derived by `changes` share with their original.
    """

    query: FilePath
    references: Paths = ()
    name: str | None = None
    group: str = "all"
    truth_key: str | None = None
    source: str | None = None
    changes: Changes | None = None
    config: Config = Config()

    @property
    def title(self) -> str:
        return self.name or self.query.stem

    def realised(self, config: Config, truth_key: str, folder: Path) -> tuple[Self, Config]:
        """The task and its config on changed copies of their files, which are written under `folder`."""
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


class Suite(Options):
    truth_key: str
    config: Config = Config()
    tasks: tuple[SuiteTask, ...] = ()
    pools: tuple[Pool, ...] = ()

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
        return self
