"""Runs the two estimators of `pivots` on any number of threads, with the same outcome."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from dnfcount.model import costs
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.control import Control
from dnfcount.preparing.clauses import Clauses
from dnfcount.preparing.zdd import ZddBuilder
from dnfcount.sampling.layout import LANES, Kernels, Layout, Zdd
from dnfcount.sampling.pivots import LiteralPivots, SharedPivots, literal_weights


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
    """Numbers its blocks in order, from `first_block`, and learns what one costs."""

    def __init__(self, layout: Layout, seed: int, first_block: int, control: Control) -> None:
        self.work = 0
        self._layout, self._seed, self._control = layout, seed, control
        self._first_block = self._next_block = first_block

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


class SharedRunner(_Runner):
    def __init__(
        self, layout: Layout, head: Zdd | None, seed: int, first_block: int, control: Control
    ) -> None:
        super().__init__(layout, seed, first_block, control)

        def make(halt: Ints) -> Any:
            covering = head.scanner(layout.clauses.variables, halt) if head else None
            return SharedPivots(layout.block(), layout.scanner(halt), covering)

        self._kernels = Kernels(make, layout.most_work)

    def run(self, blocks: int) -> Ints:
        """The counts of `SharedPivots`."""

        def run_task(task: range, seed: int) -> Any:
            with self._kernels.borrow() as kernel:
                return kernel.run(seed, task.start, len(task))

        total = np.zeros((2 * self._layout.clauses.variables, 3), np.int64)
        tasks = self._tasks(blocks)
        for counts, work in self._control.map(run_task, tasks, self._light, self._seed):
            total += counts
            self.work += work
        return total


class LiteralRunner(_Runner):
    def __init__(
        self, layout: Layout, lists: LiteralClauses, seed: int, first_block: int, control: Control
    ) -> None:
        super().__init__(layout, seed, first_block, control)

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
