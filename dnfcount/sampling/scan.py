"""The bit-sliced block scan behind both samplers.

A block is 512 random assignments, its *lanes*, held as one 512-bit row a variable. A clause holds
in the lanes that survive the AND of its rows. Rows are filled a stage at a time, so a scan that
ends early never draws the later ones.

Every loop over a row's eight words is meant for the compiler's vectoriser. The package build
compiles this file once for each vector level, and all builds give the same answers.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import (
    BytesIn,
    ByteTable,
    DoublesIn,
    IntPointerIn,
    Ints,
    IntsIn,
    Longs,
    Row,
    Words,
    WordsIn,
    f64,
    i32,
    i64,
    u64,
)

LANES = 512
ONE = cython.declare(u64, 1)
CACHED_ROWS = cython.declare(i64, 1 << 18)
FETCHED_CLAUSES = cython.declare(i64, 128)
# Counted work, in steps of about a nanosecond.
LITERAL_STEPS = cython.declare(i64, 2)
RANDOM_ROW_STEPS = cython.declare(i64, 5)
DRAW_STEPS = cython.declare(i64, 30)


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
def bit_count(word: u64) -> i64:
    word -= word >> 1 & cython.cast(u64, 0x5555555555555555)
    pairs: u64 = 0x3333333333333333
    word = (word & pairs) + (word >> 2 & pairs)
    word = (word + (word >> 4)) & cython.cast(u64, 0x0F0F0F0F0F0F0F0F)
    return word * cython.cast(u64, 0x0101010101010101) >> 56


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def occupied(row: Row) -> cython.bint:
    union: u64 = 0
    word: i32
    for word in range(8):
        union |= row[word]
    return union != 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def lane_of(row: Row, lane: i64) -> u64:
    return row[lane >> 6] >> (lane & 63) & 1


@cython.final
@cython.cclass
class Block:
    """Scratch space for scanning one formula, for one thread at a time.

    The formula is as `arrange` leaves it, with at least one clause and no empty one.
    `thresholds` holds each variable's probability times 2**64. `depth` is how many literals to
    AND before first looking whether a lane is left. A nonzero `halt[0]` abandons the scan.

    With `cumulative` empty the sampler is naive. Otherwise it is Karp-Luby, counting up to
    2**planes clauses a lane, and `cumulative[i]` is the weight of the last i + 1 clauses.
    """

    literals: IntsIn
    offsets: IntsIn
    stages: IntsIn
    thresholds: WordsIn
    cumulative: DoublesIn
    halt: BytesIn
    depth: i64
    planes: i64
    storage: Words
    rows: Row
    filled: i64
    fetched: i64  # clauses whose rows are in the cache
    sink: u64
    counters: Words  # row p holds bit p of each lane's count of satisfied clauses
    planes_used: i64
    drawn: Ints  # each lane's own clause
    tally: Longs  # how many lanes scored 1 / index
    work: i64
    generator = cython.declare(u64[32])
    active = cython.declare(u64[8])  # lanes whose score is still open
    kept = cython.declare(u64[8])  # lanes that closed with a score above 0

    def __init__(
        self,
        literals: Any,
        offsets: Any,
        stages: Any,
        thresholds: Any,
        cumulative: Any,
        depth: int,
        planes: int,
        halt: Any,
    ) -> None:
        self.literals, self.offsets, self.stages = literals, offsets, stages
        self.thresholds, self.cumulative = thresholds, cumulative
        self.depth, self.planes, self.halt = depth, planes, halt
        self.storage = np.empty(8 * len(thresholds) + 8, np.uint64)
        self.rows = cython.address(self.storage[0])
        self.rows += (-cython.cast(cython.size_t, self.rows) & 63) >> 3  # a row a cache line
        self.counters = np.zeros(8 * planes + 8, np.uint64)
        self.drawn = np.zeros(LANES, np.int32)
        self.tally = np.zeros((1 << planes) + 1, np.int64)

    def score(self, seed: u64, first_block: u64, samples: i64) -> tuple[Any, int]:
        """How many samples scored 1 / k, at index k, and the work done."""
        block: i64
        with cython.nogil:
            self.work = 0
            self.tally[:] = 0
            for block in range((samples + 511) >> 9):
                self.scan(seed, first_block + block, min(512, samples - 512 * block))
        return np.array(self.tally), self.work

    def count_true(self, seed: u64, first_block: u64, blocks: i64) -> tuple[int, Any]:
        """How many solutions were drawn, and in how many each variable is true.

        Needs `planes` = 0, as does `solutions`: the lanes that score are then exact samples.
        """
        ones: Longs = np.zeros(self.thresholds.shape[0], np.int64)
        found: i64 = 0
        block: i64
        variable: i64
        word: i32
        with cython.nogil:
            for block in range(blocks):
                if not self.draw_solutions(seed, first_block + block):
                    continue
                for word in range(8):
                    found += bit_count(self.kept[word])
                for variable in range(ones.shape[0]):
                    row: Row = self.rows + 8 * variable
                    for word in range(8):
                        ones[variable] += bit_count(row[word] & self.kept[word])
        return found, np.asarray(ones)

    def solutions(self, seed: u64, first_block: u64, blocks: i64) -> Any:
        """The solutions drawn, one a row, eight variables a byte, lowest bit first."""
        variables: i64 = self.thresholds.shape[0]
        packed: ByteTable = np.empty((512 * blocks, (variables + 7) >> 3), np.uint8)
        found: i64 = 0
        block: i64
        with cython.nogil:
            for block in range(blocks):
                if self.draw_solutions(seed, first_block + block):
                    found = self.pack_kept(packed, found)
        return np.asarray(packed)[:found]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scan(self, seed: u64, block: u64, lanes: i64) -> cython.void:
        holds = cython.declare(u64[8])
        karp_luby: cython.bint = self.cumulative.shape[0] > 0
        clause: i64 = 0
        stage: i64
        self.begin(seed, block, lanes)
        if karp_luby:
            self.draw_clauses()
        for stage in range(0, self.stages.shape[0], 2):
            first_new: i64 = self.filled
            self.fill_rows(self.stages[stage + 1])
            if karp_luby:
                self.force_clauses(first_new)
            while clause < self.stages[stage]:
                if self.halt[0]:
                    return
                last: i64 = min(self.stages[stage], clause + 4096)
                clause = self.next_satisfied(clause, last, holds)
                if clause == last:
                    continue
                if karp_luby:
                    self.count_clause(holds, clause)
                else:
                    self.close_lanes(holds)
                if not occupied(self.active):
                    self.tally_kept()
                    return
                clause += 1
        self.tally_kept()
        if karp_luby:
            self.tally_active()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def begin(self, seed: u64, block: u64, lanes: i64) -> cython.void:
        """The stream depends on the seed and the block's number alone, never on the thread."""
        key: u64 = scramble(scramble(seed) + block)
        word: i64
        for word in range(32):
            self.generator[word] = scramble(key + word)
        for word in range(8):
            width: i64 = max(0, lanes - 64 * word)
            self.active[word] = (ONE << width) - 1 if width < 64 else ~cython.cast(u64, 0)
            self.kept[word] = 0
        for word in range(8 * self.planes_used):
            self.counters[word] = 0
        self.filled = self.planes_used = 0
        self.work += 64 * RANDOM_ROW_STEPS

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def random_row(self, row: Row) -> cython.void:
        """Eight xoshiro256++ generators (Blackman and Vigna), side by side."""
        word: i32
        for word in range(8):
            first: u64 = self.generator[word]
            second: u64 = self.generator[8 + word]
            third: u64 = self.generator[16 + word] ^ first
            fourth: u64 = self.generator[24 + word]
            mixed: u64 = first + fourth
            row[word] = (mixed << 23 | mixed >> 41) + first
            fourth ^= second
            self.generator[word] = first ^ fourth
            self.generator[8 + word] = second ^ third
            self.generator[16 + word] = third ^ second << 17
            self.generator[24 + word] = fourth << 45 | fourth >> 19
        self.work += RANDOM_ROW_STEPS

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fill_rows(self, variables: i64) -> cython.void:
        """Compare a uniform number a lane with each threshold, one binary digit a round."""
        coins = cython.declare(u64[8])
        undecided = cython.declare(u64[8])
        below = cython.declare(u64[8])
        variable: i64
        word: i32
        for variable in range(self.filled, variables):
            digits: u64 = self.thresholds[variable]
            for word in range(8):
                undecided[word], below[word] = ~cython.cast(u64, 0), 0
            rounds: i32 = 0
            while digits and (rounds < 10 or occupied(undecided)):
                digit: u64 = -(digits >> 63)
                self.random_row(coins)
                for word in range(8):
                    below[word] |= undecided[word] & ~coins[word] & digit
                    undecided[word] &= ~(coins[word] ^ digit)
                digits <<= 1
                rounds += 1
            for word in range(8):
                self.rows[8 * variable + word] = below[word]
        self.filled = variables
        self.fetched = 0 if variables > CACHED_ROWS else self.offsets.shape[0]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fetch_rows(self, first: i64, last: i64) -> cython.void:
        """Touch the rows soon needed. With no branch to mispredict, the cache misses overlap."""
        literals: IntPointerIn = cython.address(self.literals[0])
        sink: u64 = 0
        clause: i64
        at: i64
        for clause in range(first, last):
            start: i64 = self.offsets[clause]
            for at in range(start, min(self.offsets[clause + 1], start + self.depth)):
                sink ^= self.rows[8 * cython.cast(i64, literals[at] >> 1)]
        self.sink, self.fetched = sink, last

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def next_satisfied(self, clause: i64, last: i64, result: Row) -> i64:
        """The first clause before `last` that holds in an active lane; `result` gets the lanes."""
        holds = cython.declare(u64[8])
        literals: IntPointerIn = cython.address(self.literals[0])
        steps: i64 = 0
        word: i32
        while clause < last:
            if clause >= self.fetched:
                self.fetch_rows(clause, min(last, clause + FETCHED_CLAUSES))
            at: i64 = self.offsets[clause]
            end: i64 = self.offsets[clause + 1]
            pause: i64 = min(end, at + self.depth)
            for word in range(8):
                holds[word] = self.active[word]
            while True:
                while at < pause:
                    row: Row = self.rows + 8 * cython.cast(i64, literals[at] >> 1)
                    flip: u64 = -cython.cast(u64, literals[at] & 1)
                    for word in range(8):
                        holds[word] &= row[word] ^ flip
                    at += 1
                alive: cython.bint = occupied(holds)
                if at == end or not alive:
                    break
                pause = min(end, at + self.depth)
            steps += at - self.offsets[clause] + 2
            if alive:
                for word in range(8):
                    result[word] = holds[word]
                break
            clause += 1
        self.work += LITERAL_STEPS * steps
        return clause

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def close_lanes(self, holds: Row) -> cython.void:
        """Naive sampling: one satisfied clause scores 1."""
        word: i32
        for word in range(8):
            self.active[word] ^= holds[word]
            self.kept[word] |= holds[word]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw_clauses(self) -> cython.void:
        """Draw each lane's clause by weight: 512 binary searches in step, to overlap misses."""
        coins = cython.declare(u64[512])
        targets = cython.declare(f64[512])
        places = cython.declare(i32[512])
        clauses: i32 = self.cumulative.shape[0]
        unit: f64 = self.cumulative[clauses - 1] / 9223372036854775808.0
        lane: i64
        for lane in range(0, 512, 8):
            self.random_row(cython.address(coins[lane]))
        for lane in range(512):
            targets[lane] = cython.cast(i64, coins[lane] >> 1) * unit
            places[lane] = 0
        span: i32 = clauses
        while span > 1:
            half: i32 = span >> 1
            for lane in range(512):
                passed: i32 = self.cumulative[places[lane] + half - 1] <= targets[lane]
                places[lane] += half & -passed
            span -= half
        for lane in range(512):
            self.drawn[lane] = clauses - 1 - places[lane]
        self.work += 512 * DRAW_STEPS

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def force_clauses(self, first_new: u64) -> cython.void:
        """In the rows just filled, make each active lane satisfy its own clause."""
        literals: IntPointerIn = cython.address(self.literals[0])
        new_rows: u64 = self.filled - first_new
        lane: i64
        at: i64
        for lane in range(512):
            if not lane_of(self.active, lane):
                continue
            bit: u64 = ONE << (lane & 63)
            column: Row = self.rows + (lane >> 6)
            start: i64 = self.offsets[self.drawn[lane]]
            end: i64 = self.offsets[self.drawn[lane] + 1]
            for at in range(start, end):
                variable: u64 = literals[at] >> 1
                if variable - first_new < new_rows:
                    flip: u64 = -cython.cast(u64, literals[at] & 1)
                    column[8 * variable] = (column[8 * variable] | bit) ^ (bit & flip)
            self.work += LITERAL_STEPS * (end - start)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count_clause(self, holds: Row, clause: i64) -> cython.void:
        """Add 1 to the lanes' counters. A lane that overflows has met r clauses, and closes."""
        carry = cython.declare(u64[8])
        plane: i64
        word: i32
        for word in range(8):
            carry[word] = holds[word]
        for plane in range(self.planes):
            counter: Row = cython.address(self.counters[8 * plane])
            for word in range(8):
                counter[word] ^= carry[word]
                carry[word] &= ~counter[word]
            self.planes_used = max(self.planes_used, plane + 1)
            self.work += 2 * LITERAL_STEPS
            if not occupied(carry):
                return
        for word in range(8):
            self.active[word] ^= carry[word]
            left: u64 = carry[word]
            while left:
                bit: u64 = left & -left
                left ^= bit
                among_first: u64 = self.drawn[64 * word + bit_count(bit - 1)] <= clause
                self.kept[word] |= bit & -among_first

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def tally_kept(self) -> cython.void:
        word: i32
        for word in range(8):
            self.tally[self.tally.shape[0] - 1] += bit_count(self.kept[word])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def tally_active(self) -> cython.void:
        """A lane still open at the end met fewer than r clauses, its own among them."""
        lane: i64
        plane: i64
        for lane in range(512):
            count: u64 = 0
            for plane in range(self.planes_used):
                count |= lane_of(cython.address(self.counters[8 * plane]), lane) << plane
            self.tally[count] += lane_of(self.active, lane)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw_solutions(self, seed: u64, block: u64) -> cython.bint:
        """Scan a block, and complete the assignments if any lane was kept."""
        self.scan(seed, block, 512)
        if not occupied(self.kept):
            return False
        self.fill_rows(self.thresholds.shape[0])
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def pack_kept(self, packed: ByteTable, found: i64) -> i64:
        """Write the kept lanes from row `found` on. Returns the next free row."""
        variables: i64 = self.thresholds.shape[0]
        lanes = cython.declare(i32[512])
        count: i64 = 0
        index: i64
        group: i64
        variable: i64
        for index in range(512):
            lanes[count] = index
            count += lane_of(self.kept, index)
        for group in range(packed.shape[1]):
            for index in range(count):
                byte: u64 = 0
                for variable in range(8 * group, min(variables, 8 * group + 8)):
                    byte |= lane_of(self.rows + 8 * variable, lanes[index]) << (variable & 7)
                packed[found + index, group] = byte
        return found + count
