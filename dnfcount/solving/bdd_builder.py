"""Turns a ZDD of clauses into a reduced ordered binary decision diagram (Bryant, 1986).

The only operation needed is OR. It runs on a stack of its own, so that it can pause after any
number of steps and no number of variables is too deep.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.nodes import FALSE, TRUE, NodeTable
from cython.cimports.dnfcount.model.types import IntPointer, Ints, IntsIn, i32, i64, u64

UNKNOWN = cython.declare(i32, -1)


@cython.final
@cython.cclass
class BddBuilder:
    """`zdd` is flattened, and its codes number the variables by level, from 0 at the top."""

    table: NodeTable
    zdd: IntsIn
    functions: Ints  # the BDD of each ZDD node done
    done: i64
    frames: Ints  # the ORs under way, each (first, second, code, its high result or UNKNOWN)
    depth: i64
    first: i32  # the operands of the OR that comes next
    second: i32
    cache: Ints  # rows (first, second, result); a row is overwritten on a collision
    cache_mask: u64

    def __init__(self, zdd: IntsIn, levels: int) -> None:
        self.table, self.zdd = NodeTable(), zdd
        self.functions = np.arange(zdd.shape[0] // 3, dtype=np.int32)
        self.frames = np.empty(4 * levels + 4, np.int32)
        self.cache, self.cache_mask = np.zeros(3, np.int32), 0
        self.done = 2
        self.start_next()

    @property
    def size(self) -> int:
        return int(self.table.size)

    def advance(self, operations: i64) -> Any:
        """Take up to so many steps of OR. Returns the rows of the BDD once it is whole."""
        if cython.cast(u64, self.table.size + operations // 4) > self.cache_mask:
            self.grow_cache(self.table.size + operations // 4)
        with cython.nogil:
            while operations and self.done < self.functions.shape[0]:
                operations -= 1
                result: i32 = self.known(self.first, self.second)
                if result == UNKNOWN:
                    self.descend()
                else:
                    self.ascend(result)
        if self.done < self.functions.shape[0]:
            return None
        return self.table.reachable(self.functions[self.done - 1])

    @cython.cfunc
    def grow_cache(self, rows: i64) -> None:
        old: Ints = self.cache
        at: i64
        self.cache_mask = (1 << int(rows).bit_length()) - 1
        self.cache = np.zeros(3 * (self.cache_mask + 1), np.int32)
        for at in range(0, old.shape[0], 3):
            if old[at]:
                row: IntPointer = self.cache_row(old[at], old[at + 1])
                row[0], row[1], row[2] = old[at], old[at + 1], old[at + 2]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def cache_row(self, first: u64, second: u64) -> IntPointer:
        factor: u64 = 0x9E3779B97F4A7C15
        return cython.address(
            self.cache[3 * ((first * factor + second) * factor >> 32 & self.cache_mask)]
        )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def known(self, first: i32, second: i32) -> i32:
        smaller: i32 = min(first, second)
        larger: i32 = max(first, second)
        if smaller == TRUE:
            return TRUE
        if smaller in (FALSE, larger):
            return larger
        row: IntPointer = self.cache_row(smaller, larger)
        return row[2] if row[0] == smaller and row[1] == larger else UNKNOWN

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def cofactor(self, node: i32, code: i32) -> i32:
        """The node with this literal true. Its variable must not lie below the node's own."""
        row: IntPointer = self.table.rows + 3 * cython.cast(i64, node)
        return row[1 + (code & 1)] if row[0] == code & ~1 else node

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def descend(self) -> cython.void:
        frame: IntPointer = cython.address(self.frames[4 * self.depth])
        first: i64 = self.first
        second: i64 = self.second
        code: i32 = min(self.table.rows[3 * first], self.table.rows[3 * second])
        frame[0], frame[1] = min(first, second), max(first, second)
        frame[2], frame[3] = code, UNKNOWN
        self.depth += 1
        self.first, self.second = self.cofactor(first, code), self.cofactor(second, code)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def ascend(self, result: i32) -> i32:
        """Hand a result up, as far as the next OR that is still to do."""
        while self.depth:
            frame: IntPointer = cython.address(self.frames[4 * self.depth - 4])
            if frame[3] == UNKNOWN:
                frame[3] = result
                self.first = self.cofactor(frame[0], frame[2] + 1)
                self.second = self.cofactor(frame[1], frame[2] + 1)
                return 0
            result = self.table.decision(frame[2], frame[3], result)
            row: IntPointer = self.cache_row(frame[0], frame[1])
            row[0], row[1], row[2] = frame[0], frame[1], result
            self.depth -= 1
        code: i32 = self.zdd[3 * self.done]
        without: i32 = self.cofactor(self.functions[self.zdd[3 * self.done + 2]], code ^ 1)
        if code & 1:
            result, without = without, result
        self.functions[self.done] = self.table.decision(code & ~1, result, without)
        self.done += 1
        if self.done < self.functions.shape[0]:
            self.start_next()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start_next(self) -> cython.void:
        """Where its literal holds, a ZDD node is the OR of its two branches."""
        row: i64 = 3 * self.done
        self.first = self.functions[self.zdd[row + 1]]
        self.second = self.cofactor(self.functions[self.zdd[row + 2]], self.zdd[row])
