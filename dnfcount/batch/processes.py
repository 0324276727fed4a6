"""Worker processes on this machine."""

import mmap
import multiprocessing
import os
import resource
import signal
import threading
from concurrent.futures import Future, ProcessPoolExecutor

from dnfcount.batch.job import Job
from dnfcount.batch.tasks import Slice, Task
from dnfcount.errors import DnfError

_SPARE_DESCRIPTORS = 32
_DESCRIPTORS_PER_WORKER = 2
_START_SECONDS = 20


class PoolError(DnfError):
    """Not even one worker can be started."""


class _SharedFlag:
    """Not an Event: a worker killed while holding its lock would block everyone else."""

    def __init__(self) -> None:
        self._cell = mmap.mmap(-1, 1)

    def set(self) -> None:
        self._cell[0] = 1

    def is_set(self) -> bool:
        return bool(self._cell[0])


_job: Job  # in a worker, as is the next
_cancel: _SharedFlag


class Processes:
    """A `Pool` of forks, which inherit the job and so share its probability table.

    It has fewer workers than asked for if the system's limits allow no more.
    """

    def __init__(self, job: Job, width: int) -> None:
        self.job, self.width = job, width
        descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        if descriptors != resource.RLIM_INFINITY:
            room = (descriptors - _SPARE_DESCRIPTORS) // _DESCRIPTORS_PER_WORKER
            self.width = max(1, min(width, room))
        self._executor: ProcessPoolExecutor | None = None
        self._start()

    def submit(self, task: Task) -> Future[Slice]:
        assert self._executor
        return self._executor.submit(_run, task)

    def interrupt(self) -> bool:
        self._cancel.set()
        return True

    def restart(self) -> None:
        self.close()
        self._start()

    def close(self) -> None:
        """Workers hold nothing worth saving, and a pool that half started cannot end its own."""
        for worker in multiprocessing.active_children():
            worker.kill()
            worker.join()
        if self._executor:
            self._executor.shutdown(cancel_futures=True)
            self._executor = None

    def _start(self) -> None:
        while True:
            try:
                self._fork()
                return
            except (OSError, RuntimeError) as problem:
                self.close()
                if self.width == 1:
                    raise PoolError(f"no worker process can be started: {problem}") from None
                self.width //= 2

    def _fork(self) -> None:
        self._cancel = _SharedFlag()
        context = multiprocessing.get_context("fork")
        self._executor = ProcessPoolExecutor(
            self.width, context, _prepare, (self.job, self._cancel)
        )
        self._executor.submit(os.getpid).result(_START_SECONDS)  # the first task starts them all


def _prepare(job: Job, cancel: _SharedFlag) -> None:
    global _job, _cancel
    _job, _cancel = job, cancel
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _run(task: Task) -> Slice:
    return task.run(_job, _cancel)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
