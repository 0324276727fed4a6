"""Exact samples from the solutions, by rejection.

A lane that scores 1 under the naive sampler, or under the textbook Karp-Luby one, holds a solution
drawn in proportion to its weight: Karp-Luby reaches it through each of its clauses, and keeps only
the first.
"""

from collections.abc import Generator, Iterator

from dnfcount.model import costs
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control
from dnfcount.model.options import Method
from dnfcount.preparing.problem import Problem
from dnfcount.sampling.layout import Kernels, Layout
from dnfcount.sampling.sampler import Sampler


def rejection_sampler(problem: Problem) -> Kernels:
    """Whichever sampler keeps more lanes: at least one in as many as there are clauses."""
    method = Method.KARP_LUBY if problem.weight < 1 else Method.NAIVE
    return Sampler(method, problem, Layout.of(problem.core, problem.distribution)).kernels


def packed_solutions(kernels: Kernels, seed: int, control: Control) -> Generator[Ints, None, None]:
    """Endless batches of solutions over the core's variables, eight to a byte."""
    most = max(1, costs.THREAD_TASK // kernels.block_work)
    next_block = 0

    def tasks() -> Iterator[range]:
        nonlocal next_block
        while True:
            count = min(most, 1 + next_block // 8)
            next_block += count
            yield range(next_block - count, next_block)

    def draw(blocks: range, seed: int) -> Ints:
        with kernels.borrow() as kernel:
            packed: Ints = kernel.solutions(seed, blocks.start, len(blocks))
            return packed

    try:
        yield from control.map(draw, tasks(), lambda: next_block < most, seed)
    finally:
        kernels.abandon()
