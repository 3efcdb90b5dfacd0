import pytest

from camus.plugin import Options
from camus.run.forms import Form
from camus.run.jobs import Job
from camus.run.memory import Appetites, available_memory

SLURM_2 = {
    "proc/self/cgroup": "0::/slurm/job_7/step_0",
    "sys/fs/cgroup/slurm/job_7/step_0/memory.max": "max",
    "sys/fs/cgroup/slurm/job_7/memory.max": "1000",
    "sys/fs/cgroup/slurm/job_7/memory.current": "900",
    "sys/fs/cgroup/slurm/job_7/memory.stat": "anon 600\nshmem 50\ninactive_file 200\nactive_file 50",
}
DOCKER_1 = {
    "proc/self/cgroup": "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n0::/",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000",
    "sys/fs/cgroup/memory/memory.usage_in_bytes": "900",
    "sys/fs/cgroup/memory/memory.stat": "inactive_file 1\ntotal_inactive_file 200\ntotal_active_file 50",
}


@pytest.mark.parametrize("files", [SLURM_2, DOCKER_1])
def test_a_control_group_limits_the_memory_and_cached_files_do_not_count(tmp_path, files):
    assert available_memory(tmp_path) > 10**6
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert available_memory(tmp_path) == 350


def test_a_methods_peak_replaces_the_guess_and_grows_with_its_input():
    seen, other = (Job("key", 0, code, Form("joint"), Options(), ()) for code in ("a:fit", "b:fit"))
    appetites = Appetites()
    guess = appetites.expected(seen, 1000)
    appetites.record(seen, 1000, 10**10)
    assert appetites.expected(seen, 1000) == 10**10 < appetites.expected(seen, 2000)
    assert appetites.expected(other, 1000) == guess
