"""Folds a clause set into a trie whose equal subtrees are shared.

Cut sets and paths are mostly products of small families, so under a good variable order half a
million clauses fold into a few thousand nodes.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import Bytes, Ints, IntsIn, i32, i64, u64

FALSE = cython.declare(i32, 0)
TRUE = cython.declare(i32, 1)


@cython.final
@cython.cclass
class Folder:
    """Holds the clauses that each code occurs in. No clause may repeat a variable."""

    clauses: i64
    starts: Ints
    occurrences: Ints
    # The plain trie: an entry a node, the root first.
    codes: Ints
    parents: Ints
    children: Ints
    ends_clause: Bytes
    # The shared one: (code, with it, without it) a node, and a hash table over them.
    shared: Ints
    shared_count: i64
    table: Ints

    def __init__(self, literals: IntsIn, offsets: IntsIn, variables: int) -> None:
        self.clauses = offsets.shape[0] - 1
        self.starts = np.zeros(2 * variables + 2, np.int32)
        self.occurrences = np.empty(literals.shape[0], np.int32)
        self.codes, self.parents, self.children = np.empty((3, literals.shape[0] + 1), np.int32)
        self.ends_clause = np.empty(literals.shape[0] + 1, np.uint8)
        clause: i64
        at: i64
        with cython.nogil:
            for at in range(literals.shape[0]):
                self.starts[literals[at] + 2] += 1
            for at in range(2, self.starts.shape[0]):
                self.starts[at] += self.starts[at - 1]
            for clause in range(self.clauses):
                for at in range(offsets[clause], offsets[clause + 1]):
                    self.occurrences[self.starts[literals[at] + 1]] = clause
                    self.starts[literals[at] + 1] += 1

    def occurrence_lists(self) -> tuple[Any, Any]:
        """`starts` and `clauses`: code c occurs in `clauses[starts[c]:starts[c + 1]]`."""
        return np.asarray(self.starts), np.asarray(self.occurrences)

    def fold(self, order: IntsIn) -> Any:
        """Rows (code, take, skip), each meaning `code and take, or skip`.

        `order` lists every variable once. Nodes 0 and 1 are false and true, row i is node i + 2,
        and the last row is the whole formula.
        """
        positions: Ints = np.zeros(self.clauses, np.int32)
        nodes: i64
        with cython.nogil:
            nodes = self.grow(order, positions)
        self.shared, self.shared_count = np.empty(3 * nodes, np.int32), 0
        self.table = np.zeros(1 << int(nodes + nodes // 2).bit_length(), np.int32)
        with cython.nogil:
            self.share(nodes)
        return np.asarray(self.shared)[: 3 * self.shared_count].reshape(-1, 3)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def grow(self, order: IntsIn, positions: Ints) -> i64:
        """Move all clauses down the trie together, a code at a time, so nothing needs sorting."""
        nodes: i32 = 1
        step: i64
        at: i64
        self.children[0] = self.ends_clause[0] = 0
        for step in range(2 * order.shape[0]):
            code: i32 = 2 * order[step >> 1] + (step & 1)
            first_new: i32 = nodes
            for at in range(self.starts[code], self.starts[code + 1]):
                parent: i32 = positions[self.occurrences[at]]
                if self.children[parent] < first_new:
                    self.children[parent] = nodes
                    self.codes[nodes], self.parents[nodes] = code, parent
                    self.children[nodes] = self.ends_clause[nodes] = 0
                    nodes += 1
                positions[self.occurrences[at]] = self.children[parent]
        for at in range(self.clauses):
            self.ends_clause[positions[at]] = 1
        return nodes

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def share(self, nodes: i64) -> cython.void:
        """Rebuild from the last code up. Whatever lies below a clause's end is subsumed."""
        node: i64
        for node in range(nodes):  # `children` now holds what each node's subtree has become
            below_end: cython.bint = node > 0 and self.ends_clause[self.parents[node]]
            self.ends_clause[node] |= below_end
            self.children[node] = TRUE if self.ends_clause[node] else FALSE
        for node in range(nodes - 1, 0, -1):
            parent: i32 = self.parents[node]
            if not self.ends_clause[parent]:
                take: i32 = self.children[node]
                self.children[parent] = self.find(self.codes[node], take, self.children[parent])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find(self, code: i32, take: i32, skip: i32) -> i32:
        """The shared node with these fields, added if new."""
        factor: u64 = 0x9E3779B97F4A7C15
        mask: u64 = self.table.shape[0] - 1
        slot: u64 = ((code * factor + take) * factor + skip) * factor >> 32 & mask
        row: i64
        while self.table[slot]:
            row = 3 * cython.cast(i64, self.table[slot] - 2)
            if (
                self.shared[row] == code
                and self.shared[row + 1] == take
                and self.shared[row + 2] == skip
            ):
                return self.table[slot]
            slot = (slot + 1) & mask
        row = 3 * self.shared_count
        self.shared[row], self.shared[row + 1], self.shared[row + 2] = code, take, skip
        self.table[slot] = self.shared_count + 2
        self.shared_count += 1
        return self.table[slot]
