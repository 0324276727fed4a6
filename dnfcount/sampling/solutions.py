"""Exact samples from the solutions, by rejection.

A lane that scores 1 under the naive sampler, or under the textbook Karp-Luby one, holds a solution
drawn in proportion to its weight: Karp-Luby reaches it through each of its clauses, and keeps only
the first.
"""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

import numpy as np

from dnfcount.model import costs
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control, Progress
from dnfcount.preparing.problem import Problem
from dnfcount.sampling.karp_luby import karp_luby
from dnfcount.sampling.naive import naive
from dnfcount.sampling.sampler import Blocks


def rejection_sampler(problem: Problem) -> Blocks:
    """Whichever sampler keeps more lanes: at least one in as many as there are clauses."""
    return (karp_luby if problem.weight < 1 else naive)(problem).blocks


def packed_solutions(blocks: Blocks, seed: int, control: Control) -> Generator[Ints, None, None]:
    """Endless batches of solutions over the core's variables, eight to a byte."""
    return _draw(blocks, "solutions", seed, control)


def count_true(blocks: Blocks, seed: int, wanted: int, control: Control) -> tuple[int, Ints]:
    """Draw at least `wanted` solutions. Returns how many, and in how many each variable is true."""
    found, ones = 0, np.zeros(1, np.int64)
    with closing(_draw(blocks, "count_true", seed, control)) as batches:
        while found < wanted:
            control.report(Progress("drawing solutions", found, wanted))
            more, more_ones = next(batches)
            found, ones = found + more, ones + more_ones
    return found, ones


def _draw(blocks: Blocks, output: str, seed: int, control: Control) -> Generator[Any, None, None]:
    most = max(1, costs.THREAD_TASK // blocks.most_work)
    next_block = 0

    def tasks() -> Iterator[tuple[int, int]]:
        nonlocal next_block
        while True:
            count = min(most, 1 + next_block // 8)
            next_block += count
            yield next_block - count, count

    def run(task: tuple[int, int], seed: int) -> Any:
        with blocks.kernel() as kernel:
            return getattr(kernel, output)(seed, *task)

    try:
        yield from control.map(run, tasks(), lambda: next_block < most, seed)
    finally:
        blocks.abandon()
