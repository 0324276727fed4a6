"""Karp-Luby: draw a clause by weight, then an assignment that satisfies it.

An assignment that satisfies L clauses can be reached in L ways. The textbook estimator scores 1 if
the drawn clause is the first of them. Here it scores 1 / min(L, r) if the drawn clause is among
the first r. Either way an assignment's L scores add up to 1, so the mean is P(formula) / W, where
W is the sum of the clauses' probabilities. That is at least 1 / clauses, which makes an FPRAS.

A larger r lowers the variance, and the scan still ends once every lane has met r clauses. With a
head, only the other clauses are drawn, and the mean is P(formula and not head) / their W.

Karp, Luby and Madras, "Monte-Carlo approximation algorithms for enumeration problems", 1989.
"""

import cython
from cython.cimports.dnfcount.model.types import Row, i32, i64
from cython.cimports.dnfcount.sampling.lanes import Block, Estimator, Scanner, Urn, lane_of


@cython.final
@cython.cclass
class KarpLuby(Estimator):  # type: ignore[misc]
    urn: Urn

    def __init__(self, block: Block, formula: Scanner, r: int, most_hits: int, urn: Urn) -> None:
        super().__init__(block, formula, r, most_hits)
        self.urn = urn

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw(self, block: Block) -> cython.void:
        self.urn.draw(block)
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
