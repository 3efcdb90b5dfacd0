"""Jobs on a Dask cluster, as the client sees them. `outpost` is the workers' side."""

import asyncio
import itertools
import logging
import pkgutil
import queue
import threading
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.pool import ThreadPool
from typing import Any

from rich.console import Console

from camus import __version__
from camus.config import Config
from camus.errors import RunError, describe
from camus.run.jobs import Answer, Failure, Job
from camus.run.scratch import Scratch

GPU = "GPU"
CHUNK_BYTES = 32 * 2**20
TICK_SECONDS, SURVEY_SECONDS, PATIENCE_SECONDS = 0.02, 1, 10

# Lambdas travel by value. So the scheduler needs no CAMUS, and a worker without it answers with an ImportError.
_task = lambda *arguments: pkgutil.resolve_name("camus.run.outpost:run_job")(*arguments)  # noqa: E731
_call = lambda name, *arguments, dask_worker: pkgutil.resolve_name(name)(dask_worker, *arguments)  # noqa: E731
_running = lambda dask_worker: [task.key for task in dask_worker.state.executing]  # noqa: E731


@dataclass(eq=False)
class Ticket:
    """A job on its way. `task` is Dask's future, which is replaced when the job is sent again."""

    job: Job
    request: bytes
    place: int
    answer: Future[Answer] = field(default_factory=Future)
    task: Any = None
    needs_gpu: bool = False
    resent: bool = False
    patience: float = PATIENCE_SECONDS


