"""Finished jobs on disk. It takes no locks, so runs on several hosts can share one folder."""

import hashlib
import re
import time
import uuid
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

from camus.errors import writing_to

CHECKSUM_BYTES = 32
PARTIAL = re.compile(r"(?P<entry>[-\w]+\.npz)\.[0-9a-f]{32}\.partial")
ABANDONED_SECONDS = 3600


@dataclass(frozen=True)
class Cache:
    """An entry is KEY.npz: its content, then a SHA-256 of the key and that content."""

    folder: Path

    def get(self, key: str) -> bytes | None:
        """None if the entry is missing or damaged."""
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        content = stored[:-CHECKSUM_BYTES]
        return content if stored[-CHECKSUM_BYTES:] == _checksum(key, content) else None

    def put(self, key: str, content: bytes) -> bytes:
        """Write whole or not at all. A sound entry that another run made meanwhile stays, and is returned."""
        if earlier := self.get(key):
            return earlier
        partial = self.folder / f"{self._path(key).name}.{uuid.uuid4().hex}.partial"
        with self._writing():
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                with partial.open("xb") as file:
                    file.writelines([content, _checksum(key, content)])
                with suppress(FileNotFoundError):  # swept by a run that was quicker with the same entry
                    partial.replace(self._path(key))
            finally:
                partial.unlink(missing_ok=True)
        return content

    def remove(self, key: str) -> None:
        with self._writing():
            self._path(key).unlink(missing_ok=True)

    def is_empty(self) -> bool:
        return next(self.folder.glob("*.npz"), None) is None

    def sweep(self) -> None:
        """Remove what killed runs were writing: a partial file whose entry has been made since, or an old one."""
        for path in self.folder.glob("*.partial"):
            with suppress(OSError):
                if (match := PARTIAL.fullmatch(path.name)) and (
                    self.get(Path(match["entry"]).stem) or time.time() - path.stat().st_mtime > ABANDONED_SECONDS
                ):
                    path.unlink()

    def _writing(self) -> AbstractContextManager[None]:
        return writing_to(f"the cache {self.folder}", "name another folder with --cache")

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"


def _checksum(key: str, content: bytes) -> bytes:
    checksum = hashlib.sha256(key.encode())
    checksum.update(content)
    return checksum.digest()
