"""Draws a block's assignments. Rows are filled on demand, so a scan that ends early draws few."""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import (
    IntPointerIn,
    Row,
    WordsIn,
    aligned,
    f64,
    i32,
    i64,
    lowest_bit,
    u64,
)
from cython.cimports.dnfcount.sampling.lanes import Block, copy_row, occupied, set_literal
from cython.cimports.libc.math import log1p

from dnfcount.model import costs
from dnfcount.preparing.clauses import Clauses

RANDOM_ROW = cython.declare(i64, costs.RANDOM_ROW)
RARE_EVENT = cython.declare(i64, costs.RARE_EVENT)
SCANNED_LITERAL = cython.declare(i64, costs.SCANNED_LITERAL)
RARE = cython.declare(u64, 1 << 56)  # a probability of 1 / 256
UNIT = cython.declare(f64, 2.0**-64)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def scramble(value: u64) -> u64:
    """One step of SplitMix64."""
    value += cython.cast(u64, 0x9E3779B97F4A7C15)
    value = (value ^ value >> 30) * cython.cast(u64, 0xBF58476D1CE4E5B9)
    value = (value ^ value >> 27) * cython.cast(u64, 0x94D049BB133111EB)
    return value ^ value >> 31


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def turned(word: u64, bits: i32) -> u64:
    return word << bits | word >> (64 - bits)


@cython.final
@cython.cclass
class RandomBlock(Block):  # type: ignore[misc]
    """`thresholds` holds each variable's probability times 2**64."""

    thresholds: WordsIn
    generator = cython.declare(u64[32])
    spare = cython.declare(u64[8])  # random words, for use one at a time
    spare_count: i64

    def __init__(self, clauses: Clauses, thresholds: Any) -> None:
        self.literals, self.offsets, self.variables = clauses
        self.thresholds = thresholds
        self.storage = np.empty(8 * clauses.variables + 8, np.uint64)
        self.rows = aligned(cython.address(self.storage[0]))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def begin(self, seed: u64, number: u64) -> cython.void:
        key: u64 = scramble(scramble(seed) + number)
        word: i64
        for word in range(32):
            self.generator[word] = scramble(key + word)
        self.filled = self.spare_count = self.conditioned = 0
        self.work += 64 * RANDOM_ROW

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw_words(self, words: Row, rows: i64) -> cython.void:
        row: i64
        for row in range(rows):
            self.random_row(words + 8 * row)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def reveal(self, variables: i64, lanes: Row) -> cython.void:
        variable: i64
        if variables <= self.filled:
            return
        for variable in range(self.filled, variables):
            threshold: u64 = self.thresholds[variable]
            if threshold < RARE:
                self.fill_rare(self.rows + 8 * variable, threshold, 0)
            elif -threshold < RARE:
                self.fill_rare(self.rows + 8 * variable, -threshold, ~cython.cast(u64, 0))
            else:
                self.fill_common(self.rows + 8 * variable, threshold)
        if self.conditioned:
            self.force_clauses(self.filled, variables - self.filled, lanes)
        self.filled = variables

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def absorb(self, occupants: Row, other: Block, lanes: Row) -> cython.void:
        """Each try turns the other block's words by some bits, and takes the lanes that fit."""
        moving = cython.declare(u64[8])
        made = cython.declare(u64[8])
        attempt: i32
        variable: i64
        word: i64
        self.filled, self.conditioned = self.variables, other.conditioned
        for attempt in range(8):
            turn: i32 = 1 + 8 * attempt
            for word in range(8):
                moving[word] = turned(lanes[word], turn) & ~occupants[word]
                occupants[word] |= moving[word]
                lanes[word] ^= turned(moving[word], 64 - turn)
            if not occupied(moving):
                continue
            for variable in range(self.variables):
                row: Row = self.rows + 8 * variable
                source: Row = other.rows + 8 * variable
                for word in range(8):
                    made[word] = row[word] ^ (row[word] ^ turned(source[word], turn)) & moving[word]
                copy_row(row, made)
            other.work += SCANNED_LITERAL * self.variables
            for word in range(8):
                while moving[word]:
                    bit: i64 = lowest_bit(moving[word])
                    self.drawn[64 * word + bit] = other.drawn[64 * word + (bit - turn & 63)]
                    moving[word] &= moving[word] - 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def random_row(self, row: Row) -> cython.void:
        """Eight xoshiro256++ generators (Blackman and Vigna), side by side."""
        made = cython.declare(u64[8])
        word: i32
        for word in range(8):
            first: u64 = self.generator[word]
            second: u64 = self.generator[8 + word]
            third: u64 = self.generator[16 + word] ^ first
            fourth: u64 = self.generator[24 + word]
            mixed: u64 = first + fourth
            made[word] = turned(mixed, 23) + first
            fourth ^= second
            self.generator[word] = first ^ fourth
            self.generator[8 + word] = second ^ third
            self.generator[16 + word] = third ^ second << 17
            self.generator[24 + word] = turned(fourth, 45)
        copy_row(row, made)
        self.work += RANDOM_ROW

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def fill_common(self, row: Row, digits: u64) -> cython.void:
        """Compare a uniform number a lane with the threshold, one binary digit a round."""
        coins = cython.declare(u64[8])
        undecided = cython.declare(u64[8])
        below = cython.declare(u64[8])
        rounds: i32 = 0
        word: i32
        for word in range(8):
            undecided[word], below[word] = ~cython.cast(u64, 0), 0
        while digits and (rounds < 10 or occupied(undecided)):
            digit: u64 = -(digits >> 63)
            self.random_row(coins)
            for word in range(8):
                below[word] |= undecided[word] & ~coins[word] & digit
                undecided[word] &= ~(coins[word] ^ digit)
            digits <<= 1
            rounds += 1
        copy_row(row, below)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def fill_rare(self, row: Row, threshold: u64, usual: u64) -> cython.void:
        """Jump from one unusual lane to the next, by inverting the geometric distribution."""
        lane: i64 = 0
        word: i32
        for word in range(8):
            row[word] = usual
        self.work += RANDOM_ROW
        while lane < 512:
            if not self.spare_count:
                self.random_row(self.spare)
                self.spare_count = 8
            self.spare_count -= 1
            uniform: u64 = self.spare[self.spare_count]
            if uniform >> 9 > (threshold * (512 - lane) >> 9 if threshold < RARE // 2 else RARE):
                break  # past the union bound on any more such lanes, so no logarithm is needed
            gap: f64 = log1p(-(uniform * UNIT)) / log1p(-(threshold * UNIT))
            self.work += RARE_EVENT
            if not gap < 512 - lane:
                break
            lane += cython.cast(i64, gap)
            row[lane >> 6] ^= cython.cast(u64, 1) << (lane & 63)
            lane += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def force_clauses(self, first_new: u64, new_rows: u64, lanes: Row) -> cython.void:
        """In the rows just filled, make each lane satisfy its own clause."""
        literals: IntPointerIn = cython.address(self.literals[0])
        word: i64
        at: i64
        for word in range(8):
            left: u64 = lanes[word]
            while left:
                lane: i64 = 64 * word + lowest_bit(left)
                left &= left - 1
                start: i64 = self.offsets[self.drawn[lane]]
                end: i64 = self.offsets[self.drawn[lane] + 1]
                for at in range(start, end):
                    if (literals[at] >> 1) - first_new < new_rows:
                        set_literal(self.rows, literals[at], lane)
                self.work += SCANNED_LITERAL * (end - start)
