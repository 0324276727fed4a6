"""Adds up how likely the clauses around a clause are, once its literals are known."""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import Doubles, DoublesIn, Ints, IntsIn, i32, i64
from cython.cimports.libc.math import exp2


@cython.final
@cython.cclass
class Neighbours:
    """A clause's *neighbours* are the others that share a variable with it.

    The first two arguments are those of `Clauses`, and the next two are from `ZddBuilder`.
    Probabilities are base-2 logarithms, which are finite for literals. It serves one thread.
    """

    literals: IntsIn
    offsets: IntsIn
    starts: IntsIn
    occurrences: IntsIn
    clause_logs: DoublesIn
    literal_logs: DoublesIn
    met: Ints  # the neighbours of the clause in hand
    marks: Ints  # by clause: 0 if it is not among those, else 1 plus its literals that clash
    rests: Doubles  # by clause: the probability of its literals on other variables

    def __init__(
        self, literals: Any, offsets: Any, starts: Any, occurrences: Any, logs: Any, by_code: Any
    ) -> None:
        self.literals, self.offsets = literals, offsets
        self.starts, self.occurrences = starts, occurrences
        self.clause_logs, self.literal_logs = logs, by_code
        self.met, self.marks = np.zeros((2, len(logs) + 1), np.int32)
        self.rests = np.empty(len(logs))

    def weights(self, clauses: IntsIn) -> Any:
        """For each, a bound on the chance that a neighbour holds if all but one literal do."""
        totals: Doubles = np.zeros(clauses.shape[0])
        index: i64
        at: i64
        with cython.nogil:
            for index in range(clauses.shape[0]):
                for at in range(self.meet(clauses[index])):
                    other: i32 = self.met[at]
                    if other != clauses[index] and self.marks[other] <= 2:
                        totals[index] += exp2(self.rests[other])
                    self.marks[other] = 0
        return np.asarray(totals)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def meet(self, clause: i32) -> i64:
        """Fill `met`, `marks` and `rests`, for the clause itself too. Returns how many are met."""
        count: i64 = 0
        at: i64
        place: i64
        clash: i32
        for at in range(self.offsets[clause], self.offsets[clause + 1]):
            for clash in range(2):
                code: i32 = self.literals[at] ^ clash
                for place in range(self.starts[code], self.starts[code + 1]):
                    other: i32 = self.occurrences[place]
                    if not self.marks[other]:
                        self.met[count], self.marks[other] = other, 1
                        self.rests[other] = self.clause_logs[other]
                        count += 1
                    self.marks[other] += clash
                    self.rests[other] -= self.literal_logs[code]
        return count
