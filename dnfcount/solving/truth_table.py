"""Counts a formula over few fair variables by enumeration, 64 assignments to a machine word."""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import IntPointerIn, Words, bit_count, i32, i64, u64

from dnfcount.model import costs

TRUTH_TABLE = cython.declare(i64, costs.TRUTH_TABLE)
MOST_VARIABLES = cython.declare(i32, 27)
MOST_WORK = cython.declare(i64, 300_000_000)
# Past this much work for each literal and clause, it pays to split the formula first.
WORK_PER_CELL = cython.declare(i64, 500)
# Bit b of entry v is whether variable v is true in assignment b.
LANES = cython.declare(
    Words,
    np.array([sum((bit >> v & 1) << bit for bit in range(64)) for v in range(6)], np.uint64),
)


@cython.final
@cython.cclass
class TruthTable:
    """Scratch space for packed formulas (see `splitting`). `bits` is as in `Arithmetic`."""

    def __init__(self, bits: Any) -> None:
        self.bits = bits
        self.ranks = np.zeros(len(bits), np.int32)
        self.met = np.empty(MOST_VARIABLES, np.int32)
        self.words = np.empty(1, np.uint64)
        self.work: Any = 0

    def count(self, cells: IntPointerIn, size: i64) -> Any:
        """The solutions and the assignments, or None if this is not worth it."""
        result = None
        index: i64
        if self.rank_variables(cells, size):
            words: i64 = cython.cast(i64, 1) << max(0, self.variables - 6)
            work: i64 = words + 5 * size + self.mark(cells, size, False)
            if work <= min(MOST_WORK, WORK_PER_CELL * size):
                if words > self.words.shape[0]:
                    self.words = np.empty(words, np.uint64)
                self.words[:words] = 0
                self.mark(cells, size, True)
                solutions: i64 = 0
                for index in range(words):
                    solutions += bit_count(self.words[index])
                self.work += work + TRUTH_TABLE
                result = solutions, 64 * words
        for index in range(self.variables):
            self.ranks[self.met[index]] = 0
        return result

    def rank_variables(self, cells: IntPointerIn, size: i64) -> cython.bint:
        """False as soon as there are too many, or one is not fair."""
        start: i64 = 0
        at: i64
        self.variables: Any = 0
        while start < size:
            for at in range(start + 1, start + 1 + cells[start]):
                variable: i32 = cells[at] >> 1
                if not self.ranks[variable]:
                    if self.variables == MOST_VARIABLES or self.bits[variable] != 1:
                        return False
                    self.met[self.variables] = variable
                    self.variables += 1
                    self.ranks[variable] = self.variables
            start += cells[start] + 1
        return True

    def mark(self, cells: IntPointerIn, size: i64, write: cython.bint) -> i64:
        """How many words the clauses touch in all. With `write`, set their solutions' bits.

        The last six variables met pick a bit in a word, and the others pick the word.
        """
        words: u64 = cython.cast(u64, 1) << max(0, self.variables - 6)
        touched: i64 = 0
        start: i64 = 0
        at: i64
        while start < size:
            bits: u64 = ~cython.cast(u64, 0)
            free: u64 = words - 1
            base: u64 = 0
            count: i64 = words
            for at in range(start + 1, start + 1 + cells[start]):
                place: i32 = self.variables - self.ranks[cells[at] >> 1]
                flip: u64 = -cython.cast(u64, cells[at] & 1)
                if place < 6:
                    bits &= LANES[place] ^ flip
                else:
                    index_bit: u64 = cython.cast(u64, 1) << (place - 6)
                    free, base, count = free ^ index_bit, base | index_bit & ~flip, count >> 1
            subset: u64 = 0
            for _ in range(count if write else 0):
                self.words[base | subset] |= bits
                subset = (subset - free) & free
            touched += count
            start += cells[start] + 1
        return touched
