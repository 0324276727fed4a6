"""One step of the search: condition, drop subsumed clauses, split into components.

A formula here is *packed*: int32 cells, each clause its width and then its codes. Equal clause
sets nearly always pack to equal cells, so the cells serve as a cache key. The C interface is in
`splitting.pxd`.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import (
    IntPointer,
    IntPointerIn,
    Ints,
    IntsIn,
    LongsIn,
    Row,
    i32,
    i64,
    spread,
    u32,
    u64,
)
from cython.cimports.dnfcount.solving.splitting import CERTAIN
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.libc.string import memcpy

from dnfcount.model import costs
from dnfcount.preparing.clauses import Clauses

COUNTED_CELL = cython.declare(i64, costs.COUNTED_CELL)
CONDITIONED_CELL = cython.declare(i64, costs.CONDITIONED_CELL)
COMPARED_CLAUSE = cython.declare(i64, costs.COMPARED_CLAUSE)
SPLIT_CELL = cython.declare(i64, costs.SPLIT_CELL)
# Sorting makes cache keys canonical, which does not repay itself on larger formulas.
LARGEST_SORTED = cython.declare(i64, 4096)
COMPARISONS_PER_LITERAL = cython.declare(i64, 32)
MOST_COMPARISONS = cython.declare(i64, 1 << 22)
WIDEST_SORTED = cython.declare(i64, 64)
# What a clause of each width adds to its variables' scores (after Jeroslow and Wang, 1990).
URGENCIES = cython.declare(LongsIn, (1 + 2.0**32 / 3.0 ** np.arange(32)).astype(np.int64))
SMALLEST_FACTORED = cython.declare(i64, 200)  # cells
UNIT_ROUNDS = cython.declare(i32, 8)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def shell_sort(keys: Row, count: i64) -> cython.void:
    """Quick on keys that are mostly in order, as they are after a step."""
    gap: i64 = 1
    index: i64
    while 24 * gap < count:
        gap = 4 * gap + 1
    while gap:
        for index in range(gap, count):
            key: u64 = keys[index]
            hole: i64 = index
            while hole >= gap and keys[hole - gap] > key:
                keys[hole] = keys[hole - gap]
                hole -= gap
            keys[hole] = key
        gap >>= 2


def pack(clauses: Clauses) -> Any:
    literals: IntsIn = clauses.literals
    offsets: IntsIn = clauses.offsets
    packed: Ints = np.empty(literals.shape[0] + offsets.shape[0] - 1, np.int32)
    clause: i64
    at: i64
    with cython.nogil:
        for clause in range(offsets.shape[0] - 1):
            start: i64 = offsets[clause]
            width: i64 = offsets[clause + 1] - start
            target: IntPointer = cython.address(packed[start + clause])
            target[0] = width
            for at in range(width):
                hole: i64 = at + 1
                while (
                    hole > 1 and width <= WIDEST_SORTED and target[hole - 1] > literals[start + at]
                ):
                    target[hole] = target[hole - 1]
                    hole -= 1
                target[hole] = literals[start + at]
    return np.asarray(packed)


def unpack(cells: IntsIn, variables: int) -> Clauses:
    literals: Ints = np.empty(cells.shape[0], np.int32)
    offsets: Ints = np.zeros(cells.shape[0] + 1, np.int32)
    clauses: i64 = 0
    size: i64 = 0
    with cython.nogil:
        while size + clauses < cells.shape[0]:
            clause: IntPointerIn = cython.address(cells[size + clauses])
            memcpy(cython.address(literals[size]), clause + 1, 4 * cython.cast(i64, clause[0]))
            size += clause[0]
            clauses += 1
            offsets[clauses] = size
    return Clauses(np.asarray(literals)[:size], np.asarray(offsets)[: clauses + 1], variables)


@cython.final
@cython.cclass
class Stack:
    """Cells that grow as needed. A packed formula lies on it followed by its size."""

    def __dealloc__(self) -> None:
        free(self.cells)

    def reserve(self, more: i64) -> i32:
        """Make room for so many pushes. Pointers into the stack are void after this."""
        if self.size + more > self.capacity:
            capacity: i64 = max(self.size + more, self.capacity + self.capacity // 2)
            cells: IntPointer = cython.cast(IntPointer, realloc(self.cells, 4 * capacity))
            if not cells:
                raise MemoryError
            self.cells: Any = cells
            self.capacity: Any = capacity
        return 0

    def push(self, cell: i32) -> cython.void:
        self.cells[self.size] = cell
        self.size: Any = self.size + 1

    def push_all(self, cells: IntPointerIn, size: i64) -> cython.void:
        memcpy(self.cells + self.size, cells, 4 * size)
        self.size += size

    def pop(self) -> i32:
        self.size -= 1
        return self.cells[self.size]


@cython.final
@cython.cclass
class Splitter:
    """Scratch space for any formula within the given numbers of variables, clauses and literals.

    Formulas given to it must have at least one clause, and no empty or contradictory one. It
    pushes *parts*: such formulas over disjoint variables, whose OR is meant. They take at most
    twice the cells of the formula.
    """

    def __init__(self, variables: int, clauses: int, literals: int) -> None:
        self.counts, self.watchers = np.zeros((2, 2 * variables), np.int32)
        self.parents, self.labels, self.assumed = np.zeros((3, variables), np.int32)
        self.scores = np.zeros(variables, np.int64)
        self.marks = np.zeros(2 * variables, np.uint8)
        self.cells = np.empty(clauses + literals + 1, np.int32)
        self.starts, self.links = np.empty((2, clauses + 1), np.int32)
        self.signatures, self.keys = np.empty((2, clauses + 1), np.uint64)
        self.shortened = np.empty(clauses + 1, np.uint8)
        self.part_ends = np.empty(clauses + 1, np.int64)
        self.work: Any = 0

    def components(self, formula: IntPointerIn, size: i64, parts: Stack) -> i32:
        """Push the formula's parts, and return how many there are."""
        self.condition(formula, size, False)
        if self.clauses <= LARGEST_SORTED:
            self.shortened[: self.clauses] = 1
            self.drop_subsumed()
        return self.split(parts)

    def choose(self, formula: IntPointerIn, size: i64, common: Stack) -> i32:
        """Push the literals that every clause has, and return the variable of highest score."""
        clauses: i64 = 0
        best: i32 = 0
        best_score: i64 = 0
        start: i64 = 0
        at: i64
        while start < size:
            urgency: i64 = URGENCIES[min(formula[start], 31)]
            for at in range(start + 1, start + 1 + formula[start]):
                self.counts[formula[at]] += 1
                self.scores[formula[at] >> 1] += urgency
            start += formula[start] + 1
            clauses += 1
        self.may_be_product: Any = False
        for at in range(2, formula[0] + 1 if size >= SMALLEST_FACTORED else 0):
            # Literals of different factors would meet in a whole number of clauses.
            meetings: i64 = cython.cast(i64, self.counts[formula[1]]) * self.counts[formula[at]]
            self.may_be_product |= meetings % clauses == 0
        start = 0
        while start < size:
            for at in range(start + 1, start + 1 + formula[start]):
                code: i32 = formula[at]
                if self.counts[code] == clauses:
                    common.push(code)
                score: i64 = self.scores[code >> 1]
                if score > best_score or (score == best_score and code >> 1 < best):
                    best, best_score = code >> 1, score
                self.counts[code] = self.scores[code >> 1] = 0
            start += formula[start] + 1
        self.work += COUNTED_CELL * size
        return best

    def assume(
        self, formula: IntPointerIn, size: i64, literals: IntPointerIn, count: i64, parts: Stack
    ) -> i32:
        """Push the parts left if the literals hold. Returns how many, or CERTAIN if a clause holds.

        A lone literal becomes a part of its own, and the other clauses may suppose it false.
        """
        bottom: i64 = parts.size
        units: i32 = 0
        rounds: i32
        index: i64
        for rounds in range(UNIT_ROUNDS):
            for index in range(count):
                self.marks[literals[index]] = 1
            undecided: cython.bint = self.condition(formula, size, rounds > 0)
            for index in range(count):
                self.marks[literals[index]] = 0
            formula, size = cython.address(self.cells[0]), self.size
            literals, count = cython.address(self.assumed[0]), 0
            for index in range(self.clauses if undecided and rounds + 1 < UNIT_ROUNDS else 0):
                clause: IntPointer = self.clause(index)
                if clause[0] == 1 and self.marks[clause[1]]:
                    undecided = False
                elif clause[0] == 1 and not self.marks[clause[1] ^ 1]:
                    self.marks[clause[1] ^ 1] = 1
                    self.assumed[count] = clause[1] ^ 1
                    count += 1
                    parts.push_all(clause, 2)
                    parts.push(2)
            if not undecided:
                for index in range(count):
                    self.marks[literals[index]] = 0
                parts.size = bottom
                return CERTAIN
            if not count:
                break
            units += count
        self.drop_subsumed()
        return units + self.split(parts)

    def condition(self, cells: IntPointerIn, size: i64, again: cython.bint) -> cython.bint:
        """Copy a formula with the marked literals true. False if that satisfies a clause.

        With `again`, `cells` is the last copy, and clauses shortened then stay flagged.
        """
        start: i64 = 0
        index: i64 = 0
        at: i64
        self.size: Any = 0
        self.clauses: Any = 0
        self.work += CONDITIONED_CELL * size
        while start < size:
            copy: IntPointer = cython.address(self.cells[self.size])
            old_width: i32 = cells[start]
            width: i32 = 0
            refuted: i32 = 0
            for at in range(start + 1, start + 1 + old_width):
                code: i32 = cells[at]
                copy[width + 1] = code
                width += 1 - self.marks[code]
                refuted |= self.marks[code ^ 1]
            if not refuted:
                if not width:
                    return False
                copy[0] = width
                self.starts[self.clauses] = self.size
                self.shortened[self.clauses] = width < old_width or (
                    again and self.shortened[index]
                )
                self.clauses += 1
                self.size += width + 1
            start += old_width + 1
            index += 1
        return True

    def clause(self, index: i64) -> IntPointer:
        """The clause's width, followed by its codes."""
        return cython.address(self.cells[self.starts[index]])

    def drop_subsumed(self) -> cython.void:
        """Drop clauses that contain a shortened one, as far as a linear budget finds them."""
        allowed: i64 = min(COMPARISONS_PER_LITERAL * self.size, MOST_COMPARISONS)
        budget: i64 = allowed
        kept: i64 = 0
        index: i64
        at: i64
        clause: IntPointer
        for index in range(self.clauses):
            clause = self.clause(index)
            self.signatures[index] = 0
            for at in range(1, clause[0] + 1):
                self.signatures[index] |= cython.cast(u64, 1) << (clause[at] % 63)
            if self.shortened[index]:  # watched at one literal, which any superset has too
                self.links[index] = self.watchers[clause[clause[0]]]
                self.watchers[clause[clause[0]]] = index + 1
        for index in range(self.clauses):
            if budget > 0:
                budget -= self.look_for_subset(index)
        self.work += COMPARED_CLAUSE * (self.size + allowed - budget)
        for index in range(self.clauses):
            clause = self.clause(index)
            self.watchers[clause[clause[0]]] = 0
            self.starts[kept] = self.starts[index]
            kept += not self.signatures[index] >> 63
        self.clauses = kept

    def look_for_subset(self, index: i64) -> i64:
        """Set the clause's top signature bit if a live clause subsumes it. Returns the work."""
        clause: IntPointer = self.clause(index)
        absent: u64 = ~self.signatures[index]
        work: i64 = 0
        at: i64
        for at in range(1, clause[0] + 1):
            other: i64 = self.watchers[clause[at]] - 1
            while other >= 0:
                work += 1
                if not self.signatures[other] & absent and other != index:
                    work += clause[0]
                    if self.contains(clause, self.clause(other)):
                        self.signatures[index] |= cython.cast(u64, 1) << 63
                        return work
                other = self.links[other] - 1
        return work

    def contains(self, clause: IntPointer, other: IntPointer) -> cython.bint:
        shared: i32 = 0
        at: i64
        for at in range(1, clause[0] + 1):
            self.marks[clause[at]] = 1
        for at in range(1, other[0] + 1):
            shared += self.marks[other[at]]
        for at in range(1, clause[0] + 1):
            self.marks[clause[at]] = 0
        return shared == other[0]

    def root(self, variable: i32) -> i32:
        """Union-find with path halving. `parents` holds a parent plus 1, or 0 at a root."""
        while self.parents[variable]:
            parent: i32 = self.parents[variable] - 1
            if self.parents[parent]:
                self.parents[variable] = self.parents[parent]
            variable = self.parents[variable] - 1
        return variable

    def join_clauses(self) -> cython.void:
        """Unite the variables of each clause, and key the clauses by their content."""
        index: i64
        at: i64
        for index in range(self.clauses):
            clause: IntPointer = self.clause(index)
            leader: i32 = self.root(clause[1] >> 1)
            content: u64 = spread(clause[1])
            for at in range(2, clause[0] + 1):
                content += spread(clause[at])
                other: i32 = self.root(clause[at] >> 1)
                if other != leader:
                    self.parents[max(other, leader)] = min(other, leader) + 1
                    leader = min(other, leader)
            self.keys[index] = content >> 32 << 32 | cython.cast(u64, index)

    def split(self, output: Stack) -> i32:
        parts: i64 = 0
        index: i64
        at: i64
        clause: IntPointer
        self.join_clauses()
        if self.clauses <= LARGEST_SORTED:
            shell_sort(cython.address(self.keys[0]), self.clauses)
        for index in range(self.clauses):
            clause = self.clause(index)
            leader: i32 = self.root(clause[1] >> 1)
            if not self.labels[leader]:
                self.part_ends[parts] = 0
                parts += 1
                self.labels[leader] = parts
            self.links[index] = self.labels[leader] - 1
            self.part_ends[self.links[index]] += clause[0] + 1
        for index in range(parts):
            part_size: i64 = self.part_ends[index]
            self.part_ends[index] = output.size
            output.size += part_size
            output.push(part_size)
        for index in range(self.clauses):
            source: u32 = cython.cast(u32, self.keys[index])
            clause = self.clause(source)
            target: IntPointer = output.cells + self.part_ends[self.links[source]]
            self.part_ends[self.links[source]] += clause[0] + 1
            target[0] = clause[0]
            for at in range(1, clause[0] + 1):
                target[at] = clause[at]
                self.parents[clause[at] >> 1] = self.labels[clause[at] >> 1] = 0
        self.work += SPLIT_CELL * self.size
        return parts
