"""Replace several files of a folder together."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from camus.folders import temporary_folder


@contextmanager
def replacing(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """Yield a place to write the new files. Those of `names` that were not written there are removed from the folder.

    After an error or Ctrl-C, the folder is as it was. The first name leaves first and arrives last, so even a process
    that is killed never leaves that file beside a mixture.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with temporary_folder(folder) as temporary:
        new, old = temporary / "new", temporary / "old"
        new.mkdir()
        old.mkdir()
        yield new
        moves = [(folder / name, old / name) for name in names] + [(new / name, folder / name) for name in names[::-1]]
        with ExitStack() as undo:
            for source, target in moves:
                undo.callback(_move, target, source)
                _move(source, target)
            undo.pop_all()


def _move(source: Path, target: Path) -> None:
    if os.path.lexists(source):
        source.replace(target)
