"""A process that runs the one job on its standard input, and writes what it cost to the file that it is given."""

import json
import pickle
import pkgutil
import re
import resource
import sys
import time
from pathlib import Path

from camus.errors import describe
from camus.run.scratch import Scratch
from camus.run.worker import run


def peak_megabytes() -> float:
    """Of this process. On Linux `ru_maxrss` starts at the parent's peak, so the kernel's other record is read."""
    status = Path("/proc/self/status")
    if status.exists() and (found := re.search(r"VmHWM:\s*(\d+) kB", status.read_text())):
        return int(found[1]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main() -> None:
    job = pickle.load(sys.stdin.buffer)
    try:
        pkgutil.resolve_name(job.code)
        wall, cpu = time.perf_counter(), time.process_time()
        run(job, Scratch(Path(sys.argv[1]).parent))
        times = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
        costs = {"status": "ok", **times, "peak_megabytes": peak_megabytes()}
    except Exception as error:
        costs = {"status": describe(error)}
    Path(sys.argv[1]).write_text(json.dumps(costs))


if __name__ == "__main__":
    main()
