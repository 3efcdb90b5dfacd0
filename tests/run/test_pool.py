import os
import random
import signal
import sys
import time

import numpy as np
import psutil
import pytest
import threadpoolctl

from camus import InputError
from camus.config import load_config
from camus.run import pool
from camus.run.cache import Cache
from errands import errand, gone, said, sign, signed, until


def test_a_job_sees_the_same_threads_and_random_numbers_whatever_ran_before(start, tmp_path):
    def draws(scratch):
        shared = scratch.memo("errand").get("step", lambda: np.random.random())
        threads = {library["num_threads"] for library in threadpoolctl.threadpool_info()}
        return threads, shared, np.random.random(), random.random(), hash("text")

    def answers(jobs, seeds):
        executor = start(planned=1, jobs=jobs)
        return {seed: said(errand(executor, f"{jobs}-{seed}", draws, seed=seed)) for seed in seeds}

    first = answers(1, [1, 2])
    assert first == answers(4, [2, 1])
    assert first[1] != first[2]
    assert first[1].startswith("({1},")


def test_threads_are_taken_out_of_the_cores_and_kept_apart_in_the_cache(start):
    def threads(_):
        return os.environ["OMP_NUM_THREADS"], os.getpid()

    assert said(errand(start(), "a", threads)).startswith("('1',")
    executor = start(jobs=4, threads=3)
    (answer,) = set(map(said, [errand(executor, key, threads) for key in "abc"]))
    assert answer.startswith("('3',")
    with pytest.raises(InputError, match="3 threads for each job need more cores"):
        load_config(jobs=2, threads=3)


def test_jobs_run_side_by_side_unless_memory_is_short(start, tmp_path, monkeypatch):
    def meets(_):
        return until(lambda: sign(tmp_path / "met") == 2)

    executor = start(jobs=2)
    assert [*map(said, [errand(executor, key, meets) for key in "ab"])] == ["True", "True"]

    def takes_the_room(_):
        (tmp_path / "room").mkdir()
        time.sleep(0.3)
        (tmp_path / "room").rmdir()

    monkeypatch.setattr(pool, "available_memory", lambda: pool.SPARE_BYTES + 1)
    assert [*map(said, [errand(executor, key, takes_the_room) for key in "cde"])] == ["None"] * 3


@pytest.mark.parametrize("end", ["killed", "refused", "stopped"])
def test_a_job_that_runs_out_of_memory_is_tried_again_alone(start, tmp_path, monkeypatch, end):
    def neighbour(_):
        sign(tmp_path / "neighbour")
        until(lambda: signed(tmp_path / "greedy"))
        time.sleep(0.5)

    def greedy(_):
        if signed(tmp_path / "greedy"):
            return all(map(gone, signed(tmp_path / "neighbour") + signed(tmp_path / "greedy")))
        sign(tmp_path / "greedy")
        if end == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        return np.empty(2**60, np.uint8) if end == "refused" else time.sleep(600)

    monkeypatch.setattr(
        pool, "available_memory", lambda: 0 if end == "stopped" and signed(tmp_path / "greedy") else 2**40
    )
    executor = start(jobs=2)
    beside = errand(executor, "a", neighbour)
    until(lambda: signed(tmp_path / "neighbour"))
    assert (said(errand(executor, "b", greedy)), said(beside)) == ("True", "None")


def test_a_job_that_is_ended_from_outside_is_tried_again(start, tmp_path):
    def ended_once(_):
        return sign(tmp_path / "tries") == 2 or os.kill(os.getpid(), signal.SIGTERM)

    assert said(errand(start(), "a", ended_once)) == "True"


def test_a_crash_is_seen_though_a_forked_child_holds_the_pipe(start, tmp_path):
    def forks(_):
        if os.fork() == 0:
            sign(tmp_path / "child")
            time.sleep(600)
        until(lambda: signed(tmp_path / "child"))
        os._exit(3)

    assert said(errand(start(), "a", forks)) == "crashed: the worker exited with status 3"
    assert until(lambda: gone(*signed(tmp_path / "child")))


@pytest.mark.parametrize("then", ["", "import os; os._exit(1)", "raise ImportError"])
def test_warm_workers_import_ahead_and_a_bad_import_costs_no_job(start, tmp_path, monkeypatch, then):
    note = tmp_path / "imported"
    (tmp_path / "ahead.py").write_text(f"import errands, time; errands.sign({str(note)!r}); time.sleep(0.2)\n{then}")
    monkeypatch.syspath_prepend(tmp_path)
    executor = start(planned=1)
    executor.warm(["ahead"])
    until(lambda: signed(note))
    assert said(errand(executor, "a", lambda _: "ahead" in sys.modules)) == str(not then)


def test_no_worker_is_warmed_for_a_cache_that_may_hold_every_answer(start, tmp_path):
    Cache(tmp_path / "cache").put("a", b"")
    before = psutil.Process().children()
    start().warm(["json"])
    assert psutil.Process().children() == before
