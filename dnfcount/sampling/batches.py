"""Runs batches of samples on any number of threads or workers, with the same outcome.

Blocks are numbered in order and seeded by their number, and tallies are integers. So how a batch
is cut into tasks, which depends on the machine, cannot change its total.
"""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from dnfcount.model import costs
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control
from dnfcount.sampling.sampler import LANES, Blocks

_LARGEST_BATCH = LANES << 16


class Tally(NamedTuple):
    samples: int
    total: float
    squares: float
    work: int

    def plus(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(self, other, strict=True)))  # type: ignore[arg-type]

    @property
    def mean(self) -> float:
        return self.total / self.samples

    def deviation(self, centre: float) -> float:
        """The sum of (score - centre)**2."""
        return max(0.0, self.squares - 2 * centre * self.total + self.samples * centre**2)


NO_SAMPLES = Tally(0, 0.0, 0.0, 0)


class _Span(NamedTuple):
    first_block: int
    samples: int
    ends_batch: bool


def growing_sizes(total: float = math.inf) -> Iterator[int]:
    """Batch sizes, each a sixteenth of all before it, so that a rule overshoots by little."""
    done = 0
    while done < total:
        size = int(min(total - done, _LARGEST_BATCH, LANES * max(1, done // LANES // 16)))
        yield size
        done += size


def run_batches(
    blocks: Blocks, seed: int, sizes: Iterable[int], control: Control
) -> Generator[Tally, None, None]:
    """A tally for each size, in order. Close the generator to stop the work running ahead."""
    block_work, work_done, blocks_done = blocks.most_work, 0, 0
    remote = control.cluster

    def tasks() -> Iterator[list[_Span]]:
        task: list[_Span] = []
        next_block = room = 0
        for size in sizes:
            while size:
                if not task:  # small at first, since the rule may stop soon
                    most = costs.CLUSTER_TASK if remote else costs.THREAD_TASK
                    room = max(1, min(most // block_work, next_block // 8))
                count = min(room, -(-size // LANES))
                samples = min(size, count * LANES)
                task.append(_Span(next_block, samples, samples == size))
                next_block, room, size = next_block + count, room - count, size - samples
                if not room:
                    yield task
                    task = []
        if task:
            yield task

    def light() -> bool:
        if remote:
            return work_done + block_work < costs.CLUSTER_TASK
        return (work_done if control.jobs > 1 else 0) + block_work < 2 * costs.THREAD_TASK

    counts: Any = 0
    samples = work = 0
    results = control.map(_score, tasks(), light, (blocks, seed), remote)
    try:
        with closing(results):
            for span, span_counts, span_work in (part for task in results for part in task):
                counts, samples = counts + span_counts, samples + span.samples
                work, work_done = work + span_work, work_done + span_work
                blocks_done += -(-span.samples // LANES)
                block_work = work_done // blocks_done
                if span.ends_batch:
                    yield _tally(counts, samples, work, blocks.inverted)
                    counts = samples = work = 0
    finally:
        blocks.abandon()


def _score(task: list[_Span], shared: tuple[Blocks, int]) -> list[tuple[Any, ...]]:
    blocks, seed = shared
    with blocks.kernel() as kernel:
        return [(span, *kernel.score(seed, span.first_block, span.samples)) for span in task]


def _tally(counts: Ints, samples: int, work: int, inverted: bool) -> Tally:
    """`counts[k]` samples scored 1 / k. For a complement, the others score 1 instead."""
    if inverted:
        misses = float(samples - counts[1])
        return Tally(samples, misses, misses, work)
    divisors = np.flatnonzero(counts)
    shares = counts[divisors] / divisors
    return Tally(samples, math.fsum(shares.tolist()), math.fsum((shares / divisors).tolist()), work)
