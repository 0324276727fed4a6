"""Deadlines, interruption, progress and threads, for one formula."""

import copy
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias, TypeVar

from dnfcount.errors import InterruptError, UnfinishedError
from dnfcount.model.magnitudes import Interval

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Item = TypeVar("Item")
Shared = TypeVar("Shared")
Value = TypeVar("Value")

POLL_SECONDS = 0.05


class Progress(NamedTuple):
    """Where the work stands. While sampling, `estimate` and `bounds` are probabilities."""

    phase: str
    done: float = 0
    total: float | None = None
    estimate: Decimal | None = None
    bounds: Interval | None = None


Watch: TypeAlias = Callable[[Progress], None]


class Flag(Protocol):
    def is_set(self) -> bool: ...


class Workers(Protocol):
    """Other processes, here or on a cluster."""

    @property
    def executor(self) -> "Executor": ...

    @property
    def width(self) -> int:
        """How many tasks run at once."""

    def share(self, value: Any) -> Any:
        """A stand-in to pass to many tasks, so that a large value travels once."""


@contextmanager
def _starting_thread() -> Iterator[None]:
    try:
        yield
    except RuntimeError as problem:  # there is no room for its stack
        raise MemoryError(str(problem)) from None


class Control:
    """Long work calls `check` or `report` often, and waits only through this object."""

    def __init__(
        self,
        jobs: int = 1,
        timeout: float | None = None,
        cancel: Flag | None = None,
        watch: Watch | None = None,
        cluster: Workers | None = None,
    ) -> None:
        self.jobs, self.timeout, self.cluster = jobs, timeout, cluster
        self._cancel, self._watch = cancel, watch
        self._start = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def check(self) -> None:
        if self._cancel is not None and self._cancel.is_set():
            raise InterruptError("interrupted")
        if self.timeout is not None and self.seconds > self.timeout:
            raise UnfinishedError(f"not finished in {self.timeout:g} s")

    def heeding(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items, with a `check` before each."""
        for item in items:
            self.check()
            yield item

    def stretches(self, length: int, step: int = 1 << 16) -> Iterator[slice]:
        """Cuts a long loop into parts, between which the work may be stopped."""
        starts = range(0, length, step)
        return (slice(start, min(length, start + step)) for start in self.heeding(starts))

    def watched_by(self, watch: Watch | None) -> "Control":
        """The same deadline and cores, with its progress sent elsewhere, or nowhere."""
        other = copy.copy(self)
        other._watch = watch
        return other

    def restarted(self, spent: float = 0) -> "Control":
        """The same limits on a new clock, which starts at `spent` seconds."""
        other = Control(self.jobs, self.timeout, self._cancel, self._watch, self.cluster)
        other._start -= spent
        return other

    def show(self, progress: Progress) -> None:
        if self._watch:
            self._watch(progress)

    def report(self, progress: Progress) -> None:
        self.show(progress)
        self.check()

    def map(
        self,
        function: Callable[[Item, Shared], Value],
        items: Iterable[Item],
        light: Callable[[], bool],
        shared: Shared,
        workers: Workers | None = None,
    ) -> Generator[Value, None, None]:
        """`function(item, shared)` for each item, in order, run ahead on threads or `workers`.

        Items run right here for as long as `light()` holds: small jobs start no thread.
        """
        pool, lead = None, 2
        pending: deque[Future[Value]] = deque()
        try:
            for item in items:
                self.check()
                if pool is None and light():
                    yield function(item, shared)
                    continue
                if pool is None:
                    from concurrent.futures import ThreadPoolExecutor

                    pool = workers.executor if workers else ThreadPoolExecutor(self.jobs)
                    shared = workers.share(shared) if workers else shared
                with _starting_thread():
                    pending.append(pool.submit(function, item, shared))
                # The lead grows from 2, since a caller may want only the first few results.
                if len(pending) >= min(lead, 2 * (workers.width if workers else self.jobs)):
                    lead += 1
                    yield self._wait(pending)
            while pending:
                yield self._wait(pending)
        except Exception as problem:
            if workers and pool and not isinstance(problem, UnfinishedError):
                raise UnfinishedError(f"the cluster failed: {problem!r}") from None
            raise
        finally:
            for future in pending:
                future.cancel()
            if pool and not workers:
                pool.shutdown(wait=False)

    def _wait(self, pending: "deque[Future[Value]]") -> Value:
        while True:
            try:
                pending[0].exception(POLL_SECONDS)
            except TimeoutError:
                self.check()
            else:
                return pending.popleft().result()

    def aside_if(self, slow: bool, function: Callable[[], Value]) -> Value:
        return self.aside(function) if slow else function()

    def aside(self, function: Callable[[], Value]) -> Value:
        """Call a function that may block, on a thread that is abandoned if the work must stop."""
        values: list[Value] = []
        problems: list[BaseException] = []

        def run() -> None:
            try:
                values.append(function())
            except BaseException as problem:
                problems.append(problem)

        thread = threading.Thread(target=run, daemon=True)
        with _starting_thread():
            thread.start()
        thread.join(POLL_SECONDS)
        while thread.is_alive():
            self.check()
            thread.join(POLL_SECONDS)
        if problems:
            raise problems.pop()
        return values.pop()
