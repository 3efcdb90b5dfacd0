"""How much memory is left, and how much a job will want."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

from camus.run.jobs import Job

WORKER_BYTES = 300 * 2**20
BYTES_PER_INPUT_BYTE = 4

# By controller in /proc/self/cgroup (none in version 2): the mount, the limit, the usage, the prefix in memory.stat.
CGROUPS = {
    "": ("sys/fs/cgroup", "memory.max", "memory.current", ""),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def available_memory(root: Path = Path("/")) -> int:
    """Bytes that can be taken without swapping, and within the limits that SLURM or a container sets."""
    return min([int(psutil.virtual_memory().available), *_room_in_cgroups(root)])


class Appetites:
    """A guess from the size of a job's inputs, until its method has been seen at work."""

    def __init__(self) -> None:
        self._seen: dict[str, tuple[int, int]] = {}

    def expected(self, job: Job, input_bytes: int) -> int:
        peak, seen_bytes = self._seen.get(repr(job.code), (WORKER_BYTES, 0))
        return peak + BYTES_PER_INPUT_BYTE * max(0, input_bytes - seen_bytes)

    def record(self, job: Job, input_bytes: int, peak: int) -> None:
        earlier_peak, earlier_bytes = self._seen.get(repr(job.code), (0, 0))
        self._seen[repr(job.code)] = max(peak, earlier_peak), max(input_bytes, earlier_bytes)


def _room_in_cgroups(root: Path) -> Iterator[int]:
    """A limit may be set on any ancestor. In a container, the mount is the container's own group."""
    try:
        memberships = [line.split(":", 2) for line in (root / "proc/self/cgroup").read_text().splitlines()]
    except OSError:
        return
    for _, controllers, path in memberships:
        for controller in CGROUPS.keys() & controllers.split(","):
            mount, limit, usage, prefix = CGROUPS[controller]
            own = PurePosixPath(path.lstrip("/"))
            for group in (root / mount / name for name in (own, *own.parents)):
                with suppress(OSError, ValueError, KeyError):  # no such group here, or no limit ("max")
                    room = int((group / limit).read_text()) - int((group / usage).read_text())
                    counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
                    # Cached files count as used, but the kernel gives them up.
                    yield room + int(counts[f"{prefix}inactive_file"]) + int(counts[f"{prefix}active_file"])
