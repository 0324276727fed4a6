"""Variable elimination on dense tables, along a plan from `buckets`.

A cell holds the weight with which no clause below its bucket holds. A bucket multiplies its
children's tables, clears the cells where one of its own clauses holds, and sums its variable out.
That is done a block of cells at a time, so that only the result leaves the cache.

A cell is one of three things. An *exact* integer is a numerator, over the product of the weight
totals below. A *fixed-point* number lies in [0, 1) and is rounded down. A *node* of a circuit is
stored with its lowest bit flipped, so that 0 and 1 act as they do for numbers.
"""

from typing import Any

import cython
from cython.cimports.dnfcount.model.nodes import FALSE, NodeTable
from cython.cimports.dnfcount.model.types import (
    IntPointerIn,
    Limbs,
    LimbsIn,
    Text,
    bit_count,
    i32,
    i64,
    u64,
)
from cython.cimports.dnfcount.solving.buckets import Bucket, Buckets, Cube
from cython.cimports.dnfcount.solving.limbs import add, add_product, high_product, is_zero
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memcpy, memset

from dnfcount.model.magnitudes import balanced_product
from dnfcount.solving.arithmetic import Arithmetic

BLOCK_BITS = cython.declare(i64, 9)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def extract_bits(index: u64, pattern: u64) -> u64:
    """The bits of `index` that `pattern` picks, moved together."""
    extracted: u64 = 0
    chosen: u64 = index & pattern
    while chosen:
        lowest: u64 = chosen & -chosen
        extracted |= cython.cast(u64, 1) << bit_count(pattern & (lowest - 1))
        chosen ^= lowest
    return extracted


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def list_places(pattern: u64, cells: i64, places: cython.pointer[i32]) -> cython.void:
    """`extract_bits` for each index of a block."""
    known: i64 = 1
    step: i32 = 1
    at: i64
    places[0] = 0
    while known < cells:
        rise: i32 = step if pattern & known else 0
        for at in range(known):
            places[known + at] = places[at] + rise
        known, step = 2 * known, step + rise


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def scale(
    product: Limbs,
    limbs: i64,
    used: i64,
    table: LimbsIn,
    length: i64,
    places: IntPointerIn,
    cells: i64,
    dropped: i64,
    spare: Limbs,
) -> cython.void:
    """Multiply each cell by one of `table`, and drop so many low limbs."""
    short = cython.declare(u64[4])
    total: Limbs = cython.address(short[0]) if limbs <= 2 else spare
    cell: i64
    at: i64
    for cell in range(cells):
        number: Limbs = product + cell * limbs
        if limbs > 2 and is_zero(number, used):
            continue
        for at in range(limbs + dropped):
            total[at] = 0
        add_product(total, limbs + dropped, number, used, table + places[cell] * length, length)
        for at in range(limbs):
            number[at] = total[dropped + at]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def blend(
    target: Limbs,
    high: LimbsIn,
    low: LimbsIn,
    cells: i64,
    weights: LimbsIn,
    length: i64,
    limbs: i64,
    dropped: i64,
    spare: Limbs,
) -> cython.void:
    """Weigh each pair of cells and add them, and drop so many low limbs."""
    short = cython.declare(u64[4])
    total: Limbs = cython.address(short[0]) if limbs <= 2 else spare
    cell: i64
    at: i64
    for cell in range(cells):
        for at in range(limbs + dropped):
            total[at] = 0
        if limbs <= 2 or not is_zero(high + cell * limbs, limbs):
            add_product(total, limbs + dropped, high + cell * limbs, limbs, weights, length)
        if limbs <= 2 or not is_zero(low + cell * limbs, limbs):
            add_product(total, limbs + dropped, low + cell * limbs, limbs, weights + length, length)
        for at in range(limbs):
            target[cell * limbs + at] = total[dropped + at]


