"""Naive Monte Carlo: draw an assignment, and score 1 if any clause holds.

The mean score is the probability itself, so rare formulas need astronomically many samples.
"""

import cython
from cython.cimports.dnfcount.model.types import Row
from cython.cimports.dnfcount.sampling.lanes import Block, Estimator, count_lanes


@cython.final
@cython.cclass
class Naive(Estimator):  # type: ignore[misc]
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score(self, block: Block, lanes: Row) -> cython.void:
        self.formula.keep_satisfied(block, lanes)
        self.tally[1] += count_lanes(lanes)
