"""Karp-Luby: draw a clause by weight, then an assignment that satisfies it.

An assignment that satisfies L clauses can be reached in L ways. The textbook estimator scores 1 if
the drawn clause is the first of them. Here it scores 1 / min(L, r) if the drawn clause is among
the first r. Either way an assignment's L scores add up to 1, so the mean is P(formula) / W, where
W is the sum of the clauses' probabilities. That is at least 1 / clauses, which makes an FPRAS.

A larger r lowers the variance, and the scan still ends once every lane has met r clauses. With a
head, only the other clauses are drawn, and the mean is P(formula and not head) / their W.

Karp, Luby and Madras, "Monte-Carlo approximation algorithms for enumeration problems", 1989.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import DoublesIn, Row, f64, i32, i64, u64
from cython.cimports.dnfcount.sampling.lanes import Block, Estimator, Scanner, lane_of

from dnfcount.model import costs

DRAWN_CLAUSE = cython.declare(i64, costs.DRAWN_CLAUSE)


def running_weights(weights: Any) -> Any:
    """Entry i is the weight of the last i + 1 clauses. From the light end, no weight is lost."""
    return np.cumsum(weights[::-1])


@cython.final
@cython.cclass
class KarpLuby(Estimator):  # type: ignore[misc]
    """`cumulative` is from `running_weights`."""

    cumulative: DoublesIn

    def __init__(
        self, block: Block, formula: Scanner, r: int, most_hits: int, cumulative: Any
    ) -> None:
        super().__init__(block, formula, r, most_hits)
        self.cumulative = cumulative

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw(self, block: Block) -> cython.void:
        """Draw each lane's clause by weight: 512 binary searches in step, to overlap misses."""
        coins = cython.declare(u64[512])
        targets = cython.declare(f64[512])
        places = cython.declare(i32[512])
        clauses: i32 = self.cumulative.shape[0]
        unit: f64 = self.cumulative[clauses - 1] / 9223372036854775808.0
        lane: i64
        block.draw_words(coins, 64)
        for lane in range(512):
            targets[lane] = cython.cast(i64, coins[lane] >> 1) * unit
            places[lane] = 0
        span: i32 = clauses
        while span > 1:
            half: i32 = span >> 1
            for lane in range(512):
                passed: i32 = self.cumulative[places[lane] + half - 1] <= targets[lane]
                places[lane] += half & -passed
            span -= half
        for lane in range(512):
            block.drawn[lane] = clauses - 1 - places[lane]
        block.work += 512 * DRAWN_CLAUSE
        block.conditioned = True  # each lane's assignment will satisfy its clause

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score(self, block: Block, lanes: Row) -> cython.void:
        satisfied = cython.declare(i32[512])  # min(L, r), by lane
        lane: i64
        self.formula.keep_among_first(block, lanes, satisfied)
        for lane in range(512):
            self.tally[satisfied[lane]] += lane_of(lanes, lane)  # a score of 1 / min(L, r)
