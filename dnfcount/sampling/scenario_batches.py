"""Samples one head and tail under many vectors of probabilities, on any number of threads."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from dnfcount.model import costs
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.control import Control
from dnfcount.sampling.lanes import QUEUED_BLOCKS
from dnfcount.sampling.layout import LANES, Kernels, Layout, Zdd, thresholds
from dnfcount.sampling.sampler import count_bits_for, make_estimator
from dnfcount.sampling.urns import ZddUrn

_BLOCKS_PER_STREAM = 1 << 40


class Request(NamedTuple):
    """Blocks to sample under one vector. Those of different streams are independent."""

    odds: Floats  # rows (P(true), P(false)) for the layout's variables
    guided: bool  # Karp-Luby, or else naive
    stream: int  # under 2**24
    first_block: int
    blocks: int


class _Kernel:
    """One thread's estimators, which read the probabilities from arrays that it overwrites."""

    def __init__(
        self, layout: Layout, head: Zdd | None, tail: Zdd, count_bits: int, halt: Ints
    ) -> None:
        self._thresholds = layout.thresholds.copy()
        self.urn = ZddUrn(tail.rows.ravel(), tail.paths)
        self._make = partial(make_estimator, layout._replace(thresholds=self._thresholds), head)
        self._count_bits, self._halt = count_bits, halt

    @cached_property
    def _naive(self) -> Any:
        return self._make(None, 0, False, self._halt)

    @cached_property
    def _guided(self) -> Any:
        return self._make(self.urn, self._count_bits, False, self._halt)

    def run(self, request: Request, limits: Ints, seed: int) -> Any:
        self._thresholds[:] = limits
        if request.guided:
            self.urn.weigh(request.odds.ravel())
        first_block = request.stream * _BLOCKS_PER_STREAM + request.first_block
        estimator = self._guided if request.guided else self._naive
        return estimator.run(seed, first_block, request.blocks * LANES)


class ScenarioRunner:
    """`tail` has every clause that the layout scans, but for those of the `head`."""

    def __init__(self, layout: Layout, head: Zdd | None, tail: Zdd, eps: float, seed: int) -> None:
        self._seed = seed
        self._count_bits = bits = count_bits_for(layout, eps)
        self._kernels = Kernels(partial(_Kernel, layout, head, tail, bits), layout.most_work)
        self.block_work = layout.most_work  # a guess, and usually too high
        # A random number has 53 bits, and each literal of the ZDD's trie can lose a few of those.
        self.bias = len(layout.clauses.literals) * 2.0**-50
        self.request_work = costs.SWEEP_REQUEST + costs.SUMMED_NODE * len(tail.rows)

    def tail_weights(self, odds: Floats) -> Floats:
        """For each vector of `odds`, the sum of the probabilities of the tail's clauses."""
        with self._kernels.borrow() as kernel:
            return np.array([kernel.urn.weigh(each.ravel()) for each in odds])

    def run(self, requests: list[Request], control: Control) -> tuple[Floats, Floats, int]:
        """For each request, the sum of its scores and that of their squares. Also the work."""
        counts = np.zeros((len(requests), (1 << self._count_bits) + 1), np.int64)
        guess = sum(self.request_work + each.blocks * self.block_work for each in requests)
        light, work = control.jobs == 1 or guess < 2 * costs.THREAD_TASK, 0
        for task in control.map(self._score, self._tasks(requests), lambda: light, None):
            for index, tally, steps in task:
                counts[index, : len(tally)] += tally
                work += steps
        scores = 1 / np.arange(1, counts.shape[1])
        return (counts[:, 1:] * scores).sum(axis=1), (counts[:, 1:] * scores**2).sum(axis=1), work

    def _tasks(self, requests: list[Request]) -> Iterator[list[tuple[int, Request]]]:
        """Short requests share a task, and a long one is cut into several."""
        task, work, block_work = [], 0.0, self.block_work
        most = max(1, min(QUEUED_BLOCKS, costs.THREAD_TASK // block_work))
        for index, request in enumerate(requests):
            for start in range(0, request.blocks, most):
                blocks = min(most, request.blocks - start)
                first_block = request.first_block + start
                task.append((index, request._replace(first_block=first_block, blocks=blocks)))
                work += self.request_work + blocks * block_work
                if work >= costs.THREAD_TASK:
                    yield task
                    task, work = [], 0.0
        if task:
            yield task

    def _score(self, task: list[tuple[int, Request]], _: None) -> list[tuple[int, Ints, int]]:
        with np.errstate(divide="ignore"):
            limits = thresholds(np.log2([request.odds for _, request in task]))
        found = []
        with self._kernels.borrow() as kernel:
            for (index, request), own in zip(task, limits, strict=True):
                tally, _, work = kernel.run(request, own, self._seed)
                found.append((index, tally, work))
        return found