@cython.final
@cython.no_gc_clear
@cython.cclass
class Tables:
    """Carries out whatever `plan` holds. Symbolic arithmetic adds its cells to `nodes`."""

    def __init__(self, plan: Buckets, arithmetic: Arithmetic, nodes: NodeTable) -> None:
        self.plan = plan
        self.weights_of: Any = arithmetic.weights_of
        self.nodes = nodes if arithmetic.symbolic else None
        self.weights: Any = [None] * plan.bits.shape[0]
        self.totals: Any = [None] * plan.bits.shape[0]
        self.done: Any = 0

    def __dealloc__(self) -> None:
        rank: i64
        for rank in range(self.plan.bits.shape[0] if self.plan is not None else 0):
            free(self.plan.buckets[rank].table)
            self.plan.buckets[rank].table = cython.NULL

    def advance(self, budget: float) -> tuple[float, float, int]:
        """Make small tables, for about `budget` steps or until a larger one is next.

        Returns their work, and the work and blocks of that larger table, which is then open.
        """
        work: cython.double = 0
        most: cython.double = budget
        while self.done < self.plan.size and work < most:
            steps: cython.double = self.plan.count_work(self.plan.buckets + self.done)
            blocks: i64 = self.open()
            if steps > most and blocks > 1:
                return work, steps, blocks
            with cython.nogil:
                self.compute(0, blocks)
            self.close()
            work += steps
        return work, 0.0, 0

    def compute_blocks(self, first: i64, last: i64) -> None:
        """Fill part of the open table. Threads may share a table of numbers."""
        with cython.nogil:
            self.compute(first, last)

    def close_table(self) -> None:
        self.close()

    def result(self) -> Any:
        """Once all tables are made: the formula's node, or else its probability as two integers."""
        node: i32 = FALSE
        numerator: Any = 1
        bits: i64 = 0
        rank: i32 = self.plan.first_root
        while rank >= 0:
            bucket: cython.pointer[Bucket] = self.plan.buckets + rank
            if self.nodes is not None:
                node = self.nodes.either(node, bucket.table[0] ^ 1)
            else:
                cell: bytes = cython.cast(Text, bucket.table)[: 8 * bucket.limbs]
                numerator *= int.from_bytes(cell, "little")
            bits += 64 * self.plan.fixed_limbs
            free(bucket.table)
            bucket.table = cython.NULL
            rank = bucket.next_sibling
        if self.nodes is not None:
            return node
        totals = []
        for rank in range(0 if bits else self.plan.size):
            totals.append(self.totals[self.plan.buckets[rank].variable])
        whole: Any = balanced_product(totals) << bits
        return whole - numerator, whole

    def run(self) -> Any:
        """Carry out a small plan in one go, and return its `result`."""
        self.done = 0
        while self.done < self.plan.size:
            self.compute(0, self.open())
            self.close()
        return self.result()

    def open(self) -> i32:
        """Make room for the next bucket's table, and return its number of blocks."""
        bucket: cython.pointer[Bucket] = self.plan.buckets + self.done
        self.bucket: Any = bucket
        bucket.table = cython.cast(Limbs, malloc(8 * bucket.limbs << bucket.width))
        if not bucket.table:
            raise MemoryError
        if self.nodes is None:
            self.weight_limbs: Any = (
                self.plan.fixed_limbs or self.plan.bits[bucket.variable] // 64 + 1
            )
            if self.weights[bucket.variable] is None:
                true, false = self.weights_of(bucket.variable)
                size = 8 * self.weight_limbs
                self.weights[bucket.variable] = true.to_bytes(size, "little") + false.to_bytes(
                    size, "little"
                )
                self.totals[bucket.variable] = true + false
            packed: bytes = self.weights[bucket.variable]
            self.weight: Any = cython.cast(LimbsIn, cython.cast(Text, packed))
        return 1 << max(0, bucket.width - BLOCK_BITS)

    def close(self) -> cython.void:
        child: i32 = self.bucket.first_child
        while child >= 0:
            free(self.plan.buckets[child].table)
            self.plan.buckets[child].table = cython.NULL
            child = self.plan.buckets[child].next_sibling
        self.done += 1

    def compute(self, first: i64, last: i64) -> i32:
        limbs: i64 = self.bucket.limbs
        cells: i64 = 1 << min(self.bucket.width, BLOCK_BITS)
        own_bit: u64 = cython.cast(u64, 1) << self.bucket.width
        high: Limbs = cython.cast(Limbs, malloc(8 * limbs * (2 * cells + 2)))
        if not high:
            with cython.gil:
                raise MemoryError
        low: Limbs = high + limbs * cells
        spare: Limbs = low + limbs * cells
        block: i64
        try:
            for block in range(first, last):
                target: Limbs = self.bucket.table + block * cells * limbs
                self.multiply_children(block * cells | own_bit, cells, high, spare)
                self.multiply_children(block * cells, cells, low, spare)
                if limbs == 1:
                    self.sum_words(target, high, low, cells)
                else:
                    self.sum_limbs(target, high, low, cells, spare)
        finally:
            free(high)
        return 0

    def multiply_children(self, base: u64, cells: i64, product: Limbs, spare: Limbs) -> i32:
        """The bucket's product, for the block of indices that starts at `base`."""
        places = cython.declare(i32[512])
        limbs: i64 = self.bucket.limbs
        fixed: cython.bint = self.plan.fixed_limbs and self.nodes is None
        rank: i32 = self.bucket.first_child
        bits: i64 = 0
        cell: i64
        at: i64
        if self.all_satisfied(base, cells):
            memset(product, 0, 8 * limbs * cells)
            return 0
        if rank < 0:
            memset(product, 255 if fixed else 0, 8 * limbs * cells)
            for cell in range(cells):
                product[cell * limbs] |= 1
            self.clear_satisfied(base, cells, product)
        while rank >= 0:
            child: cython.pointer[Bucket] = self.plan.buckets + rank
            table: LimbsIn = child.table + child.limbs * extract_bits(base, child.pattern)
            list_places(child.pattern, cells, places)
            if rank != self.bucket.first_child:
                if limbs == 1:
                    self.multiply_words(product, table, places, cells)
                else:
                    used: i64 = limbs if fixed else bits // 64 + 1
                    self.multiply_limbs(product, used, child, table, places, cells, spare)
            else:
                if child.limbs == limbs and places[cells - 1] == cells - 1:
                    memcpy(product, table, 8 * limbs * cells)
                elif limbs == 1:
                    for cell in range(cells):
                        product[cell] = table[places[cell]]
                else:
                    memset(product, 0, 8 * limbs * cells)
                    for at in range(child.limbs):
                        for cell in range(cells):
                            product[cell * limbs + at] = table[places[cell] * child.limbs + at]
                self.clear_satisfied(base, cells, product)
            bits, rank = bits + child.bits, child.next_sibling
        return 0

    def all_satisfied(self, base: u64, cells: i64) -> cython.bint:
        """Whether one of the bucket's clauses holds throughout the block."""
        clause: i32 = self.bucket.first_clause
        while clause >= 0:
            cube: cython.pointer[Cube] = self.plan.cubes + clause
            if not cube.mask & (cells - 1) and base & cube.mask == cube.value:
                return True
            clause = cube.next_clause
        return False

    def clear_satisfied(self, base: u64, cells: i64, product: Limbs) -> cython.void:
        inside: u64 = cells - 1
        limbs: i64 = self.bucket.limbs
        clause: i32 = self.bucket.first_clause
        while clause >= 0:
            cube: cython.pointer[Cube] = self.plan.cubes + clause
            clause = cube.next_clause
            if (base ^ cube.value) & cube.mask & ~inside:
                continue
            run: u64 = cube.mask & -cube.mask  # so many neighbouring cells are alike
            unset: u64 = inside & ~cube.mask & -run
            subset: u64 = 0
            while True:
                start: Limbs = product + limbs * (cube.value & inside | subset)
                if run * limbs == 1:
                    start[0] = 0
                else:
                    memset(start, 0, 8 * run * limbs)
                subset = (subset - unset) & unset
                if not subset:
                    break

    def multiply_words(
        self, product: Limbs, table: LimbsIn, places: cython.pointer[cython.const[i32]], cells: i64
    ) -> i32:
        cell: i64
        if self.nodes is not None:
            for cell in range(cells):
                product[cell] = self.nodes.either(product[cell] ^ 1, table[places[cell]] ^ 1) ^ 1
        elif self.plan.fixed_limbs:
            for cell in range(cells):
                product[cell] = high_product(product[cell], table[places[cell]])
        else:
            for cell in range(cells):
                product[cell] *= table[places[cell]]
        return 0

    def multiply_limbs(
        self,
        product: Limbs,
        used: i64,
        child: cython.pointer[Bucket],
        table: LimbsIn,
        places: cython.pointer[cython.const[i32]],
        cells: i64,
        spare: Limbs,
    ) -> cython.void:
        """Only the first `used` limbs of each product so far can be nonzero."""
        limbs: i64 = self.bucket.limbs
        dropped: i64 = self.plan.fixed_limbs
        if dropped == 2:
            scale(product, 2, 2, table, 2, places, cells, 2, spare)
        elif not dropped and limbs == 2 and child.limbs == 1:
            scale(product, 2, 2, table, 1, places, cells, 0, spare)
        else:
            scale(product, limbs, used, table, child.limbs, places, cells, dropped, spare)

    def sum_words(self, target: Limbs, high: LimbsIn, low: LimbsIn, cells: i64) -> i32:
        cell: i64
        if self.nodes is not None:
            code: i32 = 2 * self.bucket.variable
            for cell in range(cells):
                target[cell] = self.nodes.decision(code, high[cell] ^ 1, low[cell] ^ 1) ^ 1
            return 0
        true: u64 = self.weight[0]
        false: u64 = self.weight[1]
        if self.plan.fixed_limbs:
            for cell in range(cells):
                target[cell] = high_product(true, high[cell]) + high_product(false, low[cell])
        elif true == false == 1:
            for cell in range(cells):
                target[cell] = high[cell] + low[cell]
        else:
            for cell in range(cells):
                target[cell] = true * high[cell] + false * low[cell]
        return 0

    def sum_limbs(
        self, target: Limbs, high: LimbsIn, low: LimbsIn, cells: i64, spare: Limbs
    ) -> cython.void:
        limbs: i64 = self.bucket.limbs
        dropped: i64 = self.plan.fixed_limbs
        if dropped == 2:
            blend(target, high, low, cells, self.weight, 2, 2, 2, spare)
        elif not dropped and self.weight_limbs == 1 and self.weight[0] == self.weight[1] == 1:
            # No cell overflows, so the whole block adds as one long number.
            add(target, high, low, limbs * cells)
        else:
            blend(target, high, low, cells, self.weight, self.weight_limbs, limbs, dropped, spare)
