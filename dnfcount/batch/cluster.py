"""Workers behind a Dask scheduler."""

import logging
import pickle
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import uuid4

import dnfcount
from dnfcount.batch.job import Job
from dnfcount.batch.tasks import Slice, Task
from dnfcount.errors import DnfError, InputError, InterruptError, OptionError, UnfinishedError
from dnfcount.model.control import Control, Flag

CONNECT_SECONDS = 10
PATIENCE_SECONDS = 30  # with no worker, unless a timeout is given, or with a silent scheduler
_LOOK_SECONDS = 0.25
_CLOSE_SECONDS = 0.4
_SMALL_BYTES = 1 << 19


class Cluster(Executor):
    """A `Workers`. The scheduler reruns the tasks of a worker that dies.

    Dask itself waits for ever, and in silence, for a worker or a scheduler that is not there. So
    a thread watches the cluster, and fails the pending tasks with the cause.
    """

    def __init__(
        self, address: str, timeout: float | None, cancel: Flag, tell: Callable[[str], None]
    ) -> None:
        self._address, self._timeout, self._tell = address, timeout, tell
        self._client = _connect(address, timeout, cancel)
        self._tasks = self._client.get_executor(pure=False)
        self._guarded = _guard(dnfcount.__version__)
        self._pending: set[Future[Any]] = set()
        self._checked: set[str] = set()
        self._fault: str | None = None
        self._closed = threading.Event()
        self.executor, self.width = self, 2
        try:
            Control(1, timeout, cancel).aside(self._look)
        except Exception as problem:
            self.close()
            raise problem if isinstance(problem, DnfError) else self._lost() from None
        threading.Thread(target=self._watch, daemon=True).start()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        if self._fault or self._client.status != "running":
            raise UnfinishedError(self._fault or str(self._lost()))
        future: Future[Any] = self._tasks.submit(self._guarded, *_packed(function, *arguments))
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    def share(self, value: Any) -> Any:
        """A task's result rather than scattered data, so that it outlives any one worker.

        Dask queues every task on the worker that has the result, and spreads them only later. So
        a small value travels with each task instead.
        """
        function, packed = _packed(_itself, value)
        if len(packed) <= _SMALL_BYTES:
            return value
        # Under the tasks' own name, its brevity would make them seem too quick to be worth moving.
        return self._client.submit(self._guarded, function, packed, key=f"shared-{uuid4()}")

    def pool(self, job: Job) -> "_ClusterPool":
        return _ClusterPool(self, job, self.share(job))

    def close(self) -> None:
        """The scheduler then releases our tasks, which makes those that are running stop."""
        self._closed.set()
        with suppress(Exception):
            self._client.close(timeout=_CLOSE_SECONDS)

    def _lost(self) -> InputError:
        return InputError(f"the Dask scheduler at {self._address} no longer answers")

    def _look(self) -> bool:
        """Check each new worker. Returns whether there is any worker."""
        threads = self._client.nthreads(callback_timeout=PATIENCE_SECONDS)
        self.width = max(2, sum(threads.values()))
        if new := [worker for worker in threads if worker not in self._checked]:
            answers = self._client.run(self._guarded, workers=new, on_error="return")
            for worker, answer in answers.items():
                if isinstance(answer, ImportError):
                    raise InputError(f"the worker at {worker} {answer}")
            self._checked.update(new)
        return bool(threads)

    def _watch(self) -> None:
        patience, idle_since = self._timeout or PATIENCE_SECONDS, None
        while not self._closed.wait(_LOOK_SECONDS):
            try:
                if self._fault or self._look() or not self._pending:
                    idle_since = None
                elif idle_since is None:
                    idle_since = time.monotonic() - _LOOK_SECONDS
                    self._tell(f"{self._address} has no workers: waiting up to {patience:g} s")
                elif time.monotonic() - idle_since > patience:
                    self._fault = f"no worker joined {self._address} in {patience:g} s"
            except Exception as problem:
                self._fault = str(problem if isinstance(problem, DnfError) else self._lost())
            for future in self._pending.copy() if self._fault else ():
                with suppress(InvalidStateError):
                    future.set_exception(UnfinishedError(self._fault))


class _ClusterPool(NamedTuple):
    cluster: Cluster
    job: Job
    shared_job: Any

    @property
    def width(self) -> int:
        return self.cluster.width

    def submit(self, task: Task) -> Future[Slice]:
        return self.cluster.submit(_run, task, self.shared_job)

    def interrupt(self) -> bool:
        return False

    def restart(self) -> None:
        """The scheduler sees to that."""


def _connect(address: str, timeout: float | None, cancel: Flag) -> Any:
    try:
        import distributed
    except ImportError:
        raise OptionError('--cluster needs Dask: run pip install ".[cluster]"') from None
    logging.disable(logging.CRITICAL)  # faults become result rows
    warnings.filterwarnings("ignore", module="distributed")
    client: Any = distributed.Client
    # Dask's own limit does not cover a port that accepts the connection and then says nothing.
    control = Control(1, min(timeout or CONNECT_SECONDS, CONNECT_SECONDS), cancel)
    try:
        return control.aside(lambda: client(address, timeout=CONNECT_SECONDS, set_as_default=False))
    except InterruptError:
        raise
    except UnfinishedError:
        cause = f"nothing came in {control.timeout:g} s"
    except Exception as problem:
        cause = str(problem)
    raise InputError(f"no Dask scheduler answers at {address}: {cause}")


def _packed(*values: Any) -> list[Any]:
    """As bytes, so that nothing of ours is unpickled before the worker's version is checked."""
    from distributed import Future as Shared

    return [value if isinstance(value, Shared) else pickle.dumps(value) for value in values]


def _guard(version: str) -> Callable[..., Any]:
    """A local function travels as code, so it runs even on a worker that lacks this package."""

    def guarded(*packed: Any) -> Any:
        try:
            from dnfcount import __version__, api  # noqa: F401 (fails if it is not compiled)
        except ImportError as problem:
            raise ImportError(f"cannot import dnfcount ({problem}): install {version}") from None
        if __version__ != version:
            raise ImportError(f"has dnfcount {__version__}: install {version}")
        values = [pickle.loads(value) if isinstance(value, bytes) else value for value in packed]
        return values[0](*values[1:]) if values else None

    return guarded


class _Released:
    """In a worker: a `Flag` that is set once the client has gone, or has cancelled this task."""

    def __init__(self) -> None:
        from distributed import get_worker

        worker: Any = get_worker()
        self._tasks, self._key = worker.state.tasks, worker.get_current_task()

    def is_set(self) -> bool:
        task = self._tasks.get(self._key)
        return task is None or task.state == "cancelled"


def _run(task: Task, job: Job) -> Slice:
    return task.run(job, _Released())


def _itself(value: Any) -> Any:
    return value
