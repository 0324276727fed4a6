"""Samples how often a literal is *pivotal*: the formula holds with it, and not with its opposite.

A variable's Birnbaum measure is that probability for its positive literal, less that for its
negative one. There are three estimators, since none suits every literal.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import (
    Bytes,
    Doubles,
    DoublesIn,
    IntsIn,
    Longs,
    Row,
    Words,
    bit_count,
    f64,
    i32,
    i64,
    u64,
)
from cython.cimports.dnfcount.sampling.lanes import (
    Block,
    Scanner,
    Urn,
    copy_row,
    first_lanes,
    lane_of,
    set_literal,
)
from cython.cimports.libc.math import INFINITY, exp2, log2
from cython.cimports.libc.string import memset

from dnfcount.model import costs

DRAWN_CLAUSE = cython.declare(i64, costs.DRAWN_CLAUSE)
SCANNED_LITERAL = cython.declare(i64, costs.SCANNED_LITERAL)
COUNTED_ROW = cython.declare(i64, costs.COUNTED_ROW)


def literal_weights(starts: IntsIn, occurrences: IntsIn, logs: DoublesIn) -> tuple[Any, Any]:
    """Running weights along each code's clauses, in a unit of its own, and log2 of their sum.

    `logs` has each clause's, and the lists are from `ZddBuilder.occurrence_lists`.
    """
    cumulative: Doubles = np.empty(occurrences.shape[0])
    totals: Doubles = np.empty(starts.shape[0] - 2)
    code: i64
    at: i64
    with cython.nogil:
        for code in range(totals.shape[0]):
            heaviest: f64 = -INFINITY
            total: f64 = 0
            for at in range(starts[code], starts[code + 1]):
                heaviest = max(heaviest, logs[occurrences[at]])
            for at in range(starts[code], starts[code + 1]):
                total += exp2(logs[occurrences[at]] - heaviest) if heaviest > -INFINITY else 0
                cumulative[at] = total
            totals[code] = heaviest + log2(total)
    return np.asarray(cumulative), np.asarray(totals)


@cython.final
@cython.cclass
class LiteralPivots:
    """Each lane serves one literal, so a rare event is sampled as well as a common one.

    A *guided* lane is Karp-Luby on the literal's clauses, with those that remain once it is false
    as the head. Its mean is the probability over those clauses' weight. Other lanes are naive.
    """

    block: Block
    formula: Scanner
    starts: IntsIn
    occurrences: IntsIn
    cumulative: DoublesIn

    def __init__(
        self, block: Block, formula: Scanner, starts: Any, occurrences: Any, cumulative: Any
    ) -> None:
        self.block, self.formula = block, formula
        self.starts, self.occurrences, self.cumulative = starts, occurrences, cumulative

    def run(
        self, seed: u64, first_block: u64, codes: IntsIn, guided: cython.bint
    ) -> tuple[Any, int]:
        """The score, 0 or 1, of a sample for each of `codes`, and the work done."""
        lanes = cython.declare(u64[8])
        without = cython.declare(u64[8])
        counts = cython.declare(i32[512])
        scores: Bytes = np.empty(codes.shape[0], np.uint8)
        block: Block = self.block
        number: i64
        lane: i64
        with cython.nogil:
            block.work = 0
            for number in range((codes.shape[0] + 511) >> 9):
                first: i64 = 512 * number
                width: i64 = min(512, codes.shape[0] - first)
                first_lanes(lanes, width)
                block.begin(seed, first_block + number)
                if guided:
                    self.draw_clauses(codes, first, width)
                block.reveal(block.variables, lanes)
                for lane in range(width):
                    set_literal(block.rows, codes[first + lane] ^ 1, lane)
                copy_row(without, lanes)
                self.formula.keep_satisfied(block, without)
                for lane in range(8):
                    lanes[lane] ^= without[lane]
                for lane in range(width):
                    set_literal(block.rows, codes[first + lane], lane)
                if guided:
                    self.formula.keep_among_first(block, lanes, counts)
                else:
                    self.formula.keep_satisfied(block, lanes)
                for lane in range(width):
                    scores[first + lane] = lane_of(lanes, lane)
                block.work += 512 * DRAWN_CLAUSE
        return np.asarray(scores), block.work

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw_clauses(self, codes: IntsIn, first: i64, width: i64) -> cython.void:
        coins = cython.declare(u64[512])
        lane: i64
        self.block.draw_words(coins, 64)
        for lane in range(width):
            place: i64 = self.starts[codes[first + lane]]
            span: i64 = self.starts[codes[first + lane] + 1] - place
            target: f64 = (
                (coins[lane] >> 11) / 9007199254740992.0 * self.cumulative[place + span - 1]
            )
            while span > 1:
                half: i64 = span >> 1
                place += half & -cython.cast(i64, self.cumulative[place + half - 1] <= target)
                span -= half
            self.block.drawn[lane] = self.occurrences[place]
        self.block.conditioned = True


@cython.final
@cython.cclass
class ClausePivots:
    """Each lane draws a clause by weight, and is a guided sample for all of its literals.

    Given that it has a literal, the clause is drawn just as `LiteralPivots` would draw it.
    """

    block: Block
    formula: Scanner
    urn: Urn
    spoilers: Words

    def __init__(self, block: Block, formula: Scanner, urn: Urn) -> None:
        self.block, self.formula, self.urn = block, formula, urn
        self.spoilers = np.empty(8 * block.variables, np.uint64)

    def run(self, seed: u64, first_block: u64, blocks: i64) -> tuple[Any, int]:
        """A row a code: its samples, and how many of them scored. Also the work done."""
        lanes = cython.declare(u64[8])
        block: Block = self.block
        counts: Longs = np.zeros(4 * block.variables, np.int64)
        spoilers: Row = cython.address(self.spoilers[0])
        number: i64
        lane: i64
        at: i64
        with cython.nogil:
            block.work = 0
            for number in range(blocks):
                memset(spoilers, 0, 64 * block.variables)
                block.begin(seed, first_block + number)
                self.urn.draw(block)
                block.conditioned = True
                first_lanes(lanes, 512)
                self.formula.mark_spoilers(block, lanes, spoilers)
                for lane in range(512):
                    clause: i64 = block.drawn[lane]
                    for at in range(block.offsets[clause], block.offsets[clause + 1]):
                        code: i64 = block.literals[at]
                        spoiled: u64 = lane_of(spoilers + 8 * (code >> 1), lane)
                        counts[2 * code] += 1
                        counts[2 * code + 1] += lane_of(lanes, lane) & ~spoiled
                    block.work += SCANNED_LITERAL * (
                        block.offsets[clause + 1] - block.offsets[clause]
                    )
        return np.asarray(counts).reshape(-1, 2), block.work


@cython.final
@cython.cclass
class SharedPivots:
    """Naive assignments serve all literals at once: each scores where it is false and pivotal.

    The same is found for `head`, if there is one. Its mean is known, so it is a control variate.
    """

    block: Block
    formula: Scanner
    head: Scanner
    pivots: Words

    def __init__(self, block: Block, formula: Scanner, head: Scanner | None) -> None:
        self.block, self.formula, self.head = block, formula, head
        self.pivots = np.empty(16 * block.variables, np.uint64)

    def run(self, seed: u64, first_block: u64, blocks: i64) -> tuple[Any, int]:
        """A row a code: its scores in the formula, in the head, and in both. Also the work done."""
        lanes = cython.declare(u64[8])
        block: Block = self.block
        counts: Longs = np.zeros(6 * block.variables, np.int64)
        of_formula: Row = cython.address(self.pivots[0])
        of_head: Row = of_formula + 8 * block.variables
        number: i64
        at: i64
        sign: i64
        with cython.nogil:
            block.work = 0
            for number in range(blocks):
                memset(of_formula, 0, 128 * block.variables)
                block.begin(seed, first_block + number)
                if self.head is not None:
                    first_lanes(lanes, 512)
                    self.head.mark_pivots(block, lanes, of_head)
                first_lanes(lanes, 512)
                self.formula.mark_pivots(block, lanes, of_formula)
                for at in range(8 * block.variables):
                    for sign in range(2 if of_formula[at] | of_head[at] else 0):
                        false: u64 = block.rows[at] if sign else ~block.rows[at]
                        row: i64 = 6 * (at >> 3) + 3 * sign
                        counts[row] += bit_count(of_formula[at] & false)
                        counts[row + 1] += bit_count(of_head[at] & false)
                        counts[row + 2] += bit_count(of_formula[at] & of_head[at] & false)
                block.work += COUNTED_ROW * block.variables
        return np.asarray(counts).reshape(-1, 3), block.work