class Cluster:
    """One thread sends the jobs and collects their answers. Dask itself runs a lost worker's jobs elsewhere."""

    def __init__(self, config: Config, scratch: Scratch, console: Console) -> None:
        self.config, self.scratch, self.console = config, scratch, console
        self.client = _connect(config.scheduler)
        self.address, self.run = self.client.scheduler.address, f"camus-{uuid.uuid4().hex}"
        self._new: queue.SimpleQueue[Ticket] = queue.SimpleQueue()
        self._tickets: list[Ticket] = []
        self._places, self._closing = itertools.count(), threading.Event()
        self._offered: set[str] = set()
        self._outposts: set[str] = set()
        self._error: RunError | None = None
        self._has_gpus, self._said_waiting = False, False
        self._surveyed = self._gpus_seen = float("-inf")
        self._workers_seen = time.monotonic()
        self.client.subscribe_topic(self.run, lambda event: _in_background(self._deliver, *event[1]))
        self._dispatcher = _in_background(self._dispatch)

    def submit(self, job: Job) -> Future[Answer]:
        request = job.packed()
        if isinstance(request, Failure):
            refused: Future[Answer] = Future()
            refused.set_result(request)
            return refused
        self._offered.update(job.inputs)
        self._new.put(ticket := Ticket(job, request, next(self._places)))
        return ticket.answer

    def release(self, names: Sequence[str]) -> None:
        _in_background(self._tell_outposts, "release", list(names)).join(PATIENCE_SECONDS)

    def close(self) -> None:
        """A client that the user gave stays open. A cluster that does not answer is not waited for."""
        self._closing.set()
        self._dispatcher.join(PATIENCE_SECONDS)

    def _dispatch(self) -> None:
        while not self._closing.wait(TICK_SECONDS):
            while not self._new.empty():
                self._tickets.append(self._new.get())
            try:
                if self._tickets and not self._error:
                    self._survey()
                    self._tickets = [ticket for ticket in self._tickets if not self._advance(ticket)]
            except RunError as error:
                self._error = error
            except Exception as error:
                cause = describe(error) if self.client.status == "running" else "the connection was lost"
                self._error = RunError(f"The Dask cluster at {self.address} failed: {cause}. Run again to resume.")
            for ticket in self._tickets if self._error else ():
                if not ticket.answer.done():
                    ticket.answer.set_exception(self._error)
        self._leave()

    def _advance(self, ticket: Ticket) -> bool:
        """Send the job, or pass on its answer. Returns whether it is finished."""
        from distributed import KilledWorker

        if ticket.task is None:
            self._send(ticket)
        if not ticket.task.done():
            return False
        try:
            answer = ticket.task.result(timeout=ticket.patience)
        except TimeoutError:  # the link is slow, or the worker died with the answer and Dask is at it again
            ticket.patience *= 2
            return False
        except CancelledError:
            raise RunError(
                f"The Dask scheduler at {self.address} was lost or restarted. Run again to resume."
            ) from None
        except ImportError as error:
            raise RunError(f"A Dask worker cannot load CAMUS ({error}). Install it on every worker.") from error
        except KilledWorker:
            if not ticket.resent:  # Dask also blames jobs that only shared the workers, or their time limit
                ticket.resent, ticket.task = True, None
                return False
            answer = Failure("crashed: every Dask worker that took it died")
        ticket.task.release()
        if isinstance(answer, RunError):
            raise answer
        ticket.answer.set_result(answer)
        return True

    def _send(self, ticket: Ticket) -> None:
        sizes = {name: self.scratch.file(name).stat().st_size for name in ticket.job.inputs}
        ticket.needs_gpu = ticket.job.gpu and self._has_gpus
        ticket.task = self.client.submit(
            _task,
            *(self.run, __version__, self.config.threads, self.config.timeout, ticket.request, sizes),
            key=f"camus-{uuid.uuid4().hex}",
            priority=-ticket.place,
            resources={GPU: 1} if ticket.needs_gpu else None,
        )

    def _survey(self) -> None:
        """Workers come and go. GPU jobs that have not started follow: to new GPU workers, or to the rest."""
        if (now := time.monotonic()) - self._surveyed < SURVEY_SECONDS:
            return
        workers, self._surveyed = self._workers().values(), now
        if workers:
            self._workers_seen = now
        elif now - self._workers_seen > PATIENCE_SECONDS and not self._said_waiting:
            self._said_waiting = True
            self.console.print(f"Waiting for workers to join {self.address}.", markup=False, highlight=False)
        if any(worker["resources"].get(GPU, 0) >= 1 for worker in workers):
            self._gpus_seen = now
        self._has_gpus = now - self._gpus_seen <= PATIENCE_SECONDS  # time for a worker to restart
        misplaced = [t for t in self._tickets if t.task and t.job.gpu and t.needs_gpu != self._has_gpus]
        running = self.client.run(_running, on_error="ignore").values() if misplaced else ()
        started = {key for keys in running for key in keys}
        for ticket in misplaced:
            if ticket.task.key not in started and not ticket.task.done():
                ticket.task.release()
                ticket.task = None

    def _workers(self) -> dict[str, Any]:
        return dict(self.client.scheduler_info(n_workers=-1)["workers"])

    def _deliver(self, address: str, name: str, offset: int) -> None:
        """A worker that gets nothing asks again."""
        self._outposts.add(address)
        if name not in self._offered:
            return
        try:
            with self.scratch.file(name).open("rb") as file:
                file.seek(offset)
                chunk = file.read(CHUNK_BYTES)
        except OSError as error:
            self._error = RunError(f"Cannot read the temporary folder {self.scratch.root}: {error.strerror}.")
            return
        with suppress(Exception):
            self._tell([address], "deliver", name, offset, chunk)

    def _tell(self, addresses: list[str], function: str, *arguments: Any) -> None:
        name = f"camus.run.outpost:{function}"
        self.client.run(_call, name, self.run, *arguments, workers=addresses, on_error="ignore")

    def _tell_outposts(self, function: str, *arguments: Any) -> None:
        """Only tidies up, so a failure is no reason to stop."""
        with suppress(Exception):
            if self._outposts and self.client.status == "running":
                self._tell([address for address in self._workers() if address in self._outposts], function, *arguments)

    def _leave(self) -> None:
        with suppress(Exception):
            self.client.cancel([ticket.task for ticket in self._tickets if ticket.task])
            self._tell_outposts("close")
            self.client.unsubscribe_topic(self.run)
        if self.client is not self.config.scheduler:
            log = logging.getLogger("distributed.client")
            was_disabled, log.disabled = log.disabled, True  # it logs a traceback if it was trying to reconnect
            with suppress(Exception):
                self.client.close()
            log.disabled = was_disabled


def _connect(scheduler: Any) -> Any:
    if not isinstance(scheduler, str):
        if scheduler.asynchronous or scheduler.status != "running":
            raise RunError("The Dask client must be running, and not asynchronous.")
        return scheduler
    try:
        from distributed import Client
    except ImportError as error:
        raise RunError('--scheduler needs Dask; install it with: pip install ".[dask]"') from error
    try:
        # In a thread: a notebook's own already has an event loop.
        with ThreadPool(1) as thread:
            thread.apply(asyncio.run, [_greet(scheduler)])
        return Client(scheduler, set_as_default=False)
    except Exception as error:  # each transport has errors of its own
        cause = "no answer" if isinstance(error, TimeoutError) else describe(error).rstrip(".")
        raise RunError(f"Cannot reach a Dask scheduler at {scheduler} ({cause}). Check the address.") from error


async def _greet(address: str) -> None:
    """A client would hang on a malformed address, or on a port of something else, such as the dashboard."""
    import dask
    from distributed import Security, rpc

    seconds = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    async with rpc(address, connection_args=Security().get_connection_args("client")) as other:
        if (kind := (await asyncio.wait_for(other.identity(), seconds))["type"]) in ("Worker", "Nanny"):
            raise RunError(f"that is a {kind.lower()}")


def _in_background(function: Any, *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread
