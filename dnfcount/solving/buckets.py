"""The plan of a variable elimination: which tables it makes, and what that will cost.

This is bucket elimination (Dechter, 1999). A clause goes into the bucket of its variable that is
eliminated first. A bucket's table is indexed by its *scope*, the other variables in it, and goes
into the bucket of the first of those, its parent. `tables` carries the plan out.

In a bucket's index the variable eliminated last is bit 0, and its own variable is the top bit.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import (
    Bytes,
    IntPointer,
    IntPointerIn,
    IntsIn,
    f64,
    i32,
    i64,
    u64,
)
from cython.cimports.dnfcount.solving.buckets import MOST_WIDTH, Bucket, Cube
from cython.cimports.libc.math import ldexp

from dnfcount.model import costs
from dnfcount.solving.arithmetic import Arithmetic

BUCKET = cython.declare(f64, costs.BUCKET)
FRESH_BYTE = cython.declare(f64, costs.FRESH_BYTE)
REUSED_BYTES = cython.declare(f64, 1 << 24)  # a larger table comes straight from the system
LONG_CELL = cython.declare(f64, costs.LONG_CELL)
LIMB_PRODUCT = cython.declare(f64, costs.LIMB_PRODUCT)


@cython.final
@cython.cclass
class Buckets:
    """Room for the plan of any packed formula (see `splitting`) of up to so many clauses."""

    def __init__(self, clauses: int, arithmetic: Arithmetic) -> None:
        bits = arithmetic.bits
        buckets: Bytes = np.zeros(cython.sizeof(Bucket) * len(bits), np.uint8)
        cubes: Bytes = np.empty(cython.sizeof(Cube) * clauses, np.uint8)
        self.bucket_storage, self.cube_storage = buckets, cubes
        self.buckets: Any = cython.cast(cython.pointer[Bucket], cython.address(buckets[0]))
        self.cubes: Any = cython.cast(cython.pointer[Cube], cython.address(cubes[0]))
        self.ranks, self.places = np.zeros((2, len(bits)), np.int32)
        self.scopes: Any = np.empty(4 * len(bits), np.int32)
        self.bits, self.fixed_limbs = bits, arithmetic.fixed_limbs
        self.word_cell: Any = costs.NODE_CELL if arithmetic.symbolic else costs.WORD_CELL

    def follow(self, formula: IntsIn, order: IntsIn) -> bool:
        """Plan for this order of the formula's variables. False if a table would be too wide."""
        first: IntPointerIn = cython.address(order[0])
        return bool(self.plan(cython.address(formula[0]), formula.shape[0], first, order.shape[0]))

    def plan(
        self, formula: IntPointerIn, size: i64, order: IntPointerIn, count: i64
    ) -> cython.bint:
        bucket: cython.pointer[Bucket]
        rank: i32
        at: i64
        self.size, self.first_root = count, -1
        self.cells = self.work = self.peak_bytes = 0.0
        for rank in range(count):
            self.ranks[order[rank]] = rank
            bucket = self.buckets + rank
            bucket.variable, bucket.first_clause, bucket.first_child = order[rank], -1, -1
        start: i64 = 0
        clause: i32 = 0
        while start < size:
            rank = count
            for at in range(start + 1, start + 1 + formula[start]):
                rank = min(rank, self.ranks[formula[at] >> 1])
            self.cubes[clause].start = start
            self.cubes[clause].next_clause = self.buckets[rank].first_clause
            self.buckets[rank].first_clause = clause
            start, clause = start + formula[start] + 1, clause + 1
        held: f64 = 0
        for rank in range(count):
            if not self.fill(rank, formula):
                return False
            bucket = self.buckets + rank
            self.work += self.count_work(bucket)
            self.cells += ldexp(2, bucket.width)
            held += ldexp(8 * bucket.limbs, bucket.width)
            self.peak_bytes = max(self.peak_bytes, held)
            child: i32 = bucket.first_child
            while child >= 0:
                held -= ldexp(8 * self.buckets[child].limbs, self.buckets[child].width)
                child = self.buckets[child].next_sibling
        return True

    def fill(self, rank: i32, formula: IntPointerIn) -> cython.bint:
        """Find a bucket's scope and its index patterns, and hand it to its parent."""
        bucket: cython.pointer[Bucket] = self.buckets + rank
        bucket.scope = self.buckets[rank - 1].scope + self.buckets[rank - 1].width if rank else 0
        bucket.width = 0
        if bucket.scope + MOST_WIDTH + 2 > self.scopes.shape[0]:
            self.scopes = np.resize(self.scopes, 2 * (bucket.scope + MOST_WIDTH + 2))
        scope: IntPointer = cython.address(self.scopes[bucket.scope])
        at: i64
        self.places[rank] = 1
        clause: i32 = bucket.first_clause
        while clause >= 0:
            codes: IntPointerIn = formula + self.cubes[clause].start
            for at in range(1, codes[0] + 1):
                self.admit(bucket, self.ranks[codes[at] >> 1])
            clause = self.cubes[clause].next_clause
        child: i32 = bucket.first_child
        while child >= 0:
            for at in range(self.buckets[child].width):
                self.admit(bucket, self.scopes[self.buckets[child].scope + at])
            child = self.buckets[child].next_sibling

        scope[bucket.width] = rank
        for at in range(bucket.width + 1):
            self.places[scope[at]] = at + 1
        clause = bucket.first_clause if bucket.width <= MOST_WIDTH else -1
        while clause >= 0:
            cube: cython.pointer[Cube] = self.cubes + clause
            codes = formula + cube.start
            cube.mask = cube.value = 0
            for at in range(1, codes[0] + 1):
                bit: u64 = self.bit_of(self.ranks[codes[at] >> 1])
                cube.mask |= bit
                cube.value |= 0 if codes[at] & 1 else bit
            clause = cube.next_clause
        child = bucket.first_child if bucket.width <= MOST_WIDTH else -1
        while child >= 0:
            below: cython.pointer[Bucket] = self.buckets + child
            below.pattern = 0
            for at in range(below.width):
                below.pattern |= self.bit_of(self.scopes[below.scope + at])
            child = below.next_sibling
        for at in range(bucket.width + 1):
            self.places[scope[at]] = 0

        if bucket.width:
            parent: cython.pointer[Bucket] = self.buckets + scope[bucket.width - 1]
            bucket.next_sibling, parent.first_child = parent.first_child, rank
        else:
            bucket.next_sibling, self.first_root = self.first_root, rank
        return bucket.width <= MOST_WIDTH

    def admit(self, bucket: cython.pointer[Bucket], rank: i32) -> cython.void:
        """Add a variable to the scope, which is kept in order of falling rank."""
        if self.places[rank] or bucket.width > MOST_WIDTH:
            return
        scope: IntPointer = cython.address(self.scopes[bucket.scope])
        at: i64 = bucket.width
        while at and scope[at - 1] < rank:
            scope[at] = scope[at - 1]
            at -= 1
        scope[at], self.places[rank] = rank, 1
        bucket.width += 1

    def bit_of(self, rank: i32) -> u64:
        return cython.cast(u64, 1) << (self.places[rank] - 1)

    def count_work(self, bucket: cython.pointer[Bucket]) -> f64:
        """Set the length of the bucket's numbers, and return the steps that its table takes."""
        products: f64 = 0
        factors: i64 = 1
        bucket.bits = 0
        child: i32 = bucket.first_child
        while child >= 0:
            below: cython.pointer[Bucket] = self.buckets + child
            products += below.limbs * (self.fixed_limbs or bucket.bits // 64 + 1)
            bucket.bits += below.bits
            factors, child = factors + 1, below.next_sibling
        bucket.bits += self.bits[bucket.variable]
        bucket.limbs = self.fixed_limbs or bucket.bits // 64 + 1
        products += bucket.limbs * (self.fixed_limbs or self.bits[bucket.variable] // 64 + 1)
        cell: f64 = self.word_cell * factors
        if bucket.limbs > 1:
            cell = LONG_CELL * factors + LIMB_PRODUCT * products
        size: f64 = ldexp(8 * bucket.limbs, bucket.width)
        return BUCKET + ldexp(2 * cell, bucket.width) + FRESH_BYTE * size * (size > REUSED_BYTES)
