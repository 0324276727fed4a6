"""Builds the zero-suppressed decision diagram (ZDD; Minato, 1993) of a list of clauses.

It is their trie with equal subtrees shared. Cut sets and paths are mostly products of small
families, so under a good variable order a million clauses take a few thousand nodes.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.nodes import FALSE, TRUE, NodeTable
from cython.cimports.dnfcount.model.types import Ints, IntsIn, i32, i64


def path_counts(rows: IntsIn) -> Any:
    """How many paths lead down from each node of a flattened ZDD."""
    counts: Ints = np.arange(rows.shape[0] // 3, dtype=np.int32)
    node: i64
    for node in range(2, counts.shape[0]):
        counts[node] = counts[rows[3 * node + 1]] + counts[rows[3 * node + 2]]
    return np.asarray(counts)


@cython.final
@cython.cclass
class ZddBuilder:
    """Holds the clauses that each code occurs in. The arguments are those of `Clauses`."""

    starts: Ints
    occurrences: Ints
    positions: Ints  # by clause: its node in the plain trie
    # The plain trie: an entry a node, the root first.
    trie_size: i64
    codes: Ints
    parents: Ints
    children: Ints
    enders: Ints  # the first clause that ends at the node, plus 1; -1 if it is dropped

    def __init__(self, literals: IntsIn, offsets: IntsIn, variables: int) -> None:
        self.starts = np.zeros(2 * variables + 2, np.int32)
        self.occurrences = np.empty(literals.shape[0], np.int32)
        self.positions = np.empty(offsets.shape[0] - 1, np.int32)
        trie = np.empty((4, literals.shape[0] + 1), np.int32)
        self.codes, self.parents, self.children, self.enders = trie
        clause: i64
        at: i64
        with cython.nogil:
            for at in range(literals.shape[0]):
                self.starts[literals[at] + 2] += 1
            for at in range(2, self.starts.shape[0]):
                self.starts[at] += self.starts[at - 1]
            for clause in range(self.positions.shape[0]):
                for at in range(offsets[clause], offsets[clause + 1]):
                    self.occurrences[self.starts[literals[at] + 1]] = clause
                    self.starts[literals[at] + 1] += 1

    def occurrence_lists(self) -> tuple[Any, Any]:
        """`starts` and `clauses`: code c occurs in `clauses[starts[c]:starts[c + 1]]`."""
        return np.asarray(self.starts), np.asarray(self.occurrences)

    def build(self, order: IntsIn) -> Any:
        """Rows (code, take, skip) as in `nodes`, each meaning `code and take, or skip`.

        `order` lists every variable once, the root's first.
        """
        self.trie_nodes(order)
        return self.without(order[:0])

    def trie_nodes(self, order: IntsIn) -> int:
        """The size of the plain trie, which is far quicker to find than the ZDD."""
        with cython.nogil:
            self.trie_size = self.grow(order)
        return int(self.trie_size)

    def without(self, clauses: IntsIn) -> Any:
        """The last ZDD built, less some of its `paths`. At least one must be left."""
        table: NodeTable = NodeTable()
        at: i64
        with cython.nogil:
            for at in range(clauses.shape[0]):
                self.enders[self.positions[clauses[at]]] = -1
            self.share(self.trie_size, table)
        return table.reachable(self.children[0])

    def paths(self) -> Any:
        """The clause of each path of the last ZDD built, a take coming before its skip.

        Clauses that are not listed repeat or extend one that is, and add nothing to the formula.
        """
        sizes: Ints = np.zeros(self.trie_size, np.int32)
        places: Ints = self.children
        node: i64
        for node in range(self.trie_size - 1, 0, -1):
            sizes[node] += self.enders[node] > 0
            sizes[self.parents[node]] += sizes[node]
        clauses: Ints = np.empty(sizes[0], np.int32)
        places[0] = 0
        for node in range(1, self.trie_size):  # siblings were made in the order of their codes
            places[node] = places[self.parents[node]]
            places[self.parents[node]] += sizes[node]
            if self.enders[node] > 0:
                clauses[places[node]] = self.enders[node] - 1
        return np.asarray(clauses)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def grow(self, order: IntsIn) -> i64:
        """Move all clauses down the trie together, a code at a time, so nothing needs sorting."""
        nodes: i32 = 1
        step: i64
        at: i64
        self.positions[:] = 0
        self.children[0] = self.enders[0] = 0
        for step in range(2 * order.shape[0]):
            code: i32 = 2 * order[step >> 1] + (step & 1)
            first_new: i32 = nodes
            for at in range(self.starts[code], self.starts[code + 1]):
                parent: i32 = self.positions[self.occurrences[at]]
                if self.children[parent] < first_new:
                    self.children[parent] = nodes
                    self.codes[nodes], self.parents[nodes] = code, parent
                    self.children[nodes] = self.enders[nodes] = 0
                    nodes += 1
                self.positions[self.occurrences[at]] = self.children[parent]
        for at in range(self.positions.shape[0] - 1, -1, -1):
            self.enders[self.positions[at]] = at + 1
        return nodes

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def share(self, nodes: i64, table: NodeTable) -> i32:
        """Rebuild from the last code up. Whatever lies below a clause's end is subsumed."""
        node: i64
        for node in range(nodes):  # `children` now holds what each node's subtree has become
            if node and self.enders[self.parents[node]]:
                self.enders[node] = -1
            self.children[node] = TRUE if self.enders[node] > 0 else FALSE
        for node in range(nodes - 1, 0, -1):
            parent: i32 = self.parents[node]
            take: i32 = self.children[node]
            if take != FALSE and not self.enders[parent]:
                self.children[parent] = table.unique(self.codes[node], take, self.children[parent])
        return 0
