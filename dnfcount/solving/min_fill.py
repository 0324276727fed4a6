"""Elimination orders by the randomised min-fill heuristic (Kjaerulff, 1990).

In the primal graph, variables are neighbours if they share a clause. Eliminating one makes its
neighbours each other's, and the edges that this adds are its *fill*. The variable with the least
fill goes next. The graph is a bit matrix, of which only the words in use are stored.
"""

from collections.abc import Callable
from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import (
    IntPointer,
    IntPointerIn,
    IntsIn,
    bit_count,
    f64,
    i32,
    i64,
    lowest_bit,
    u64,
)
from cython.cimports.dnfcount.solving.buckets import MOST_WIDTH
from cython.cimports.dnfcount.solving.min_fill import Word
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memset

from dnfcount.model import costs

GRAPH_WORD = cython.declare(i64, costs.GRAPH_WORD)
UNCACHED_GRAPH_WORD = cython.declare(i64, costs.UNCACHED_GRAPH_WORD)
FRESH_WORD = cython.declare(i64, int(24 * costs.FRESH_BYTE))
CACHED_WORDS = cython.declare(i64, 1 << 20)
RATED_VARIABLE = cython.declare(i64, costs.RATED_VARIABLE)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def bit_of(variable: i32) -> u64:
    return cython.cast(u64, 1) << (variable & 63)


