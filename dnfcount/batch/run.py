"""Counts files side by side, and yields their results in order."""

import io
import os
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack
from typing import TYPE_CHECKING

from dnfcount.batch import processes
from dnfcount.batch.files import Found
from dnfcount.batch.one import count_source
from dnfcount.engine.results import unanswered
from dnfcount.errors import InputError, UnfinishedError
from dnfcount.model.control import POLL_SECONDS, Control, Flag
from dnfcount.model.options import Options
from dnfcount.model.result import Result
from dnfcount.reading.source import Source, name_of, open_source, unreadable

if TYPE_CHECKING:
    from dnfcount.batch.cluster import Cluster

_MOST_WAITING = 256  # finished results held back behind a slow file


class _Shipped(io.BytesIO):
    """A file's bytes, for a worker that cannot open it."""

    def __init__(self, name: str, content: bytes) -> None:
        super().__init__(content)
        self.name = name


def run_batch(
    files: Iterator[Found], options: Options, workers: "processes.Processes | Cluster", cancel: Flag
) -> Generator[Result, None, None]:
    """`options.jobs` is the threads for each file. After `cancel`, no further file starts."""
    queue: deque[tuple[Source, Future[Result]]] = deque()
    running: set[Future[Result]] = set()

    def submit(source: Source) -> Future[Result]:
        try:
            return workers.executor.submit(_count, source, options)
        except Exception as problem:  # a broken pool, or a scheduler that has gone
            return _settled(problem)

    def start(found: Found) -> tuple[Source, Future[Result]]:
        name = name_of(found.path)
        if found.error:
            return name, _settled(unanswered(name, options, "error", found.error))
        if workers.shares_disk and found.path != "-" and os.path.isfile(found.path):
            return name, submit(name)
        control = Control(timeout=options.timeout, cancel=cancel)
        try:
            source = control.aside(lambda: _ship(found.path))
        except InputError as problem:
            return name, _settled(unanswered(name, options, "error", str(problem)))
        except UnfinishedError as stop:
            return name, _settled(unanswered(name, options, "partial", f"{name}: {stop}"))
        future = submit(source)
        # A finished row may wait long behind a slow one, and need not keep the file's bytes.
        future.add_done_callback(lambda done: None if _broken(done) else source.close())
        return source, future

    def alone(source: Source) -> Future[Result]:
        """A death fails every task in a process pool. Run alone, only the culprit fails again."""
        future = submit(source)
        while not future.done():
            wait([future], POLL_SECONDS)
            if cancel.is_set():
                workers.interrupt()
        if _broken(future):
            workers.restart()
        return _settled(_outcome(source, future, options))

    while True:
        running = {future for future in running if not future.done()}
        if cancel.is_set():
            files = iter(())
            if not workers.interrupt():
                yield from (_outcome(*entry, options) for entry in queue if entry[1].done())
                return
        while len(running) < 2 * workers.width and len(queue) < _MOST_WAITING + 2 * workers.width:
            if (found := next(files, None)) is None:
                break
            queue.append(start(found))
            running.add(queue[-1][1])
        if not queue:
            return
        if not queue[0][1].done():
            wait(running, POLL_SECONDS, FIRST_COMPLETED)
        elif _broken(queue[0][1]):
            workers.restart()
            queue = deque((source, alone(source) if _broken(old) else old) for source, old in queue)
        else:
            yield _outcome(*queue.popleft(), options)


def _count(source: Source, options: Options) -> Result:
    if isinstance(source, _Shipped):
        source.seek(0)
    return count_source(source, options, Control(options.cores, options.timeout, processes.cancel))


def _ship(path: str) -> _Shipped:
    try:
        with ExitStack() as stack:
            return _Shipped(name_of(path), open_source(path, stack).read())
    except OSError as problem:
        raise unreadable(name_of(path), problem) from None


def _settled(outcome: Result | BaseException) -> Future[Result]:
    future: Future[Result] = Future()
    if isinstance(outcome, Result):
        future.set_result(outcome)
    else:
        future.set_exception(outcome)
    return future


def _broken(future: Future[Result]) -> bool:
    return not future.done() or future.cancelled() or isinstance(future.exception(), BrokenExecutor)


def _outcome(source: Source, future: Future[Result], options: Options) -> Result:
    try:
        return future.result()
    except Exception as problem:
        name = name_of(source)
        died = isinstance(problem, BrokenExecutor)
        cause = "died, perhaps out of memory" if died else f"failed: {problem!r}"
        return unanswered(name, options, "error", f"{name}: its worker {cause}")
