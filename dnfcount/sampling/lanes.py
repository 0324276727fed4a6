"""The roles in bit-sliced sampling. Their C interfaces are in `lanes.pxd`.

A `Block` is 512 random assignments, its *lanes*, held as one 512-bit *row* a variable. A `Scanner`
evaluates clauses in all lanes at once. An `Estimator` uses the two to score each lane, and for
Karp-Luby an `Urn` gives each lane a clause to satisfy.

Blocks and scanners are built once for each vector level, so the others reach them only through
these base classes. All builds give the same answers. An object serves one thread at a time.
"""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import (
    ByteTable,
    IntPointer,
    Row,
    i32,
    i64,
    lowest_bit,
    u64,
)
from cython.cimports.dnfcount.sampling.lanes import (
    copy_row,
    count_lanes,
    first_lanes,
    lane_of,
    occupied,
)

# Lanes wait in the queue for at most so many blocks, counted from the start of a call.
QUEUED_BLOCKS = 64
# Each sampler of a run numbers its blocks from another multiple of this.
BLOCKS_PER_SAMPLER = 1 << 48


@cython.cclass
class Block:
    """While `conditioned`, each lane is made to satisfy its own clause, which `drawn` holds."""

    def begin(self, seed: u64, number: u64) -> cython.void:
        """Start afresh. The stream depends on the seed and the block's number alone."""

    def draw_words(self, words: Row, rows: i64) -> cython.void:
        """Write so many rows of random bits."""

    def reveal(self, variables: i64, lanes: Row) -> cython.void:
        """Draw the first so many variables, if they are not yet. Only `lanes` need be right."""

    def absorb(self, occupants: Row, other: Block, lanes: Row) -> cython.void:
        """Move most of another block's `lanes`, all revealed, into lanes that are free here.

        They join `occupants`. Those for which no place was found stay in `lanes`.
        """


@cython.cclass
class Scanner:
    """A nonzero `halt[0]` may abandon a scan, whose result is then void."""

    def keep_satisfied(self, block: Block, lanes: Row) -> cython.void:
        """Keep the lanes in which some clause holds."""

    def keep_among_first(self, block: Block, lanes: Row, counts: IntPointer) -> cython.void:
        """Keep the lanes whose drawn clause is among the first r that hold there.

        `counts` gets how many hold in each lane kept, or r if more do. The scanner chooses r.
        """

    def mark_pivots(self, block: Block, lanes: Row, pivots: Row) -> cython.void:
        """Keep the lanes in which no clause holds, and find the variables that alone prevent one.

        Each variable's row of `pivots` gains the lanes where flipping it would make a clause hold.
        """

    def mark_spoilers(self, block: Block, lanes: Row, spoilers: Row) -> cython.void:
        """Keep the lanes whose drawn clause is the first that holds. Only a list can do this.

        For the variables of that clause, `spoilers` gains the lanes where some clause would hold
        even with the variable flipped.
        """

    def witness(self, block: Block, lane: i64) -> i32:
        """A heavy clause that holds in a lane which the last scan kept."""
        return 0


@cython.cclass
class Urn:
    def draw(self, block: Block) -> cython.void:
        """Set each lane's `drawn` clause, as likely as its weight."""


