"""The units of work: a file, or a chunk of the formulas of one file.

A task counts for a slice of time and hands back the formulas that are left. So rows come out
steadily, and a file that turns out to hold much work is shared among the workers.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

from dnfcount import api
from dnfcount.batch.files import Snapshot, is_stream, snapshot
from dnfcount.batch.job import Job
from dnfcount.errors import DnfError
from dnfcount.model.control import Control, Flag
from dnfcount.model.formula import Formula
from dnfcount.model.result import Result
from dnfcount.reading.source import name_of

SLICE_SECONDS = 0.2
SLICE_FORMULAS = 256
# Sending a formula to a worker, and its result back, takes the sender about half as long.
SECONDS_WORTH_SENDING = 200e-6


class Skipped(NamedTuple):
    """A formula whose row the store has already."""

    key: str | None


class Origin(NamedTuple):
    file: str
    digest: str | None  # None if nothing needed it, or the file could not be read
    stream: bool


class Rows(NamedTuple):
    """What became of some consecutive formulas of one file."""

    origin: Origin
    entries: list[Result | Skipped]


Item: TypeAlias = Formula | Result | Skipped


class Slice(NamedTuple):
    rows: Rows
    rest: list[Item]


class Finished(NamedTuple):
    """The stored rows of one file that need no new count."""

    keys: Mapping[str | None, Set[str | None]] = {}  # by the digest of the input
    spelled: Callable[[str], str] = str  # how the store writes a key

    def has(self, digest: str | None, key: str | None) -> bool:
        keys = self.keys.get(digest)
        return keys is not None and (None if key is None else self.spelled(key)) in keys


class Backlog:
    """The items of one file that are still to be counted. `control` has timed their reading."""

    def __init__(self, items: Iterable[Item], job: Job, control: Control, cancel: Flag) -> None:
        self._items, self._job, self._control, self._cancel = iter(items), job, control, cancel
        self._next: list[Item] = []
        self._counted, self._seconds = 0, 0.0

    def look_ahead(self) -> int:
        """How many more items there are, up to a slice's worth."""
        self._next += islice(self._items, SLICE_FORMULAS - len(self._next))
        return len(self._next)

    def count_slice(self) -> list[Result | Skipped]:
        """Takes at least one item, if there is any."""
        self.look_ahead()
        formulas = [item for item in self._next if isinstance(item, Formula)]
        alone = self._job.single or (len(formulas) == 1 and formulas[0].key is None)
        results = self._job.results(formulas, self._control if alone else self._control.restarted())
        entries: list[Result | Skipped] = []
        start, interrupted = time.monotonic(), self._cancel.is_set
        for item in self._next:
            entries.append(next(results) if isinstance(item, Formula) else item)
            if time.monotonic() - start > SLICE_SECONDS or interrupted():
                break
        del self._next[: len(entries)]
        self._counted += len(entries)
        self._seconds += time.monotonic() - start
        return entries

    @property
    def pace(self) -> int:
        """How many items a slice of time has been getting through."""
        return int(min(SLICE_FORMULAS, self._counted * SLICE_SECONDS / (self._seconds or 1)))

    @property
    def is_slow(self) -> bool:
        """Whether the rest is worth sending to workers."""
        return self._seconds > max(SLICE_SECONDS, SECONDS_WORTH_SENDING * self._counted)

    def rest(self) -> Iterator[Item]:
        """They may go to a worker, so each takes what it needs of the table and leaves the rest."""
        return map(self._detached, chain(self._next, self._items))

    def _detached(self, item: Item) -> Item:
        if not (isinstance(item, Formula) and item.table):
            return item
        from dnfcount.model.building.widening import asked_about

        try:
            return asked_about(item, self._job.options, Control()).without_table()
        except DnfError as problem:
            return self._job.failure(item.file or "", item.key, problem)


class FileTask:
    def __init__(self, path: str, finished: Finished, threads: int) -> None:
        self.path, self.stream = path, is_stream(path)
        self.taken: Snapshot | None = None  # set beforehand for a worker that cannot open the file
        self._finished, self._threads = finished, threads

    @property
    def origin(self) -> Origin:
        return Origin(name_of(self.path), self.taken.digest if self.taken else None, self.stream)

    def is_finished(self, job: Job) -> bool:
        """Known without reading only for a file that holds a single formula."""
        return "key" not in job.reading and self._finished.has(self.origin.digest, None)

    def items(self, job: Job, control: Control) -> Iterator[Item]:
        """The digest is known once the first has come. A fault in reading is the last item."""
        try:
            if job.stored and not self.taken:
                self.taken = snapshot(self.path, control)
            if self.is_finished(job):
                yield Skipped(None)
                return
            digest, source = self.origin.digest, self.taken.open() if self.taken else self.path
            reading = control.restarted(control.seconds)
            formulas: Iterable[Formula] = (
                [api.read(source, control=reading, **job.reading)]
                if job.single
                else api.read_all(source, control=reading, **job.reading)
            )
            for formula in formulas:
                reading.timeout = None  # from here on, each formula has a clock of its own
                yield Skipped(formula.key) if self._finished.has(digest, formula.key) else formula
        except (DnfError, MemoryError) as problem:
            yield job.failure(name_of(self.path), None, problem, control.seconds)

    def run(self, job: Job, cancel: Flag) -> Slice:
        control = Control(self._threads, job.options.timeout, cancel)
        backlog = Backlog(self.items(job, control), job, control, cancel)
        entries = backlog.count_slice()
        while not (backlog.is_slow or cancel.is_set()) and (more := backlog.count_slice()):
            entries += more
        rest = [] if cancel.is_set() else list(backlog.rest())
        return Slice(Rows(self.origin, entries), rest)

    def failed(self, job: Job, problem: Exception) -> Slice:
        return Slice(Rows(self.origin, [job.failure(name_of(self.path), None, problem)]), [])


class ChunkTask(NamedTuple):
    origin: Origin
    items: list[Item]
    threads: int

    def run(self, job: Job, cancel: Flag) -> Slice:
        control = Control(self.threads, job.options.timeout, cancel)
        backlog = Backlog(self.items, job, control, cancel)
        return Slice(Rows(self.origin, backlog.count_slice()), list(backlog.rest()))

    def failed(self, job: Job, problem: Exception) -> Slice:
        """Several formulas go back, to be tried one by one, so that only the culprit fails."""
        if len(self.items) > 1:
            return Slice(Rows(self.origin, []), self.items)
        [item] = self.items
        if isinstance(item, Formula):
            item = job.failure(self.origin.file, item.key, problem)
        return Slice(Rows(self.origin, [item]), [])


Task: TypeAlias = FileTask | ChunkTask
