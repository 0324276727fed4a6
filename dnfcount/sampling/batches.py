"""Runs batches of samples on any number of threads or workers, with the same outcome.

Blocks are numbered in order and seeded by their number, and tallies are integers. So how a batch
is cut into tasks, which depends on the machine, cannot change its total.
"""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from dnfcount.model import costs
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control
from dnfcount.sampling.confidence import deviation
from dnfcount.sampling.lanes import QUEUED_BLOCKS
from dnfcount.sampling.layout import LANES, Kernels
from dnfcount.sampling.sampler import Sampler

_LARGEST_BATCH = LANES << 16


class Tally(NamedTuple):
    samples: int
    total: float
    squares: float
    work: int
    hits: tuple[Ints, ...] = ()  # of one batch: clauses that held where a sample scored

    def plus(self, other: "Tally") -> "Tally":
        return Tally(
            self.samples + other.samples,
            self.total + other.total,
            self.squares + other.squares,
            self.work + other.work,
        )

    @property
    def mean(self) -> float:
        return self.total / self.samples

    def deviation(self, centre: float) -> float:
        return float(deviation(self.samples, self.total, self.squares, centre))


NO_SAMPLES = Tally(0, 0.0, 0.0, 0)


class _Span(NamedTuple):
    first_block: int
    samples: int
    ends_batch: bool


class _Scores(NamedTuple):
    span: _Span
    counts: Ints  # `counts[k]` samples scored 1 / k
    hits: Ints
    work: int


def growing_sizes(total: float = math.inf, earlier: int = 0) -> Iterator[int]:
    """Batch sizes, each a sixteenth of all before it, so that a rule overshoots by little."""
    done = 0
    while done < total:
        size = int(
            min(total - done, _LARGEST_BATCH, LANES * max(1, (done + earlier // 4) // LANES // 16))
        )
        yield size
        done += size


def run_batches(
    sampler: Sampler,
    seed: int,
    sizes: Iterable[int],
    control: Control,
    first_block: int = 0,
    earlier_work: int = 0,
) -> Generator[Tally, None, None]:
    """A tally for each size, in order. Close the generator to stop the work running ahead."""
    kernels = sampler.kernels
    block_work, work_done, blocks_done = kernels.block_work, 0, 0
    remote = control.cluster
    # A cut anywhere else would change the work counted.
    grain = QUEUED_BLOCKS if sampler.head else 1

    def tasks() -> Iterator[list[_Span]]:
        task: list[_Span] = []
        next_block = room = 0
        for size in sizes:
            while size:
                if not task:  # small at first, since the rule may stop soon
                    most = costs.CLUSTER_TASK if remote else costs.THREAD_TASK
                    so_far = next_block + earlier_work // block_work
                    room = max(1, min(most // block_work, so_far // 8))
                count = min(-(-room // grain) * grain, -(-size // LANES))
                samples = min(size, count * LANES)
                task.append(_Span(first_block + next_block, samples, samples == size))
                next_block, room, size = next_block + count, room - count, size - samples
                if room <= 0:
                    yield task
                    task = []
        if task:
            yield task

    def light() -> bool:
        if remote:
            return work_done + block_work < costs.CLUSTER_TASK
        so_far = earlier_work + work_done if control.jobs > 1 else 0
        return so_far + block_work < 2 * costs.THREAD_TASK

    batch: list[_Scores] = []
    results = control.map(_score, tasks(), light, (kernels, seed), remote)
    try:
        with closing(results):
            for scores in (part for task in results for part in task):
                batch.append(scores)
                work_done += scores.work
                blocks_done += -(-scores.span.samples // LANES)
                block_work = work_done // blocks_done
                if scores.span.ends_batch:
                    yield _tally(batch, sampler.problem.complement)
                    batch = []
    finally:
        kernels.abandon()


def _score(task: list[_Span], shared: tuple[Kernels, int]) -> list[_Scores]:
    kernels, seed = shared
    with kernels.borrow() as kernel:
        return [_Scores(span, *kernel.run(seed, span.first_block, span.samples)) for span in task]


def _tally(batch: list[_Scores], complement: bool) -> Tally:
    """For a complement, each score is 1 minus the kernel's."""
    spans, all_counts, hits, works = zip(*batch, strict=True)
    samples, counts = sum(span.samples for span in spans), sum(all_counts[1:], all_counts[0])
    divisors = np.flatnonzero(counts)
    scores, counts = 1 / divisors, counts[divisors]
    ones = 0
    if complement:
        scores, ones = 1 - scores, samples - int(counts.sum())
    total, squares = (math.fsum([ones, *(counts * part).tolist()]) for part in (scores, scores**2))
    return Tally(samples, total, squares, sum(works), hits)