@cython.cclass
class Estimator:
    """Scores each lane 0 or 1 / k. A subclass says how to `draw` a block, and how to `score` it.

    Lanes in which the `head` holds score 0. The few others gather in the block `queue`, so that
    the whole formula is seldom scanned. Each scan notes a clause for up to `most_hits` lanes,
    and for fewer once a sampler has run for long.
    """

    def __init__(self, block: Block, formula: Scanner, largest_k: int, most_hits: int) -> None:
        self.block, self.formula, self.most_hits = block, formula, most_hits
        self.tally = np.zeros(largest_k + 1, np.int64)

    def set_head(self, head: Scanner, queue: Block) -> None:
        self.head, self.queue = head, queue

    def draw(self, block: Block) -> cython.void:
        """Say how the assignments of a block just begun are distributed."""

    def score(self, block: Block, lanes: Row) -> cython.void:
        """Add the lanes' scores to `tally`, and keep the lanes that score above 0."""

    def run(self, seed: u64, first_block: u64, samples: i64) -> tuple[Any, Any, int]:
        """How many samples scored 1 / k, at index k; the clauses noted; and the work done."""
        lanes = cython.declare(u64[8])
        waiting = cython.declare(u64[8])
        blocks: i64 = (samples + 511) >> 9
        longest_wait: i64 = QUEUED_BLOCKS
        earlier: i64 = first_block % BLOCKS_PER_SAMPLER
        number: i64
        self.hits = np.empty(2 * blocks * self.most_hits, np.int32)
        with cython.nogil:
            self.tally[:] = 0
            self.block.work = self.hit_count = 0
            first_lanes(waiting, 0)
            for number in range(blocks):
                if self.formula.halt[0]:
                    break
                first_lanes(lanes, samples - 512 * number)
                self.wanted_hits = min(
                    self.most_hits, 2 + 64 * self.most_hits // (earlier + number + 1)
                )
                self.block.begin(seed, first_block + number)
                self.draw(self.block)
                if self.head is not None:
                    self.drop_head(lanes)
                if self.head is None or count_lanes(lanes) > 200:
                    self.settle(self.block, lanes)
                while occupied(lanes):
                    self.queue.absorb(waiting, self.block, lanes)
                    if occupied(lanes):
                        self.settle(self.queue, waiting)
                if occupied(waiting) and ((number + 1) % longest_wait == 0 or number + 1 == blocks):
                    self.settle(self.queue, waiting)
        return np.array(self.tally), np.array(self.hits[: self.hit_count]), self.block.work

    def drop_head(self, lanes: Row) -> cython.void:
        covered = cython.declare(u64[8])
        word: i32
        copy_row(covered, lanes)
        self.head.keep_satisfied(self.block, covered)
        for word in range(8):
            lanes[word] ^= covered[word]

    def settle(self, block: Block, lanes: Row) -> cython.void:
        """Score the lanes, note their clauses, and clear them."""
        last: i64 = self.hit_count + self.wanted_hits
        word: i64
        self.score(block, lanes)
        for word in range(8):
            while lanes[word] and self.hit_count < last:
                self.hits[self.hit_count] = self.formula.witness(
                    block, 64 * word + lowest_bit(lanes[word])
                )
                self.hit_count += 1
                lanes[word] &= lanes[word] - 1
            lanes[word] = 0
        if block is not self.block:
            self.block.work += block.work
            block.work = 0

    def solutions(self, seed: u64, first_block: u64, blocks: i64) -> Any:
        """The assignments that scored, one a row, eight variables a byte, lowest bit first."""
        lanes = cython.declare(u64[8])
        packed: ByteTable = np.empty((512 * blocks, (self.block.variables + 7) >> 3), np.uint8)
        found: i64 = 0
        number: i64
        with cython.nogil:
            for number in range(blocks):
                first_lanes(lanes, 512)
                self.block.begin(seed, first_block + number)
                self.draw(self.block)
                self.score(self.block, lanes)
                if occupied(lanes):
                    self.block.reveal(self.block.variables, lanes)
                    found = self.pack(lanes, packed, found)
        return np.asarray(packed)[:found]

    def pack(self, lanes: Row, packed: ByteTable, found: i64) -> i64:
        """Write the lanes from row `found` on. Returns the next free row."""
        places = cython.declare(i32[512])
        count: i64 = 0
        index: i64
        group: i64
        variable: i64
        for index in range(512):
            places[count] = index
            count += lane_of(lanes, index)
        for group in range(packed.shape[1]):
            for index in range(count):
                byte: u64 = 0
                for variable in range(8 * group, min(self.block.variables, 8 * group + 8)):
                    byte |= lane_of(self.block.rows + 8 * variable, places[index]) << (variable & 7)
                packed[found + index, group] = byte
        return found + count
