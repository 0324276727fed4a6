"""The second pass: copies clauses in scan order, as codes over variables numbered by first use."""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import (
    Bytes,
    BytesIn,
    Doubles,
    DoublesIn,
    IntPointer,
    Ints,
    IntsIn,
    f64,
    i32,
    i64,
)
from cython.cimports.libc.string import memcpy

UNSEEN = cython.declare(i32, 0)
ERASED = cython.declare(i32, 1)
CODE_SHIFT = cython.declare(i32, 2)  # keeps stored codes clear of the two marks above
SORTED_LITERALS = cython.declare(i64, 12)  # a scan seldom reads further into a clause
FIRST_STAGE = cython.declare(i64, 512)


@cython.final
@cython.cclass
class Arranger:
    """Takes clauses a slice at a time, so that the caller may stop before the light ones.

    The arguments are as in `clause_weights`; `erased` lists variables whose literals are left out.
    No clause given to `add` may be contradictory, or be given twice.
    """

    mixed = cython.declare(i32, visibility="readonly")  # whether a variable came in both signs
    has_empty = cython.declare(cython.bint, visibility="readonly")
    source: IntsIn
    source_offsets: IntsIn
    repeats: BytesIn
    literal_logs: DoublesIn
    first_codes: Ints  # by source variable: a mark, or the code of its first literal
    origins: Ints
    taken: Bytes
    seen: Bytes
    literals: Ints
    offsets: Ints
    stages: Ints
    clauses: i64
    variables: i32
    stage_count: i64
    stage_limit: i64

    def __init__(
        self, literals: Any, offsets: Any, repeats: Any, literal_logs: Any, size: int, erased: Any
    ) -> None:
        self.source, self.source_offsets = literals, offsets
        self.repeats, self.literal_logs = repeats, literal_logs
        first_codes = np.zeros(size, np.int32)
        first_codes[erased] = ERASED
        self.first_codes = first_codes
        self.origins = np.empty(size, np.int32)
        self.taken, self.seen = np.zeros(size, np.uint8), np.zeros(size, np.uint8)
        self.literals = np.empty(len(literals) + 1, np.int32)
        self.offsets = np.zeros(len(offsets), np.int32)
        self.stages, self.stage_limit = np.empty(2 * 32, np.int32), FIRST_STAGE

    def add(self, clauses: IntsIn) -> Any:
        """Append clauses. Returns flags on those that share no variable with any flagged before."""
        spans: Ints = np.empty(2 * clauses.shape[0], np.int32)
        disjoint: Bytes = np.empty(clauses.shape[0], np.uint8)
        logs: Doubles
        index: i64
        with cython.nogil:
            raw: IntPointer = cython.address(self.literals[self.offsets[self.clauses]])
            size: i64 = self.gather(clauses, spans, raw)
            if self.literal_logs.shape[0]:
                with cython.gil:
                    logs = np.empty(size)
                self.rarest_first(raw, spans, logs)
            for index in range(clauses.shape[0]):
                start: IntPointer = cython.address(self.literals[self.offsets[self.clauses]])
                width: i64 = spans[2 * index + 1]
                following: IntPointer = raw + width
                if self.repeats[clauses[index]]:
                    width = self.drop_repeats(raw, width)
                width = self.renumber(raw, width, start)
                disjoint[index] = self.claim(start, width)
                self.close_clause(width)
                raw = following
        return np.asarray(disjoint).view(np.bool_)

    def arrays(self) -> tuple[Any, Any, Any, Any]:
        """Literals, offsets, each variable's source, and the stages of a scan.

        Stages are pairs (c, v), flattened: the first c clauses use only the first v variables.
        """
        self.stages[2 * self.stage_count] = self.clauses
        self.stages[2 * self.stage_count + 1] = self.variables
        return (
            np.asarray(self.literals)[: self.offsets[self.clauses]],
            np.asarray(self.offsets)[: self.clauses + 1],
            np.asarray(self.origins)[: self.variables],
            np.asarray(self.stages)[: 2 * self.stage_count + 2],
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def gather(self, clauses: IntsIn, spans: Ints, target: IntPointer) -> i64:
        """Copy the raw clauses first, and return their size: bare loops overlap cache misses."""
        size: i64 = 0
        index: i64
        for index in range(clauses.shape[0]):
            spans[2 * index] = self.source_offsets[clauses[index]]
            spans[2 * index + 1] = self.source_offsets[clauses[index] + 1] - spans[2 * index]
        for index in range(clauses.shape[0]):
            width: i64 = spans[2 * index + 1]
            memcpy(target + size, cython.address(self.source[spans[2 * index]]), 4 * width)
            size += width
        return size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def drop_repeats(self, raw: IntPointer, width: i64) -> i64:
        kept: i64 = 0
        at: i64
        for at in range(width):
            variable: i32 = max(raw[at], -raw[at])
            raw[kept] = raw[at]
            kept += not self.seen[variable]
            self.seen[variable] = 1
        for at in range(kept):
            self.seen[max(raw[at], -raw[at])] = 0
        return kept

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rarest_first(self, raw: IntPointer, spans: Ints, logs: Doubles) -> cython.void:
        """An insertion sort of each gathered clause that keeps only its first places in order."""
        start: i64 = 0
        index: i64
        at: i64
        for at in range(logs.shape[0]):
            logs[at] = self.literal_logs[
                2 * cython.cast(i64, max(raw[at], -raw[at])) + (raw[at] < 0)
            ]
        for index in range(1, spans.shape[0], 2):
            for at in range(start + 1, start + spans[index]):
                literal: i32 = raw[at]
                log: f64 = logs[at]
                hole: i64 = at
                before: i64 = min(at, start + SORTED_LITERALS) - 1
                while before >= start and logs[before] > log:
                    raw[hole], logs[hole] = raw[before], logs[before]
                    hole = before
                    before -= 1
                raw[hole], logs[hole] = literal, log
            start += spans[index]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def renumber(self, raw: IntPointer, width: i64, codes: IntPointer) -> i64:
        first_codes: IntPointer = cython.address(self.first_codes[0])
        mixed: i32 = 0
        kept: i64 = 0
        at: i64
        for at in range(width):
            variable: i32 = max(raw[at], -raw[at])
            negated: i32 = raw[at] < 0
            first: i32 = first_codes[variable]
            if first == ERASED:
                continue
            if first == UNSEEN:
                first = first_codes[variable] = 2 * self.variables + negated + CODE_SHIFT
                self.origins[self.variables] = variable
                self.variables += 1
            mixed |= first ^ negated
            codes[kept] = (first - CODE_SHIFT) & ~1 | negated
            kept += 1
        self.mixed |= mixed & 1
        return kept

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def claim(self, codes: IntPointer, width: i64) -> cython.bint:
        """Take the clause's variables if all are free."""
        at: i64
        for at in range(width):
            if self.taken[codes[at] >> 1]:
                return False
        for at in range(width):
            self.taken[codes[at] >> 1] = 1
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def close_clause(self, width: i64) -> cython.void:
        self.offsets[self.clauses + 1] = self.offsets[self.clauses] + width
        self.clauses += 1
        self.has_empty |= width == 0
        if self.variables >= self.stage_limit:
            self.stages[2 * self.stage_count] = self.clauses
            self.stages[2 * self.stage_count + 1] = self.variables
            self.stage_count += 1
            self.stage_limit = 2 * cython.cast(i64, self.variables)
