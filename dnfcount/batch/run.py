"""Turns files into rows, in order: here, over local processes, or on a cluster."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from dnfcount.batch.files import Found, snapshot
from dnfcount.batch.job import Job
from dnfcount.batch.tasks import (
    Backlog,
    ChunkTask,
    FileTask,
    Finished,
    Item,
    Origin,
    Rows,
    Skipped,
    Slice,
    Task,
)
from dnfcount.errors import DnfError
from dnfcount.model.control import Control, Flag
from dnfcount.reading.formulas import endings
from dnfcount.reading.source import name_of

if TYPE_CHECKING:
    from dnfcount.batch.cluster import Cluster
    from dnfcount.batch.ordering import Pool


class Run(NamedTuple):
    """Close a generator of rows to end its workers."""

    job: Job
    cancel: Flag
    finished: Callable[[str], Finished]  # by a file's name
    cluster: "Cluster | None" = None

    def one_file(self, path: str, control: Control) -> Generator[Rows, None, None]:
        """Counts here, with every core. Workers take over if many formulas prove to be slow."""
        task = self._task(path, control.jobs)
        backlog = Backlog(task.items(self.job, control), self.job, control, self.cancel)
        shared = self.cluster is not None or control.jobs > 1
        with ExitStack() as stack:
            while entries := backlog.count_slice():
                yield Rows(task.origin, entries)
                if self.cancel.is_set():
                    return
                if shared and backlog.is_slow and (ahead := backlog.look_ahead()) > 1:
                    job = self.job._replace(reading={})  # spares a cluster the probability table
                    if pool := self._pool(job, min(control.jobs, ahead), stack):
                        yield from self._chunks(task.origin, backlog.rest(), backlog.pace, pool)
                        return
                    shared = False

    def many_files(self, files: Iterator[Found]) -> Generator[Rows, None, None]:
        cores = self.job.options.cores
        first = list(islice(files, cores))
        files = chain(first, files)
        # A DIMACS file holds one formula, so it has no work for a second worker.
        one_each = all(found.path.lower().endswith(endings(None)) for found in first)
        with ExitStack() as stack:
            if pool := self._pool(self.job, len(first) if one_each else cores, stack):
                threads = 1 if self.cluster else max(1, cores // min(len(first), pool.width))
                yield from self._rows((self._prepared(found, threads) for found in files), pool)
                return
        for path, problem in files:
            if self.cancel.is_set():
                return
            if problem:
                yield self._task(path, 1).failed(self.job, problem).rows
            else:
                yield from self.one_file(path, self._control())

    def _control(self) -> Control:
        return Control(1, self.job.options.timeout, self.cancel)

    def _task(self, path: str, threads: int) -> FileTask:
        return FileTask(path, self.finished(name_of(path)), threads)

    def _pool(self, job: Job, width: int, stack: ExitStack) -> "Pool | None":
        """None if the system lets no worker start, in which case this process does the work."""
        if self.cluster:
            return self.cluster.pool(job)
        from dnfcount.batch.processes import PoolError, Processes

        try:
            return stack.enter_context(closing(Processes(job, width)))
        except PoolError:
            return None

    def _prepared(self, found: Found, threads: int) -> FileTask | Slice:
        """A worker gets the file's bytes if it could not open the file itself."""
        task = self._task(found.path, threads)
        if found.problem:
            return task.failed(self.job, found.problem)
        if self.cluster or task.stream:
            try:
                task.taken = snapshot(found.path, self._control())
            except (DnfError, MemoryError) as problem:
                return task.failed(self.job, problem)
        return Slice(Rows(task.origin, [Skipped(None)]), []) if task.is_finished(self.job) else task

    def _chunks(
        self, origin: Origin, items: Iterator[Item], pace: int, pool: "Pool"
    ) -> Iterator[Rows]:
        """`pace` is how many of these formulas a slice of time gets through."""
        size = max(1, pace // 2)
        threads = 1 if self.cluster else max(1, self.job.options.cores // pool.width)
        chunks = iter(lambda: list(islice(items, size)), [])
        return self._rows((ChunkTask(origin, chunk, threads) for chunk in chunks), pool)

    def _rows(self, tasks: Iterator[Task | Slice], pool: "Pool") -> Iterator[Rows]:
        from dnfcount.batch.ordering import in_order

        for rows, rest in in_order(tasks, pool, self.cancel):
            yield rows
            if rest:
                pace = min(len(rows.entries), len(rest))
                yield from self._chunks(rows.origin, iter(rest), pace, pool)
