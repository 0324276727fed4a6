"""Finds whether a packed formula is a product of two formulas over disjoint variables.

In a product, literals of different factors occur together exactly as often as chance would have it.
So the variables that fail this test with some literal are a guess at its factor, which is right for
every read-once formula. The guess is then checked clause by clause. It all takes linear time.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import (
    Bytes,
    IntPointer,
    IntPointerIn,
    Ints,
    i32,
    i64,
    spread,
    u64,
)
from cython.cimports.dnfcount.solving.splitting import Stack

from dnfcount.model import costs

FACTORED_CELL = cython.declare(i64, costs.FACTORED_CELL)


@cython.final
@cython.cclass
class Products:
    """Scratch space for formulas of up to so many variables and clauses."""

    def __init__(self, variables: int, clauses: int) -> None:
        self.counts, self.joint = np.zeros((2, 2 * variables), np.int32)
        self.sides, self.hashes = np.empty(variables, np.uint8), np.empty(2 * clauses, np.uint64)
        self.first, self.second = Stack(), Stack()
        self.work: Any = 0

    def factor(self, formula: IntPointerIn, size: i64) -> cython.bint:
        """Whether it is a product. If so, `first` and `second` hold its factors."""
        clauses: i64 = self.take_sides(formula, size)
        clause: i64
        self.work += FACTORED_CELL * size
        firsts: i64 = self.collect(formula, clauses, 0, self.first)
        seconds: i64 = self.collect(formula, clauses, 1, self.second)
        if firsts * seconds != clauses:
            return False
        self.work += FACTORED_CELL * size
        pairs: Ints = np.zeros(clauses, np.int32)
        met: Bytes = np.zeros(clauses, np.uint8)
        if not self.place(formula, clauses, 0, self.first, firsts, pairs):
            return False
        if not self.place(formula, clauses, 1, self.second, seconds, pairs):
            return False
        for clause in range(clauses):  # as many different pairs as there are pairs
            if met[pairs[clause]]:
                return False
            met[pairs[clause]] = 1
        return True

    def take_sides(self, formula: IntPointerIn, size: i64) -> i64:
        """Guess the first literal's factor, and hash the clauses' parts. Returns the clauses."""
        pivot: i32 = formula[1]
        clauses: i64 = 0
        start: i64 = 0
        at: i64
        while start < size:
            has_pivot: i32 = 0
            for at in range(start + 1, start + 1 + formula[start]):
                has_pivot |= formula[at] == pivot
            for at in range(start + 1, start + 1 + formula[start]):
                self.counts[formula[at]] += 1
                self.joint[formula[at]] += has_pivot
                self.sides[formula[at] >> 1] = 1
            start, clauses = start + formula[start] + 1, clauses + 1
        with_pivot: i64 = self.counts[pivot]
        start = 0
        while start < size:
            for at in range(start + 1, start + 1 + formula[start]):
                code: i32 = formula[at]
                if self.joint[code] * clauses != self.counts[code] * with_pivot:
                    self.sides[code >> 1] = 0
                self.counts[code] = self.joint[code] = 0
            start += formula[start] + 1
        start = 0
        clause: i64
        for clause in range(clauses):
            self.hashes[2 * clause] = self.hashes[2 * clause + 1] = 0
            for at in range(start + 1, start + 1 + formula[start]):
                self.hashes[2 * clause + self.sides[formula[at] >> 1]] += spread(formula[at])
            start += formula[start] + 1
        return clauses

    def collect(self, formula: IntPointerIn, clauses: i64, side: i32, factor: Stack) -> i64:
        """Copy this side of the clauses whose other side is the first's. 0 if one is empty."""
        count: i64 = 0
        clause: i64
        at: i64
        factor.size = 0
        for clause in range(clauses):
            if self.hashes[2 * clause + 1 - side] == self.hashes[1 - side]:
                factor.reserve(formula[0] + 1)
                width: IntPointer = factor.cells + factor.size
                factor.push(0)
                for at in range(1, formula[0] + 1):
                    if self.sides[formula[at] >> 1] == side:
                        factor.push(formula[at])
                        width[0] += 1
                if not width[0]:
                    return 0
                count += 1
            formula += formula[0] + 1
        return count

    def place(
        self, formula: IntPointerIn, clauses: i64, side: i32, factor: Stack, count: i64, pairs: Ints
    ) -> cython.bint:
        """Find this side of every clause in the factor, and append its index there to `pairs`."""
        mask: u64 = (1 << int(2 * count).bit_length()) - 1
        slots: Ints = np.zeros(2 * (mask + 1), np.int32)  # rows (start + 1, index)
        start: i64 = 0
        index: i64
        at: i64
        slot: u64
        for index in range(count):
            slot = 0
            for at in range(start + 1, start + 1 + factor.cells[start]):
                slot += spread(factor.cells[at])
            slot = slot >> 32 & mask
            while slots[2 * slot]:
                slot = (slot + 1) & mask
            slots[2 * slot], slots[2 * slot + 1] = start + 1, index
            start += factor.cells[start] + 1
        for index in range(clauses):
            slot = self.hashes[2 * index + side] >> 32 & mask
            while True:
                if not slots[2 * slot]:
                    return False
                known: IntPointerIn = factor.cells + slots[2 * slot] - 1
                matched: i64 = 0
                equal: cython.bint = True
                for at in range(1, formula[0] + 1):
                    if self.sides[formula[at] >> 1] == side:
                        matched += 1
                        equal = equal and matched <= known[0] and known[matched] == formula[at]
                if equal and matched == known[0]:
                    break
                slot = (slot + 1) & mask
            pairs[index] = pairs[index] * count + slots[2 * slot + 1]
            formula += formula[0] + 1
        return True
