"""Scans a list of clauses. A clause holds in the lanes that survive the AND of its rows.

The heaviest clauses come first, and a scan ends as soon as every lane is decided.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import (
    IntPointer,
    IntPointerIn,
    IntsIn,
    Row,
    Words,
    i32,
    i64,
    lowest_bit,
    u64,
)
from cython.cimports.dnfcount.sampling.lanes import Block, Scanner, copy_row, lane_of, occupied

from dnfcount.model import costs
from dnfcount.preparing.clauses import Clauses

SCANNED_LITERAL = cython.declare(i64, costs.SCANNED_LITERAL)
CACHED_ROWS = cython.declare(i64, 1 << 18)
FETCHED_CLAUSES = cython.declare(i64, 128)


@cython.final
@cython.cclass
class ListScanner(Scanner):  # type: ignore[misc]
    """`stages` are as `arrange` gives them, and r is 2**`count_bits`.

    `depth` is how many literals to AND before first looking whether a lane is left.
    """

    literals: IntsIn
    offsets: IntsIn
    stages: IntsIn
    depth: i64
    count_bits: i64
    traced: cython.bint  # whether `witness` will be called
    counters: Words  # row b holds bit b of each lane's count of satisfied clauses
    bits_used: i64
    clause: i64  # the next to look at
    stage: i64
    fetched: i64  # clauses whose rows are in the cache
    sink: u64
    witnesses = cython.declare(i32[512])

    def __init__(
        self, clauses: Clauses, stages: Any, depth: int, count_bits: int, traced: bool, halt: Any
    ) -> None:
        self.literals, self.offsets, self.stages = clauses.literals, clauses.offsets, stages
        self.depth, self.count_bits, self.traced, self.halt = depth, count_bits, traced, halt
        self.counters = np.zeros(8 * count_bits + 8, np.uint64)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keep_satisfied(self, block: Block, lanes: Row) -> cython.void:
        undecided = cython.declare(u64[8])
        holds = cython.declare(u64[8])
        word: i32
        copy_row(undecided, lanes)
        self.clause = self.stage = self.fetched = 0
        while self.next_satisfied(block, undecided, holds):
            for word in range(8):
                undecided[word] ^= holds[word]
            for word in range(8 if self.traced else 0):
                while holds[word]:
                    self.witnesses[64 * word + lowest_bit(holds[word])] = self.clause - 1
                    holds[word] &= holds[word] - 1
        for word in range(8):
            lanes[word] ^= undecided[word]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keep_among_first(self, block: Block, lanes: Row, counts: IntPointer) -> cython.void:
        undecided = cython.declare(u64[8])
        holds = cython.declare(u64[8])
        word: i64
        lane: i64
        bit: i64
        copy_row(undecided, lanes)
        for word in range(8 * self.bits_used):
            self.counters[word] = 0
        self.clause = self.stage = self.fetched = self.bits_used = 0
        while self.next_satisfied(block, undecided, holds):
            if not self.count_overflows(block, holds):
                continue
            for word in range(8):  # these lanes have now met r clauses
                undecided[word] ^= holds[word]
                while holds[word]:
                    lowest: u64 = holds[word] & -holds[word]
                    too_late: u64 = block.drawn[64 * word + lowest_bit(lowest)] >= self.clause
                    lanes[word] ^= lowest & -too_late
                    holds[word] ^= lowest
        for lane in range(512):
            counts[lane] = (1 - lane_of(undecided, lane)) << self.count_bits
            for bit in range(self.bits_used):
                counts[lane] |= lane_of(cython.address(self.counters[8 * bit]), lane) << bit

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def mark_pivots(self, block: Block, lanes: Row, pivots: Row) -> cython.void:
        holds = cython.declare(u64[8])
        clause: i64
        word: i32
        block.reveal(block.variables, lanes)
        copy_row(holds, lanes)
        self.keep_satisfied(block, holds)
        for word in range(8):
            lanes[word] ^= holds[word]
        for clause in range(self.offsets.shape[0] - 1 if occupied(lanes) else 0):
            self.mark_lone_faults(block, clause, lanes, holds, pivots)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def mark_spoilers(self, block: Block, lanes: Row, spoilers: Row) -> cython.void:
        holds = cython.declare(u64[8])
        clause: i64
        word: i64
        block.reveal(block.variables, lanes)
        for clause in range(self.offsets.shape[0] - 1):
            self.mark_lone_faults(block, clause, lanes, holds, spoilers)
            for word in range(8 if occupied(holds) else 0):
                while holds[word]:
                    lowest: u64 = holds[word] & -holds[word]
                    drawn: i64 = block.drawn[64 * word + lowest_bit(lowest)]
                    if clause < drawn:
                        lanes[word] ^= lowest
                    elif clause > drawn:
                        self.mark_outsiders(block, drawn, clause, spoilers + word, lowest)
                    holds[word] ^= lowest

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def mark_outsiders(
        self, block: Block, clause: i64, other: i64, words: Row, bit: u64
    ) -> cython.void:
        """Set a bit for each variable of the clause that the other lacks. Both hold in its lane."""
        at: i64
        place: i64
        for at in range(self.offsets[clause], self.offsets[clause + 1]):
            shared: cython.bint = False
            for place in range(self.offsets[other], self.offsets[other + 1]):
                shared |= self.literals[place] == self.literals[at]
            words[8 * cython.cast(i64, self.literals[at] >> 1)] |= 0 if shared else bit
            block.work += SCANNED_LITERAL + (self.offsets[other + 1] - self.offsets[other]) // 2

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def mark_lone_faults(
        self, block: Block, clause: i64, lanes: Row, result: Row, marks: Row
    ) -> cython.void:
        """Mark each variable where it alone fails the clause. `result` gets where that holds."""
        holds = cython.declare(u64[8])
        nearly = cython.declare(u64[8])  # at most one literal is false
        marked = cython.declare(u64[8])
        literals: IntPointerIn = cython.address(self.literals[0])
        rows: Row = block.rows
        start: i64 = self.offsets[clause]
        end: i64 = self.offsets[clause + 1]
        at: i64 = start
        alive: cython.bint = True
        own: Row
        word: i32
        copy_row(holds, lanes)
        copy_row(nearly, lanes)
        while alive and at < end:
            pause: i64 = min(end, at + self.depth + 4)
            while at < pause:
                row: Row = rows + 8 * cython.cast(i64, literals[at] >> 1)
                flip: u64 = -cython.cast(u64, literals[at] & 1)
                for word in range(8):
                    true: u64 = row[word] ^ flip
                    nearly[word], holds[word] = (
                        nearly[word] & true | holds[word],
                        holds[word] & true,
                    )
                at += 1
            alive = occupied(nearly)
        block.work += SCANNED_LITERAL * (at - start) * (1 + alive)
        copy_row(result, holds)
        for at in range(start, end if alive else start):
            place: i64 = 8 * cython.cast(i64, literals[at] >> 1)
            row, own, flip = rows + place, marks + place, -cython.cast(u64, literals[at] & 1)
            for word in range(8):
                marked[word] = own[word] | nearly[word] & ~(row[word] ^ flip)
            copy_row(own, marked)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def witness(self, block: Block, lane: i64) -> i32:
        return block.drawn[lane] if block.conditioned else self.witnesses[lane]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def next_satisfied(self, block: Block, lanes: Row, holds: Row) -> cython.bint:
        """Move past the next clause that holds in any of the lanes, which `holds` then gets."""
        while self.stage < self.stages.shape[0] and occupied(lanes) and not self.halt[0]:
            if block.filled < self.stages[self.stage + 1]:
                block.reveal(self.stages[self.stage + 1], lanes)
            last: i64 = min(self.stages[self.stage], self.clause + 4096)
            if block.filled <= CACHED_ROWS:
                self.fetched = last
            elif self.clause >= self.fetched:
                self.fetch_rows(block, min(last, self.clause + FETCHED_CLAUSES))
            if self.scan(block, min(last, self.fetched), lanes, holds):
                return True
            if self.clause == self.stages[self.stage]:
                self.stage += 2
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fetch_rows(self, block: Block, last: i64) -> cython.void:
        """Touch the rows soon needed. With no branch to mispredict, the cache misses overlap."""
        literals: IntPointerIn = cython.address(self.literals[0])
        sink: u64 = 0
        clause: i64
        at: i64
        for clause in range(self.clause, last):
            start: i64 = self.offsets[clause]
            for at in range(start, min(self.offsets[clause + 1], start + self.depth)):
                sink ^= block.rows[8 * cython.cast(i64, literals[at] >> 1)]
        self.sink, self.fetched = sink, last

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def scan(self, block: Block, last: i64, lanes: Row, result: Row) -> cython.bint:
        """`next_satisfied`, among the clauses before `last`."""
        holds = cython.declare(u64[8])
        literals: IntPointerIn = cython.address(self.literals[0])
        rows: Row = block.rows
        clause: i64 = self.clause
        alive: cython.bint = False
        steps: i64 = 0
        word: i32
        while clause < last and not alive:
            at: i64 = self.offsets[clause]
            end: i64 = self.offsets[clause + 1]
            for word in range(8):
                holds[word] = lanes[word]
            while True:
                pause: i64 = min(end, at + self.depth)
                while at < pause:
                    row: Row = rows + 8 * cython.cast(i64, literals[at] >> 1)
                    flip: u64 = -cython.cast(u64, literals[at] & 1)
                    for word in range(8):
                        holds[word] &= row[word] ^ flip
                    at += 1
                alive = occupied(holds)
                if at == end or not alive:
                    break
            steps += at - self.offsets[clause] + 2
            clause += 1
        if alive:
            copy_row(result, holds)
        self.clause = clause
        block.work += SCANNED_LITERAL * steps
        return alive

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def count_overflows(self, block: Block, carry: Row) -> cython.bint:
        """Add 1 to the counters of the lanes in `carry`, and leave those that overflow."""
        bit: i64
        word: i32
        for bit in range(self.count_bits):
            counter: Row = cython.address(self.counters[8 * bit])
            for word in range(8):
                counter[word] ^= carry[word]
                carry[word] &= ~counter[word]
            self.bits_used = max(self.bits_used, bit + 1)
            block.work += 2 * SCANNED_LITERAL
            if not occupied(carry):
                return False
        return True
