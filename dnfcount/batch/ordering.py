"""Runs tasks side by side, and yields their slices in order, whatever befalls the workers."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import NamedTuple, Protocol

from dnfcount.batch.job import Job
from dnfcount.batch.tasks import Slice, Task
from dnfcount.errors import DnfError
from dnfcount.model.control import POLL_SECONDS, Flag

_MOST_WAITING = 256  # finished slices held back behind a slow task


class Pool(Protocol):
    """Workers that all have the job."""

    @property
    def job(self) -> Job: ...

    @property
    def width(self) -> int:
        """How many tasks run at once."""

    def submit(self, task: Task) -> Future[Slice]: ...

    def interrupt(self) -> bool:
        """Ask running tasks to stop. Returns whether their partial results will come."""

    def restart(self) -> None:
        """Replace the workers, after one has died."""


class _Entry(NamedTuple):
    """`task` is kept only while it may have to run again, since it can hold a whole file."""

    task: list[Task]
    future: Future[Slice]


def in_order(tasks: Iterator[Task | Slice], pool: Pool, cancel: Flag) -> Iterator[Slice]:
    """A Slice among the tasks just waits its turn. After `cancel`, no further task starts."""
    queue: deque[_Entry] = deque()
    running: set[Future[Slice]] = set()
    while True:
        running = {future for future in running if not future.done()}
        if cancel.is_set():
            tasks = iter(())
            if not pool.interrupt():
                yield from (_outcome(entry, pool) for entry in queue if _succeeded(entry.future))
                return
        while len(running) < 2 * pool.width and len(queue) < _MOST_WAITING + 2 * pool.width:
            if (task := next(tasks, None)) is None:
                break
            queue.append(_start(task, pool))
            running.add(queue[-1].future)
        if not queue:
            return
        if not queue[0].future.done():
            wait(running, POLL_SECONDS, FIRST_COMPLETED)
        elif _broken(queue[0].future):
            pool.restart()
            queue = deque(_alone(entry, pool, cancel) for entry in queue)
        else:
            yield _outcome(queue.popleft(), pool)


def _start(task: Task | Slice, pool: Pool) -> _Entry:
    future: Future[Slice] = Future()
    if isinstance(task, Slice):
        future.set_result(task)
        return _Entry([], future)
    try:
        future = pool.submit(task)
    except Exception as problem:  # a broken pool, or a scheduler that has gone
        future.set_exception(problem)
    kept = [task]
    future.add_done_callback(lambda done: kept.clear() if _succeeded(done) else None)
    return _Entry(kept, future)


def _alone(entry: _Entry, pool: Pool, cancel: Flag) -> _Entry:
    """A death fails every task in a process pool. Run alone, only the culprit fails again."""
    tasks = entry.task.copy()
    if not _broken(entry.future):
        return entry
    entry = _start(tasks[0], pool)
    while not entry.future.done():
        wait([entry.future], POLL_SECONDS)
        if cancel.is_set() and not pool.interrupt():
            entry.future.cancel()
    if _broken(entry.future):
        pool.restart()
    return _start(_outcome(entry, pool), pool)


def _succeeded(future: Future[Slice]) -> bool:
    return future.done() and not future.cancelled() and future.exception() is None


def _broken(future: Future[Slice]) -> bool:
    return not future.done() or future.cancelled() or isinstance(future.exception(), BrokenExecutor)


def _outcome(entry: _Entry, pool: Pool) -> Slice:
    try:
        return entry.future.result()
    except BrokenExecutor:
        cause = "its worker died, perhaps out of memory"
    except DnfError as problem:
        cause = str(problem)
    except Exception as problem:
        cause = f"its worker failed: {problem!r}"
    return entry.task[0].failed(pool.job, DnfError(cause))
