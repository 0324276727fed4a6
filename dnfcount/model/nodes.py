"""The node store behind ZDDs, BDDs and circuits. Its C interface is in `nodes.pxd`.

A node is a row (code, high, low), and its children come before it. Nodes 0 and 1 are false and
true. A *code* is a literal: twice its variable's index, plus one if it is negated.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.nodes import BOTH, EITHER, FALSE, TRUE
from cython.cimports.dnfcount.model.types import IntPointer, Ints, IntsIn, i32, i64, u64
from cython.cimports.libc.stdlib import calloc, free, realloc

MOST_NODES = cython.declare(i64, 1 << 29)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def node_hash(code: u64, high: u64, low: u64) -> u64:
    factor: u64 = 0x9E3779B97F4A7C15
    return ((code * factor + high) * factor + low) * factor >> 32


@cython.final
@cython.cclass
class NodeTable:
    """Grows as needed. Nodes are never freed, so a caller watches `size`."""

    def __init__(self) -> None:
        self.append(0, FALSE, FALSE)
        self.append(0, TRUE, TRUE)

    def __dealloc__(self) -> None:
        free(self.rows)
        free(self.slots)

    def any_of(self, nodes: list[int]) -> int:
        """The OR of nodes with no variable in common."""
        cells: Ints = np.array([*nodes, FALSE], np.int32)
        return int(self.joined(EITHER, cython.address(cells[0]), len(nodes)))

    def guarded(self, codes: IntsIn, node: i32) -> int:
        """The AND of some literals and a node that has none of their variables."""
        cells: Ints = np.full(codes.shape[0] + 1, node, np.int32)
        at: i64
        for at in range(codes.shape[0]):
            cells[at] = self.decision(codes[at], TRUE, FALSE)
        return int(self.joined(BOTH, cython.address(cells[0]), cells.shape[0]))

    def add_rows(self, rows: IntsIn) -> int:
        """Copy in the flattened rows of another table, and return the last one's node."""
        shift: i32 = self.size - 2
        at: i64
        for at in range(6, rows.shape[0], 3):
            high: i32 = rows[at + 1] + (shift if rows[at + 1] > TRUE else 0)
            self.append(rows[at], high, rows[at + 2] + (shift if rows[at + 2] > TRUE else 0))
        return int(self.size - 1)

    def reachable(self, root: i32) -> Any:
        """The two terminals and the nodes below `root`, renumbered. The root is the last row."""
        if root <= TRUE:
            return np.array([[0, FALSE, FALSE], [0, TRUE, TRUE], [EITHER, root, FALSE]], np.int32)
        places: Ints = np.zeros(root + 1, np.int32)
        count: i64 = 0
        node: i64
        places[FALSE] = places[TRUE] = places[root] = 1
        for node in range(root, -1, -1):
            if places[node]:
                places[self.rows[3 * node + 1]] = places[self.rows[3 * node + 2]] = 1
                count += 1
        kept: Ints = np.empty(3 * count, np.int32)
        count = 0
        for node in range(root + 1):
            if places[node]:
                places[node] = count
                kept[3 * count] = self.rows[3 * node]
                kept[3 * count + 1] = places[self.rows[3 * node + 1]]
                kept[3 * count + 2] = places[self.rows[3 * node + 2]]
                count += 1
        return np.asarray(kept).reshape(-1, 3)

    def append(self, code: i32, high: i32, low: i32) -> i32:
        if self.size == self.capacity:
            rows: IntPointer = cython.NULL
            if self.size < MOST_NODES:
                rows = cython.cast(IntPointer, realloc(self.rows, 12 * max(64, 2 * self.size)))
            if not rows:
                with cython.gil:
                    raise MemoryError
            self.rows: Any = rows
            self.capacity: Any = max(64, 2 * self.size)
        row: IntPointer = self.rows + 3 * self.size
        row[0], row[1], row[2] = code, high, low
        self.size: Any = self.size + 1
        return self.size - 1

    def unique(self, code: i32, high: i32, low: i32) -> i32:
        """The node with these fields, added only if it is new."""
        if 2 * cython.cast(u64, self.size) > self.mask:
            self.rehash()
        slot: u64 = node_hash(code, high, low) & self.mask
        while self.slots[slot]:
            row: IntPointer = self.rows + 3 * cython.cast(i64, self.slots[slot])
            if row[0] == code and row[1] == high and row[2] == low:
                return self.slots[slot]
            slot = (slot + 1) & self.mask
        node: i32 = self.append(code, high, low)
        self.slots[slot] = node
        return node

    def decision(self, code: i32, high: i32, low: i32) -> i32:
        """`high` if the literal holds, else `low`."""
        return high if high == low else self.unique(code, high, low)

    def either(self, first: i32, second: i32) -> i32:
        """The OR of two nodes with no variable in common."""
        if first == TRUE or second == TRUE:
            return TRUE
        if first == FALSE or second == FALSE:
            return first | second
        return self.unique(EITHER, min(first, second), max(first, second))

    def both(self, first: i32, second: i32) -> i32:
        """The AND of two nodes with no variable in common."""
        if first <= TRUE or second <= TRUE:
            return max(first, second) if first and second else FALSE
        return self.unique(BOTH, min(first, second), max(first, second))

    def joined(self, code: i32, nodes: IntPointer, count: i64) -> i32:
        """EITHER or BOTH of many, as a balanced tree to keep numbers short. Overwrites `nodes`."""
        at: i64
        if not count:
            return FALSE if code == EITHER else TRUE
        while count > 1:
            for at in range(count // 2):
                if code == EITHER:
                    nodes[at] = self.either(nodes[2 * at], nodes[2 * at + 1])
                else:
                    nodes[at] = self.both(nodes[2 * at], nodes[2 * at + 1])
            if count & 1:
                nodes[count // 2] = nodes[count - 1]
            count = (count + 1) // 2
        return nodes[0]

    def rehash(self) -> i32:
        mask: u64 = 127
        node: i64
        while mask < 4 * cython.cast(u64, self.size) - 1:
            mask = 2 * mask + 1
        slots: IntPointer = cython.cast(IntPointer, calloc(mask + 1, 4))
        if not slots:
            with cython.gil:
                raise MemoryError
        free(self.slots)
        self.slots: Any = slots
        self.mask: Any = mask
        for node in range(2, self.size):
            row: IntPointer = self.rows + 3 * node
            slot: u64 = node_hash(row[0], row[1], row[2]) & mask
            while slots[slot]:
                slot = (slot + 1) & mask
            slots[slot] = node
        return 0
