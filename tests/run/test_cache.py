import errno
import io
import os
import resource
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from camus.errors import RunError
from camus.run.cache import Cache
from errands import PROBABILITIES, errand, said, until


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_every_flipped_byte_and_every_cut_is_noticed(tmp_path):
    cache = Cache(tmp_path)
    cache.put("a", bytes(range(100)))
    sound = (tmp_path / "a.npz").read_bytes()
    assert cache.get("a") == bytes(range(100))
    for place in range(len(sound)):
        for damaged in (sound[:place], sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1 :]):
            (tmp_path / "a.npz").write_bytes(damaged)
            assert cache.get("a") is None
    (tmp_path / "b.npz").write_bytes(sound)
    assert cache.get("b") is None


def test_damaged_probabilities_are_recomputed_before_and_during_a_run(start, tmp_path):
    entry = tmp_path / "cache" / "a.npz"

    def damage():
        assert PROBABILITIES.tobytes() in entry.read_bytes()
        entry.write_bytes(entry.read_bytes().replace(PROBABILITIES.tobytes(), PROBABILITIES[::-1].tobytes()))

    executor = start(jobs=1)
    assert said(errand(executor, "a", lambda _: "first")) == "first"
    assert said(errand(executor, "a", lambda _: "not run")) == "first"
    damage()
    outcome = errand(executor, "a", lambda _: "again").result()
    assert outcome.types == ["again"]
    for harm in (damage, lambda: shutil.rmtree(entry.parent)):
        harm()
        assert np.array_equal(outcome.probabilities(), PROBABILITIES)
    executor.release("errand")
    damage()
    with pytest.raises(RunError, match="damaged or emptied during the run"):
        outcome.probabilities()


def test_a_pickle_in_the_cache_is_not_loaded(start, tmp_path):
    class Tripwire:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "loaded"),)

    content = io.BytesIO()
    np.savez(content, **dict.fromkeys(["labels", "seconds", "warnings", "types"], np.array([Tripwire()])))
    Cache(tmp_path / "cache").put("a", content.getvalue())
    assert said(errand(start(), "a", lambda _: "computed")) == "computed"
    assert not (tmp_path / "loaded").exists()


def test_writers_of_one_entry_never_show_a_reader_half_of_it(tmp_path):
    def use(number):
        cache, key = Cache(tmp_path), str(number // 8)
        cache.put(key, bytes([number]) * 100_000)
        cache.sweep()
        return cache.get(key)

    with ThreadPoolExecutor(8) as threads:
        assert all(content == content[:1] * 100_000 for content in threads.map(use, range(160)))
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".npz"] * 20


def test_only_abandoned_partial_files_are_swept(tmp_path):
    cache = Cache(tmp_path)
    cache.put("done", b"whole")
    done, old, current = (tmp_path / f"{key}.npz.{'0' * 32}.partial" for key in ("done", "old", "current"))
    own = tmp_path / "thesis.partial"
    for path in (done, old, current, own):
        path.touch()
    for path in (old, own):
        os.utime(path, (0, 0))
    cache.sweep()
    assert set(tmp_path.iterdir()) == {tmp_path / "done.npz", current, own}


def test_a_full_cache_ends_every_job_and_leaves_no_file(start, tmp_path):
    executor = start(jobs=2)
    waiting = errand(executor, "slow", lambda _: until(lambda: False))
    with files_limited_to(2**20), pytest.raises(RunError, match=r"Cannot write to the cache .*--cache"):
        errand(executor, "large", lambda _: "x" * 2**19).result()
    assert isinstance(waiting.exception(timeout=60), RunError)
    with pytest.raises(RunError):
        errand(executor, "later", lambda _: 0)
    assert not list((tmp_path / "cache").glob("*.npz*"))


def test_a_full_scratch_folder_is_not_the_failure_of_a_method(start):
    executor = start()
    with files_limited_to(2**20), pytest.raises(RunError, match="TMPDIR"):
        errand(executor, "a", lambda scratch: scratch.memo("errand").get("step", lambda: np.ones(2**20))).result()


def test_nor_is_a_full_disk_that_a_method_reports_in_its_own_words(start):
    def saves(_):
        try:
            raise OSError(errno.ENOSPC, "No space left on device")
        except OSError as error:
            raise RuntimeError("no checkpoint") from error

    with pytest.raises(RunError, match="No space left on device"):
        errand(start(), "a", saves).result()


def test_a_log_that_cannot_be_written_costs_nothing(start, tmp_path):
    (tmp_path / "cache" / "workers.log").mkdir()
    assert said(errand(start(), "a", lambda _: print("x" * 2**18, flush=True) or "done")) == "done"
