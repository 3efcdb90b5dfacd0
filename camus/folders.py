"""Temporary folders that do not pile up when their process is killed."""

import shutil
import socket
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from camus.errors import writing_to

LOCK, MARK = "camus.lock", "camus.temporary"


@contextmanager
def temporary_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder, locked while in use. Making one removes those beside it whose lock has no holder left."""
    # Locks on a network disk may not reach other hosts, so each host looks after its own folders.
    prefix = f"camus-{zlib.crc32(socket.gethostname().encode()):08x}-"
    with ExitStack() as stack:
        with writing_to(parent or "the temporary folder"):
            parent = parent or Path(tempfile.gettempdir())
            _remove_abandoned(parent, prefix)
            folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent)).absolute()
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            stack.enter_context(FileLock(folder / LOCK, thread_local=False))
            (folder / MARK).touch()
        yield folder


def _remove_abandoned(parent: Path, prefix: str) -> None:
    for folder in parent.glob(f"{prefix}*"):
        with suppress(OSError):  # in use, someone else's, or just removed
            if not folder.is_symlink() and (folder / MARK).exists():
                with FileLock(folder / LOCK, timeout=0):
                    pass
                shutil.rmtree(folder)
