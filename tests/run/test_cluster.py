import ctypes
import json
import os
import signal
import socket
import sys
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster, Worker

import camus
from camus.config import load_config
from camus.errors import RunError
from camus.run import cluster as client_side
from camus.run import outpost
from errands import errand, gone, said, sign, signed, until
from helpers import run_cli, saved

LOOPBACK = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Two workers, each in a process of its own."""
    folder = str(tmp_path_factory.mktemp("dask"))
    with (
        patch.dict(os.environ),  # Dask sets its workers' variables in this process
        LocalCluster(n_workers=2, local_directory=folder, **LOOPBACK) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def empty(tmp_path):
    """A cluster without workers. Those that `join` it are threads of this process."""
    with LocalCluster(n_workers=0, processes=False, local_directory=str(tmp_path), **LOOPBACK) as cluster:
        yield cluster


def join(cluster, name, **more):
    options = cluster.new_spec["options"] | {
        "local_directory": f"{cluster.new_spec['options']['local_directory']}/{name}"
    }
    cluster.worker_spec[name] = {"cls": Worker, "options": options | more}
    cluster.scale(len(cluster.worker_spec))


def folders_on(client):
    return [
        folder
        for directory in client.run(lambda dask_worker: dask_worker.local_directory).values()
        for folder in Path(directory).glob("camus-*")
    ]


def test_a_cluster_gives_the_local_result_and_fills_the_local_cache(client, query, reference, tmp_path):
    settings = {"label_key": "cell_type", "methods": "profile-match,scibet,random"}
    references = {"r": saved(reference, tmp_path / "r.h5ad")}
    remote = camus.annotate(query, references, out=tmp_path / "remote", client=client, **settings)
    local = camus.annotate(query, references, out=tmp_path / "local", jobs=1, **settings)
    assert remote.labels.equals(local.labels)
    assert remote.candidates.equals(local.candidates)
    entries = [sorted(path.name for path in tmp_path.glob(f"{run}/cache/*.npz")) for run in ("remote", "local")]
    assert (len(entries[0]), entries[0]) == (3, entries[1])
    assert json.loads((tmp_path / "remote/run.json").read_text())["config"]["scheduler"] == client.scheduler.address
    assert (client.status, folders_on(client)) == ("running", [])
    assert (
        camus.annotate(query, like=tmp_path / "remote", cache=tmp_path / "local/cache").run["config"]["scheduler"]
        is None
    )


def test_data_goes_to_each_worker_once_and_is_freed_there(client, start, tmp_path, monkeypatch):
    monkeypatch.setattr(client_side, "CHUNK_BYTES", 30_000)

    def adds(scratch):
        until(lambda: sign(tmp_path / "met") == 2)
        return int(scratch.get("data").sum()), scratch.root.is_relative_to(tmp_path)

    executor = start(scheduler=client.scheduler.address)
    topics = client.get_events().keys()
    executor.scratch.put("data", np.ones(10_000))
    assert {*map(said, [errand(executor, key, adds, "data") for key in "abcdef"])} == {"(10000, False)"}
    (asked,) = (events for topic, events in client.get_events().items() if "camus" in topic and topic not in topics)
    assert [*Counter(address for _, (address, name, _) in asked if name == "data").values()] == [3, 3]
    assert [(folder / "data").exists() for folder in folders_on(client)] == [True, True]
    executor.release("data")
    assert [(folder / "data").exists() for folder in folders_on(client)] == [False, False]
    executor.close()
    assert not folders_on(client)
    assert all(map(gone, signed(tmp_path / "met")))


def test_a_crash_or_a_hang_costs_one_job_and_no_worker(client, start):
    workers, executor = client.run(os.getpid), start(scheduler=client, timeout=5)
    jobs = [lambda _: time.sleep(600), lambda _: ctypes.string_at(0), lambda _: 1 / 0]
    pending = [errand(executor, str(number), job) for number, job in enumerate(jobs)]
    assert [*map(said, pending)] == [
        "timed out after 5 s",
        "crashed: Segmentation fault",
        "ZeroDivisionError: division by zero",
    ]
    assert client.run(os.getpid) == workers


def test_the_job_of_a_killed_worker_runs_elsewhere(client, start, tmp_path):
    def hangs_once(scratch):
        if not signed(tmp_path / "job"):
            (tmp_path / "worker").write_text(str(os.getppid()))
            sign(tmp_path / "job")
            time.sleep(600)
        return int(scratch.get("data").sum())

    executor = start(client=client)
    pending = errand(executor, "a", hangs_once, executor.scratch.put("data", np.ones(7)))
    (job,) = until(lambda: signed(tmp_path / "job"))
    worker = int((tmp_path / "worker").read_text())
    assert worker in client.run(os.getpid).values()
    os.kill(worker, signal.SIGKILL)
    assert said(pending) == "7"
    assert until(lambda: gone(job))
    client.wait_for_workers(2)


def test_gpu_jobs_follow_the_gpu_workers(empty, start, tmp_path, monkeypatch):
    monkeypatch.setattr(client_side, "SURVEY_SECONDS", 0)
    monkeypatch.setattr(client_side, "PATIENCE_SECONDS", 1)

    def place(scratch):
        return scratch.root.relative_to(tmp_path).parts[0]

    executor = start(scheduler=empty.scheduler_address)
    early = errand(executor, "early", place, gpu=True)
    join(empty, "plain")
    assert said(early) == "plain"
    blocker = errand(executor, "blocker", lambda _: sign(tmp_path / "busy") and until((tmp_path / "go").exists))
    until(lambda: signed(tmp_path / "busy"))
    queued = errand(executor, "queued", place, gpu=True)
    until(lambda: len(empty.scheduler.tasks) == 2)
    join(empty, "card", resources={"GPU": 1})
    assert said(queued) == "card"
    (tmp_path / "go").touch()
    assert said(blocker) == "True"
    assert {*map(said, [errand(executor, key, place, gpu=True) for key in "abcd"])} == {"card"}
    del empty.worker_spec["card"]
    empty.scale(1)
    until(lambda: len(empty.scheduler.workers) == 1)
    assert said(errand(executor, "late", place, gpu=True)) == "plain"


def test_workers_tidy_up_after_a_client_that_vanishes(empty, start, tmp_path, monkeypatch):
    monkeypatch.setattr(outpost, "IDLE_SECONDS", 0.1)
    join(empty, "plain")
    client = Client(empty.scheduler_address, set_as_default=False)
    pending = errand(start(client=client), "a", lambda _: sign(tmp_path / "job") and time.sleep(600))
    (job,) = until(lambda: signed(tmp_path / "job"))
    assert list(tmp_path.glob("plain/**/camus-*"))
    client.close()
    assert isinstance(pending.exception(timeout=60), RunError)
    assert until(lambda: gone(job) and not list(tmp_path.glob("plain/*/*/camus-*")))


def test_a_worker_with_another_camus_or_none_stops_the_run(empty, start, monkeypatch):
    join(empty, "plain")
    monkeypatch.setattr(outpost, "__version__", "0.0.1")
    with pytest.raises(RunError, match=r"has CAMUS 0\.0\.1"):
        said(errand(start(scheduler=empty.scheduler_address), "a", lambda _: 0))
    monkeypatch.setattr(client_side, "_task", lambda *arguments: __import__("no_such_camus"))
    with pytest.raises(RunError, match="Install it on every worker"):
        said(errand(start(scheduler=empty.scheduler_address), "a", lambda _: 0))


@pytest.mark.parametrize(("installed", "message"), [(True, "Cannot reach a Dask scheduler"), (False, '".[dask]"')])
def test_no_scheduler_or_no_dask_gets_one_message(query, reference, tmp_path, monkeypatch, installed, message):
    if not installed:
        monkeypatch.setitem(sys.modules, "distributed", None)
    files = saved(query, tmp_path / "q.h5ad"), "--ref", saved(reference, tmp_path / "r.h5ad"), "--out", tmp_path / "out"
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        done = run_cli("annotate", *files, "--label-key", "cell_type", "--scheduler", address)
    assert (done.exit_code, len(done.output.splitlines())) == (2, 1)
    assert message in done.output


@pytest.mark.parametrize("address", ["tpc://127.0.0.1:8786", "127.0.0.1", "tcp://127.0.0.1:port"])
def test_a_malformed_address_is_refused(start, address):
    with pytest.raises(RunError, match="Check the address"):
        start(scheduler=address)


def test_the_port_of_the_dashboard_or_of_a_worker_is_refused(client, start):
    for address in (f"tcp://127.0.0.1:{client.cluster.scheduler.http_server.port}", min(client.nthreads())):
        with dask.config.set({"distributed.comm.timeouts.connect": "1s"}), pytest.raises(RunError, match="Check the"):
            start(scheduler=address)


@pytest.mark.parametrize("settings", [{"client": 8786}, {"scheduler": " "}, {"client": "a", "scheduler": "b"}])
def test_only_one_address_or_client_is_taken(settings):
    with pytest.raises(camus.InputError, match=r"[Cc]lient"):
        load_config(**settings)
