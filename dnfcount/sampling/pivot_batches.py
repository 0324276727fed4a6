"""Runs the estimators of `pivots` on any number of threads, with the same outcome."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from dnfcount.model import costs
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.control import Control
from dnfcount.preparing.clauses import Clauses
from dnfcount.preparing.zdd import ZddBuilder
from dnfcount.sampling.layout import LANES, Kernels, Layout, Zdd
from dnfcount.sampling.pivots import ClausePivots, LiteralPivots, SharedPivots, literal_weights
from dnfcount.sampling.urns import ListUrn, running_weights

_FIRST_BLOCK = 1 << 62  # the count has the same seed, and its samplers stay far below this
_BLOCKS_PER_STREAM = 1 << 44


class LiteralClauses(NamedTuple):
    """Each literal's clauses, as `ZddBuilder` lists them and `literal_weights` weighs them."""

    starts: Ints
    occurrences: Ints
    clause_logs: Floats  # as `tail_logs` gives them
    cumulative: Floats
    log_weights: Floats

    @classmethod
    def of(cls, clauses: Clauses, logs: Floats, control: Control) -> "LiteralClauses":
        starts, occurrences = ZddBuilder(*clauses).occurrence_lists()
        control.check()
        return cls(starts, occurrences, logs, *literal_weights(starts, occurrences, logs))


class _Runner:
    """Numbers its blocks in order, and learns what one costs. No two `stream`s share a block."""

    def __init__(self, layout: Layout, seed: int, stream: int, control: Control) -> None:
        self.work = 0
        self._layout, self._seed, self._control = layout, seed, control
        self._first_block = self._next_block = _FIRST_BLOCK + stream * _BLOCKS_PER_STREAM

    @property
    def sample_work(self) -> float:
        blocks = self._next_block - self._first_block
        return (self.work / blocks if self.work else 2 * self._layout.most_work) / LANES

    def _tasks(self, blocks: int) -> Iterator[range]:
        step = max(1, min(int(costs.THREAD_TASK / LANES / self.sample_work), 4096))
        first, self._next_block = self._next_block, self._next_block + blocks
        return (
            range(at, min(at + step, first + blocks)) for at in range(first, first + blocks, step)
        )

    def _light(self) -> bool:
        return self._control.jobs == 1 or self.work < 2 * costs.THREAD_TASK


class CountingRunner(_Runner):
    """For an estimator whose lanes serve many literals. It gives a row of counts for each code."""

    def __init__(
        self,
        make: Callable[[Ints], Any],
        layout: Layout,
        seed: int,
        stream: int,
        control: Control,
    ) -> None:
        super().__init__(layout, seed, stream, control)
        self._kernels = Kernels(make, layout.most_work)

    def run(self, blocks: int) -> Ints:
        """The counts over so many blocks, of which there is at least one."""

        def run_task(task: range, seed: int) -> Any:
            with self._kernels.borrow() as kernel:
                return kernel.run(seed, task.start, len(task))

        total, tasks = np.zeros((), np.int64), self._tasks(blocks)
        for counts, work in self._control.map(run_task, tasks, self._light, self._seed):
            total, self.work = total + counts, self.work + work
        return total


class SharedRunner(CountingRunner):
    def __init__(
        self, layout: Layout, head: Zdd | None, seed: int, stream: int, control: Control
    ) -> None:
        def make(halt: Ints) -> Any:
            covering = head.scanner(layout.clauses.variables, halt) if head else None
            return SharedPivots(layout.block(), layout.scanner(halt), covering)

        super().__init__(make, layout, seed, stream, control)


class ClauseRunner(CountingRunner):
    """`shares` has the part of the lanes that serve each code, or 0 where they may not be used."""

    BIAS = 1e-9  # the most that the urn's 53 bits may move a literal's mean score

    def __init__(
        self, layout: Layout, lists: LiteralClauses, seed: int, stream: int, control: Control
    ) -> None:
        def make(halt: Ints) -> Any:
            return ClausePivots(layout.block(), layout.scanner(halt), ListUrn(cumulative))

        super().__init__(make, layout, seed, stream, control)
        self.shares = np.zeros(len(lists.log_weights))
        if not layout.zdd:
            heaviest = lists.clause_logs.max()
            cumulative = running_weights(np.exp2(lists.clause_logs - heaviest))
            shares = np.exp2(lists.log_weights - heaviest) / cumulative[-1]
            self.shares = shares * (np.diff(lists.starts[:-1]) * 2.0**-51 < self.BIAS * shares)


class LiteralRunner(_Runner):
    def __init__(
        self, layout: Layout, lists: LiteralClauses, seed: int, stream: int, control: Control
    ) -> None:
        super().__init__(layout, seed, stream, control)

        def make(halt: Ints) -> Any:
            arrays = lists.starts, lists.occurrences, lists.cumulative
            return LiteralPivots(layout.block(), layout.scanner(halt), *arrays)

        self._kernels = Kernels(make, layout.most_work)

    def run(self, samples: Ints, guided: bool) -> Ints:
        """How many scored, of so many samples for each code."""
        ends, first, kernels = samples.cumsum(), self._next_block, self._kernels

        def run_task(task: range, seed: int) -> Any:
            start, stop = LANES * (task.start - first), LANES * (task.stop - first)
            least, most = ends.searchsorted([start, stop - 1], "right")
            repeats = np.diff(np.minimum(ends[least : most + 1], stop), prepend=start)
            codes = np.arange(least, least + len(repeats), dtype=np.int32).repeat(repeats)
            with kernels.borrow() as kernel:
                scores, work = kernel.run(seed, task.start, codes, guided)
            return least, np.bincount(codes[scores.view(bool)] - least), work

        hits = np.zeros(len(samples), np.int64)
        tasks = self._tasks(-(-int(ends[-1]) // LANES))
        for least, some, work in self._control.map(run_task, tasks, self._light, self._seed):
            hits[least : least + len(some)] += some
            self.work += work
        return hits
