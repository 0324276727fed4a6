"""The core's clauses as the sampling kernels take them, and the pool that lends kernels out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from dnfcount.model import costs
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.builds import fastest_build
from dnfcount.model.distribution import Distribution
from dnfcount.preparing.clauses import Clauses
from dnfcount.preparing.core import Core

LANES = 512
_HALVINGS_TO_EMPTY = 11.5  # a row of 512 lanes


class Zdd(NamedTuple):
    """As `ZddBuilder` gives them."""

    rows: Ints
    paths: Ints

    def scanner(self, variables: int, halt: Ints, both_ends: bool = False) -> Any:
        scan = fastest_build("dnfcount.sampling.zdd_scan")
        return scan.ZddScanner(self.rows.ravel(), self.paths, variables, both_ends, halt)


class Layout(NamedTuple):
    """With a `zdd`, that is scanned in place of the list."""

    clauses: Clauses
    stages: Ints
    thresholds: Ints
    depth: int
    zdd: Zdd | None = None

    @classmethod
    def of(cls, core: Core, distribution: Distribution) -> "Layout":
        limits: Ints = np.full(len(core.variables), 1 << 63, np.uint64)
        if not distribution.fair:
            limits = thresholds(distribution.logs(core.variables))
        bits_per_literal = max(-float(core.logs.sum()) / len(core.literals), 0.5)
        return cls(
            core.clauses, core.stages, limits, max(2, round(_HALVINGS_TO_EMPTY / bits_per_literal))
        )

    @property
    def most_work(self) -> int:
        """Roughly what a block costs if its scan runs to the end."""
        literals, offsets, variables = self.clauses
        scan = costs.SCANNED_LITERAL * (len(literals) + 2 * len(offsets))
        if self.zdd:
            scan = 2 * costs.SCANNED_NODE * len(self.zdd.rows)
        return scan + 2 * costs.RANDOM_ROW * variables + costs.DRAWN_CLAUSE * LANES

    def block(self) -> Any:
        return fastest_build("dnfcount.sampling.random_block").RandomBlock(
            self.clauses, self.thresholds
        )

    def scanner(self, halt: Ints, count_bits: int = 0, traced: bool = False) -> Any:
        if self.zdd:
            return self.zdd.scanner(self.clauses.variables, halt, count_bits > 0)
        scan = fastest_build("dnfcount.sampling.list_scan")
        return scan.ListScanner(self.clauses, self.stages, self.depth, count_bits, traced, halt)


class Kernels:
    """Lends each thread a kernel, whose rows are reused. It pickles without them.

    `make` takes the flag that halts the kernel's scans. `block_work` is a first guess.
    """

    def __init__(self, make: Callable[[Ints], Any], block_work: int) -> None:
        self._make, self.block_work = make, block_work
        self._halt = np.zeros(1, np.uint8)
        self._idle: list[Any] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernels, (self._make, self.block_work)

    @contextmanager
    def borrow(self) -> Iterator[Any]:
        idle = self._idle
        try:
            kernel = idle.pop()
        except IndexError:
            kernel = self._make(self._halt)
        yield kernel
        idle.append(kernel)

    def abandon(self) -> None:
        """End the scans now running, whose results are then void, and free the rows."""
        self._halt[0] = 1
        self._halt, self._idle = np.zeros(1, np.uint8), []


def thresholds(logs: Floats) -> Ints:
    """P(true) times 2**64 for rows of `Distribution.logs`, worked out from the rarer sign."""
    true, false = logs[..., 0], logs[..., 1]
    rare = np.exp2(np.minimum(true, false) + 64).astype(np.uint64)
    limits: Ints = np.where(true <= false, rare, -np.maximum(rare, 1))
    return limits