@cython.final
@cython.cclass
class MinFill:
    """Scratch space for packed formulas (see `splitting`) over up to so many variables.

    Long work calls `check`, which may raise to end it. The object is then of no more use.
    """

    def __init__(self, variables: int, check: Callable[[], None] | None) -> None:
        self.check = check
        self.numbers, self.origins, self.sequence = np.zeros((3, variables), np.int32)
        self.first_slots, self.degrees = np.empty((2, variables), np.int32)
        self.touched, self.loads = np.empty(variables, np.uint8), np.empty(variables)
        self.left, self.keys, self.heap = np.empty((3, variables), np.uint64)
        self.spread: Any = 8
        self.work: Any = 0
        self.most_work: Any = INFINITY

    def __dealloc__(self) -> None:
        free(self.words)

    def order(
        self, formula: IntsIn, seed: u64, sweep: cython.bint, most_cells: f64, most_work: f64
    ) -> Any:
        """An order whose tables have at most so many cells in all, or None.

        With `sweep`, the next variable is taken from beside those eliminated. That keeps a single
        frontier, which suits grids. It gives up soon after `work` has passed `most_work`.
        """
        self.random, self.sweep, self.most_work = seed, sweep, most_work
        cells: f64 = self.find(cython.address(formula[0]), formula.shape[0], MOST_WIDTH, most_cells)
        return None if cells == INFINITY else np.array(self.sequence[: self.count])

    def find(self, formula: IntPointerIn, size: i64, widest: i64, most_cells: f64) -> f64:
        """Fill `sequence` and `loads`. Returns the cells, or infinity past either limit."""
        at: i64
        start: i64 = 0
        self.count, self.widest = 0, widest
        while start < size:
            for at in range(start + 1, start + 1 + formula[start]):
                if not self.numbers[formula[at] >> 1]:
                    self.origins[self.count] = formula[at] >> 1
                    self.count += 1
                    self.numbers[formula[at] >> 1] = self.count
            start += formula[start] + 1
        self.work += size
        while True:
            cells: f64 = self.eliminate(most_cells) if self.build(formula, size) else INFINITY
            overflowed: cython.bint = 2 * self.filled > self.mask and self.stride > self.spread
            if not overflowed or self.work > self.most_work:
                break
            self.spread *= 4
        for at in range(self.count):
            self.numbers[self.origins[at]] = 0
        return cells

    def busiest(self) -> i32:
        """The variable that is in the most cells of the order just found."""
        best: i64 = 0
        at: i64
        for at in range(self.count):
            if self.loads[at] > self.loads[best]:
                best = at
        return self.origins[best]

    def build(self, formula: IntPointerIn, size: i64) -> cython.bint:
        """Make the graph. False if it overflows, or is too dense for any order to be of use."""
        row_words: i64 = (self.count + 63) >> 6
        start: i64 = 0
        at: i64
        self.stride: Any = row_words if row_words <= self.spread else 0x9E3779B1  # else a hash
        self.mask: Any = 63
        while self.mask < self.count * min(row_words, self.spread):
            self.mask = 2 * self.mask + 1
        self.word_work: Any = GRAPH_WORD if self.mask < CACHED_WORDS else UNCACHED_GRAPH_WORD
        if self.mask >= self.capacity:
            free(self.words)
            self.words: Any = cython.cast(
                cython.pointer[Word], malloc((self.mask + 1) * cython.sizeof(Word))
            )
            self.capacity: Any = self.mask + 1 if self.words else 0
            if not self.words:
                raise MemoryError
        if self.mask >= CACHED_WORDS:
            self.work += (self.mask + 1) * FRESH_WORD
            if self.work > self.most_work:
                return False
        memset(self.words, 0, (self.mask + 1) * cython.sizeof(Word))
        self.filled: Any = 0
        for at in range(self.count):
            self.first_slots[at], self.left[at] = -1, ~cython.cast(u64, 0)
            self.degrees[at] = self.touched[at] = 0
        while start < size:
            if formula[start] > self.widest or self.filled > 2 * self.widest * self.count:
                return False
            self.member_count, self.column_count = formula[start], 0
            for at in range(self.member_count):
                variable: i32 = self.numbers[formula[start + 1 + at] >> 1] - 1
                self.members[at] = variable
                place: i64 = 0
                while place < self.column_count and self.columns[place] != variable >> 6:
                    place += 1
                if place == self.column_count:
                    self.columns[place], self.masks[place] = variable >> 6, 0
                    self.column_count += 1
                self.masks[place] |= bit_of(variable)
            if not self.connect():
                return False
            start += formula[start] + 1
        ends: i64 = 0
        for at in range(self.count):
            ends += self.degrees[at]
        return ends <= self.count * min(2 * self.widest, self.count)

    def eliminate(self, most_cells: f64) -> f64:
        around = cython.declare(i32[64])
        cells: f64 = 0
        variable: i32
        placed: i64
        at: i64
        self.heap_size: Any = 0
        for variable in range(self.count):
            if self.work > self.most_work:
                return INFINITY
            self.loads[variable] = 0
            self.rate(variable)
        for placed in range(self.count):
            if placed & 1023 == 1023 and self.check is not None:
                self.check()
            variable = self.pop()
            if variable < 0:
                return INFINITY
            self.sequence[placed], self.keys[variable] = self.origins[variable], 0
            self.left[variable >> 6] ^= bit_of(variable)
            self.take_neighbours(variable)
            count: i64 = self.member_count
            last: cython.bint = placed + count + 1 == self.count  # the rest will be a clique
            table: f64 = cython.cast(u64, 2 + 2 * last) << count
            cells += table
            if cells > most_cells or not (last or self.connect()):
                return INFINITY
            self.loads[variable] += table
            for at in range(count):
                around[at] = self.members[at]
                self.loads[around[at]] += table
                self.degrees[around[at]] -= 1
                self.touched[around[at]] = 1
            for at in range(count):
                if last:
                    self.sequence[placed + 1 + at] = self.origins[around[at]]
                else:
                    self.rate(around[at])
            if last:
                break
        return cells

    def word(self, row: i32, column: i32) -> cython.pointer[Word]:
        """The word's slot, or the empty one where it would go."""
        place: u64 = (row * self.stride + column) & self.mask
        while self.words[place].row and (
            self.words[place].row != row + 1 or self.words[place].column != column
        ):
            place = (place + 1) & self.mask
        return self.words + place

    def connect(self) -> cython.bint:
        """Make the variables in hand each other's neighbours. False at a limit of words or work."""
        at: i64
        place: i64
        self.work += self.word_work * self.member_count * self.column_count
        if self.work > self.most_work:
            return False
        for at in range(self.member_count):
            if 2 * self.filled > self.mask and self.stride > self.spread:
                return False
            row: i32 = self.members[at]
            for place in range(self.column_count):
                word: cython.pointer[Word] = self.word(row, self.columns[place])
                if not word.row:
                    word.row, word.column = row + 1, self.columns[place]
                    self.filled += 1
                new: u64 = self.masks[place] & ~word.bits
                new &= ~bit_of(row) if word.column == row >> 6 else new
                if new and not word.bits:
                    word.next_slot, self.first_slots[row] = self.first_slots[row], word - self.words
                word.bits |= new
                self.degrees[row] += bit_count(new)
        return True

    def take_neighbours(self, variable: i32) -> cython.void:
        """Take in hand the neighbours that are left, and unlink the words that have none."""
        link: IntPointer = cython.address(self.first_slots[variable])
        count: i64 = 0
        self.column_count = 0
        while link[0] >= 0:
            word: cython.pointer[Word] = self.words + link[0]
            word.bits &= self.left[word.column]
            bits: u64 = word.bits
            if not bits:
                link[0] = word.next_slot
                continue
            self.columns[self.column_count], self.masks[self.column_count] = word.column, bits
            self.column_count += 1
            while bits:
                self.members[count] = 64 * word.column + lowest_bit(bits)
                count, bits = count + 1, bits & (bits - 1)
            link = cython.address(word.next_slot)
        self.member_count = count

    def rate(self, variable: i32) -> i32:
        """Queue the variable by its fill, with ties and near ties broken at random."""
        at: i64
        place: i64
        self.keys[variable] = 0
        if self.degrees[variable] > self.widest:
            return 0
        self.take_neighbours(variable)
        missing: u64 = -self.member_count
        for place in range(self.column_count):
            for at in range(self.member_count):
                known: u64 = self.word(self.members[at], self.columns[place]).bits
                missing += bit_count(self.masks[place] & ~known)
        self.work += RATED_VARIABLE + self.word_work * self.member_count * self.column_count
        self.random = self.random * cython.cast(u64, 6364136223846793005) + 1
        noise: u64 = self.random >> 56
        priority: u64 = 1 + missing // 2 * (1024 + noise) + 32 * self.member_count + (noise >> 3)
        if self.sweep and not self.touched[variable]:
            priority += 1 << 24
        self.keys[variable] = priority << 32 | variable
        if self.heap_size == self.heap.shape[0]:
            self.heap = np.resize(self.heap, 2 * self.heap_size)
        at = self.heap_size
        while at and self.heap[(at - 1) >> 1] > self.keys[variable]:
            self.heap[at] = self.heap[(at - 1) >> 1]
            at = (at - 1) >> 1
        self.heap[at] = self.keys[variable]
        self.heap_size += 1
        return 0

    def pop(self) -> i32:
        """The queued variable of least priority, or -1. Outdated entries are passed over."""
        while self.heap_size:
            top: u64 = self.heap[0]
            self.heap_size -= 1
            last: u64 = self.heap[self.heap_size]
            at: i64 = 0
            child: i64 = 1
            while child < self.heap_size:
                child += self.heap[child + 1] < self.heap[child]
                if self.heap[child] >= last:
                    break
                self.heap[at], at, child = self.heap[child], child, 2 * child + 1
            self.heap[at] = last
            if self.keys[cython.cast(i32, top)] == top:
                return cython.cast(i32, top)
        return -1
