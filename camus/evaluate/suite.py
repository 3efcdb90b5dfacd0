"""A suite: a YAML file of tasks that have truth."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from camus.config import Config, FilePath, Paths
from camus.plugin import Options


class SuiteTask(Options):
    """`truth_key` defaults to the suite's. Tasks of one `group` are summarised together."""

    query: FilePath
    references: Paths = ()
    name: str | None = None
    group: str = "all"
    truth_key: str | None = None
    config: Config = Config()

    @property
    def title(self) -> str:
        return self.name or self.query.stem


class Pool(Options):
    """Files that take turns: each is a query, with all the others as its references."""

    files: Annotated[Paths, Field(min_length=2)]
    group: str = "all"


class Suite(Options):
    truth_key: str
    config: Config = Config()
    tasks: tuple[SuiteTask, ...] = ()
    pools: tuple[Pool, ...] = ()

    @property
    def all_tasks(self) -> list[SuiteTask]:
        def turn(pool: Pool, query: Path) -> SuiteTask:
            others = tuple(file for file in pool.files if file != query)
            return SuiteTask(query=query, references=others, group=pool.group)

        return [*self.tasks, *(turn(pool, query) for pool in self.pools for query in pool.files)]

    @model_validator(mode="after")
    def _has_distinct_tasks(self) -> Self:
        titles = [task.title for task in self.all_tasks]
        if not titles or len(set(titles)) < len(titles):
            raise ValueError("a suite needs tasks or pools, and a name for each task whose query's stem repeats")
        return self
