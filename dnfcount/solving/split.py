"""One step of the decomposition search: condition, drop subsumed clauses, split into components.

A formula here is *packed*: bytes holding int32s, each clause its width and then its codes.
Equal clause sets nearly always pack to equal bytes, so the bytes serve as a cache key.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import (
    Bytes,
    IntPointer,
    IntPointerIn,
    Ints,
    IntsIn,
    Longs,
    Text,
    Words,
    i32,
    i64,
    u32,
    u64,
)
from cython.cimports.libc.stdlib import qsort
from cython.cimports.libc.string import memcpy

# Sorting makes cache keys canonical, which does not repay itself on larger formulas.
LARGEST_SORTED = cython.declare(i64, 4096)
COMPARISONS_PER_LITERAL = cython.declare(i64, 32)
MOST_COMPARISONS = cython.declare(i64, 1 << 22)
UNIT_ROUNDS = cython.declare(i32, 8)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def compare_words(left: cython.p_const_void, right: cython.p_const_void) -> cython.int:
    first: u64 = cython.cast(cython.pointer[u64], left)[0]
    second: u64 = cython.cast(cython.pointer[u64], right)[0]
    return (first > second) - (first < second)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def spread(code: u64) -> u64:
    code = (code + 1) * cython.cast(u64, 0x9E3779B97F4A7C15)
    return (code ^ code >> 32) * cython.cast(u64, 0xBF58476D1CE4E5B9)


def pack(literals: IntsIn, offsets: IntsIn) -> bytes:
    packed: Ints = np.empty(literals.shape[0] + offsets.shape[0] - 1, np.int32)
    clause: i64
    with cython.nogil:
        for clause in range(offsets.shape[0] - 1):
            start: i64 = offsets[clause]
            width: i64 = offsets[clause + 1] - start
            target: IntPointer = cython.address(packed[start + clause])
            target[0] = width
            memcpy(target + 1, cython.address(literals[start]), 4 * width)
    return bytes(np.asarray(packed).data)


def unpack(packed: bytes) -> tuple[Any, Any]:
    """The literals and offsets again."""
    cells: IntsIn = np.frombuffer(packed, np.int32)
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
    return np.asarray(literals)[:size], np.asarray(offsets)[: clauses + 1]


@cython.final
@cython.cclass
class Ranks:
    """A number for each variable, none negative."""

    values: IntsIn

    def __init__(self, values: IntsIn) -> None:
        self.values = values


@cython.final
@cython.cclass
class Splitter:
    """Scratch space for any formula within the given numbers of variables, clauses and literals.

    Formulas given to it must have at least one clause, and no empty, contradictory or repeating
    one. It returns *parts*: a list of such formulas over disjoint variables, whose OR is meant,
    or None for true.
    """

    work: i64
    # By code, or by variable for `parents` and `labels`. All are zero between calls.
    counts: Ints
    marks: Bytes
    watchers: Ints
    parents: Ints
    labels: Ints
    # The formula being worked on, and an entry a clause.
    cells: Ints
    size: i64
    clauses: i64
    starts: Ints
    shortened: Bytes
    signatures: Words
    links: Ints
    keys: Words
    part_ends: Longs
    output: Ints

    def __init__(self, variables: int, clauses: int, literals: int) -> None:
        self.counts, self.watchers = np.zeros((2, 2 * variables), np.int32)
        self.parents, self.labels = np.zeros((2, variables), np.int32)
        self.marks = np.zeros(2 * variables, np.uint8)
        self.cells, self.output = np.empty((2, clauses + literals + 1), np.int32)
        self.starts, self.links = np.empty((2, clauses + 1), np.int32)
        self.signatures, self.keys = np.empty((2, clauses + 1), np.uint64)
        self.shortened = np.empty(clauses + 1, np.uint8)
        self.part_ends = np.empty(clauses + 1, np.int64)

    def components(self, formula: bytes) -> list[bytes]:
        self.condition(
            cython.cast(IntPointerIn, cython.cast(Text, formula)), len(formula) >> 2, False
        )
        if self.clauses <= LARGEST_SORTED:
            self.shortened[: self.clauses] = 1
            self.drop_subsumed()
        return self.split()

    def branch(self, formula: bytes, ranks: Ranks | None) -> tuple[list[int], Any, Any, int]:
        """A guard of literals, the parts left if all hold, the parts left if not, and the work.

        The guard is the literals common to every clause if there are any, else one literal: of
        the variable of highest rank or, with no ranks, of the most frequent one.
        """
        guard: list[int] = []
        self.work = 0
        hub: i32 = self.choose(formula, ranks, guard)
        if guard:
            return guard, self.assume(formula, guard), [], self.work
        return [hub], self.assume(formula, [hub]), self.assume(formula, [hub ^ 1]), self.work

    @cython.cfunc
    def choose(self, formula: bytes, ranks: Ranks | None, common: list[int]) -> i32:
        """List the common literals, and return the literal to branch on otherwise."""
        cells: IntPointerIn = cython.cast(IntPointerIn, cython.cast(Text, formula))
        size: i64 = len(formula) >> 2
        clauses: i64 = 0
        best: i32 = 0
        best_score: i64 = -1
        start: i64 = 0
        at: i64
        while start < size:
            for at in range(start + 1, start + 1 + cells[start]):
                self.counts[cells[at]] += 1
            start += cells[start] + 1
            clauses += 1
        start = 0
        while start < size:
            for at in range(start + 1, start + 1 + cells[start]):
                code: i32 = cells[at]
                if self.counts[code] == clauses:
                    common.append(code)
                score: i64 = self.counts[code] + self.counts[code ^ 1]
                if ranks is not None:
                    score = ranks.values[code >> 1]
                if score > best_score or (score == best_score and code >> 1 < best >> 1):
                    best, best_score = code, score
                self.counts[code] = self.counts[code ^ 1] = 0
            start += cells[start] + 1
        self.work += 5 * size
        return best

    @cython.cfunc
    def assume(self, formula: bytes, literals: list[int]) -> list[bytes] | None:
        """A lone literal becomes a part of its own, and the other clauses may suppose it false."""
        units: list[bytes] = []
        cells: IntPointerIn = cython.cast(IntPointerIn, cython.cast(Text, formula))
        size: i64 = len(formula) >> 2
        code: i32
        rounds: i32
        index: i64
        for rounds in range(UNIT_ROUNDS):
            for code in literals:
                self.marks[code] = 1
            undecided: cython.bint = self.condition(cells, size, rounds > 0)
            for code in literals:
                undecided &= not self.marks[code ^ 1]
                self.marks[code] = 0
            if not undecided:
                return None
            cells, size, literals = cython.address(self.cells[0]), self.size, []
            for index in range(self.clauses if rounds + 1 < UNIT_ROUNDS else 0):
                clause: IntPointer = self.clause(index)
                if clause[0] == 1 and not self.marks[clause[1] ^ 1]:
                    self.marks[clause[1] ^ 1] = 1
                    literals.append(clause[1] ^ 1)
                    units.append(cython.cast(Text, clause)[:8])
            if not literals:
                break
        self.drop_subsumed()
        return self.split() + units

    @cython.cfunc
    @cython.exceptval(check=False)
    def condition(self, cells: IntPointerIn, size: i64, again: cython.bint) -> cython.bint:
        """Copy a formula with the marked literals true. False if that satisfies a clause.

        With `again`, `cells` is the last copy, and clauses shortened then stay flagged.
        """
        start: i64 = 0
        index: i64 = 0
        at: i64
        self.size = self.clauses = 0
        self.work += 4 * size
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

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def clause(self, index: i64) -> IntPointer:
        """The clause's width, followed by its codes."""
        return cython.address(self.cells[self.starts[index]])

    @cython.cfunc
    @cython.exceptval(check=False)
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
        self.work += 3 * self.size + 3 * (allowed - budget)
        for index in range(self.clauses):
            clause = self.clause(index)
            self.watchers[clause[clause[0]]] = 0
            self.starts[kept] = self.starts[index]
            kept += not self.signatures[index] >> 63
        self.clauses = kept

    @cython.cfunc
    @cython.exceptval(check=False)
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

    @cython.cfunc
    @cython.exceptval(check=False)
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

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def root(self, variable: i32) -> i32:
        """Union-find with path halving. `parents` holds a parent plus 1, or 0 at a root."""
        while self.parents[variable]:
            parent: i32 = self.parents[variable] - 1
            if self.parents[parent]:
                self.parents[variable] = self.parents[parent]
            variable = self.parents[variable] - 1
        return variable

    @cython.cfunc
    @cython.exceptval(check=False)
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

    @cython.cfunc
    def split(self) -> list[bytes]:
        parts: i64 = 0
        index: i64
        at: i64
        clause: IntPointer
        self.join_clauses()
        if self.clauses <= LARGEST_SORTED:
            qsort(cython.address(self.keys[0]), self.clauses, 8, compare_words)
        for index in range(self.clauses):
            clause = self.clause(index)
            leader: i32 = self.root(clause[1] >> 1)
            if not self.labels[leader]:
                self.part_ends[parts] = 0
                parts += 1
                self.labels[leader] = parts
            self.links[index] = self.labels[leader] - 1
            self.part_ends[self.links[index]] += clause[0] + 1
        start: i64 = 0
        for index in range(parts):
            start, self.part_ends[index] = start + self.part_ends[index], start
        for index in range(self.clauses):
            source: u32 = cython.cast(u32, self.keys[index])
            clause = self.clause(source)
            target: IntPointer = cython.address(self.output[self.part_ends[self.links[source]]])
            self.part_ends[self.links[source]] += clause[0] + 1
            target[0] = clause[0]
            for at in range(1, clause[0] + 1):
                target[at] = clause[at]
                self.parents[clause[at] >> 1] = self.labels[clause[at] >> 1] = 0
        self.work += 10 * self.size + 40 * self.clauses
        text: Text = cython.cast(Text, cython.address(self.output[0]))
        return [
            text[4 * self.part_ends[index - 1] if index else 0 : 4 * self.part_ends[index]]
            for index in range(parts)
        ]
