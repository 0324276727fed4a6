"""Scans clauses in their ZDD, where each shared part is evaluated once.

A pass up finds the lanes in which some path below each node holds. A pass down then follows only
the lanes that are still of interest. Clauses are in the order of their paths, a take before its
skip, and r is 1. With `both_ends` r is 2, and the first and the last count as the first two.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.nodes import TRUE
from cython.cimports.dnfcount.model.types import (
    Bytes,
    IntPointer,
    IntPointerIn,
    Ints,
    IntsIn,
    Row,
    Words,
    aligned,
    i32,
    i64,
    lowest_bit,
    u64,
)
from cython.cimports.dnfcount.sampling.lanes import (
    Block,
    Scanner,
    copy_row,
    first_lanes,
    lane_of,
    occupied,
)
from cython.cimports.libc.string import memset

from dnfcount.model import costs
from dnfcount.preparing.zdd import path_counts

SCANNED_NODE = cython.declare(i64, costs.SCANNED_NODE)
TRACED_NODE = cython.declare(i64, costs.TRACED_NODE)
SCANNED_LITERAL = cython.declare(i64, costs.SCANNED_LITERAL)
MOST_PATHS_COMPARED = cython.declare(i64, 16)


@cython.final
@cython.cclass
class ZddScanner(Scanner):  # type: ignore[misc]
    """`nodes` are the flattened rows of the ZDD, and `paths` is as `ZddBuilder.paths` gives it."""

    nodes: IntsIn
    paths: IntsIn
    root: i64
    both_ends: cython.bint
    storage: Words
    values: Row  # by node
    reaching: Row  # by node: the lanes that the pass down has brought there
    reached: Bytes  # whether there are any; all zero between passes
    drawn: Row  # by variable: the lanes whose drawn clause has it
    path_counts: Ints
    forks: Ints

    def __init__(self, nodes: Any, paths: Any, variables: int, both_ends: bool, halt: Any) -> None:
        self.both_ends = both_ends
        self.nodes, self.paths, self.halt, self.root = nodes, paths, halt, len(nodes) // 3 - 1
        size: i64 = self.root + 1
        self.storage = np.zeros(8 * (2 * size + variables + 1), np.uint64)
        self.values = aligned(cython.address(self.storage[0]))
        self.reaching, self.drawn = self.values + 8 * size, self.values + 16 * size
        memset(self.values + 8 * TRUE, 255, 64)
        self.reached, self.forks = np.zeros(size, np.uint8), np.empty(2 * variables + 2, np.int32)
        self.path_counts = path_counts(nodes)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keep_satisfied(self, block: Block, lanes: Row) -> cython.void:
        made = cython.declare(u64[8])
        nodes: IntPointerIn = cython.address(self.nodes[0])
        values: Row = self.values
        rows: Row = block.rows
        node: i64
        word: i32
        if not occupied(lanes):
            return
        block.reveal(block.variables, lanes)
        for node in range(2, self.root + 1):
            row: Row = rows + 8 * cython.cast(i64, nodes[3 * node] >> 1)
            flip: u64 = -cython.cast(u64, nodes[3 * node] & 1)
            take: Row = values + 8 * cython.cast(i64, nodes[3 * node + 1])
            skip: Row = values + 8 * cython.cast(i64, nodes[3 * node + 2])
            for word in range(8):
                made[word] = (row[word] ^ flip) & take[word] | skip[word]
            copy_row(values + 8 * node, made)
        for word in range(8):
            lanes[word] &= values[8 * self.root + word]
        block.work += SCANNED_NODE * self.root

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keep_among_first(self, block: Block, lanes: Row, counts: IntPointer) -> cython.void:
        """Each lane follows its drawn clause's path, and sees whether others hold beside it."""
        taking = cython.declare(u64[8])
        skipping = cython.declare(u64[8])
        earlier = cython.declare(u64[8])
        later = cython.declare(u64[8])
        node: i64
        word: i32
        self.keep_satisfied(block, lanes)
        self.mark_drawn(block, lanes)
        self.send(self.root, lanes)
        first_lanes(earlier, 0)
        first_lanes(later, 0 if self.both_ends else 512)
        for node in range(self.root, TRUE, -1):
            if not self.reached[node]:
                continue
            fields: IntPointerIn = cython.address(self.nodes[3 * node])
            row: Row = block.rows + 8 * cython.cast(i64, fields[0] >> 1)
            own: Row = self.drawn + 8 * cython.cast(i64, fields[0] >> 1)
            flip: u64 = -cython.cast(u64, fields[0] & 1)
            take: Row = self.values + 8 * cython.cast(i64, fields[1])
            skip: Row = self.values + 8 * cython.cast(i64, fields[2])
            here: Row = self.reaching + 8 * node
            for word in range(8):
                alive: u64 = here[word] & ~(earlier[word] & later[word])
                taking[word] = alive & (row[word] ^ flip) & own[word]
                skipping[word] = alive ^ taking[word]
                earlier[word] |= skipping[word] & (row[word] ^ flip) & take[word]
                later[word] |= taking[word] & skip[word]
            self.pass_on(block, node, taking, skipping)
        self.reached[0] = self.reached[TRUE] = 0
        for word in range(8):
            lanes[word] &= ~(earlier[word] & later[word])
            earlier[word] = (earlier[word] | later[word]) & -cython.cast(u64, self.both_ends)
        for node in range(512):
            counts[node] = 1 + lane_of(earlier, node)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def mark_pivots(self, block: Block, lanes: Row, pivots: Row) -> cython.void:
        """A pivot's node is reached by true literals, and has a true path below its take."""
        taking = cython.declare(u64[8])
        skipping = cython.declare(u64[8])
        found = cython.declare(u64[8])
        node: i64
        word: i32
        copy_row(found, lanes)
        self.keep_satisfied(block, found)
        for word in range(8):
            lanes[word] ^= found[word]
        self.send(self.root, lanes)
        for node in range(self.root, TRUE, -1):
            if not self.reached[node]:
                continue
            fields: IntPointerIn = cython.address(self.nodes[3 * node])
            place: i64 = 8 * cython.cast(i64, fields[0] >> 1)
            flip: u64 = -cython.cast(u64, fields[0] & 1)
            take: Row = self.values + 8 * cython.cast(i64, fields[1])
            copy_row(skipping, self.reaching + 8 * node)
            for word in range(8):
                taking[word] = skipping[word] & (block.rows[place + word] ^ flip)
                found[word] = pivots[place + word] | skipping[word] & take[word]
            copy_row(pivots + place, found)
            self.pass_on(block, node, taking, skipping)
        self.reached[0] = self.reached[TRUE] = 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def witness(self, block: Block, lane: i64) -> i32:
        """Of the first few paths that hold, the one whose clause comes first in the list."""
        best: i32 = 0x7FFFFFFF
        compared: i64 = 0
        depth: i64 = 1
        self.forks[0], self.forks[1] = self.root, 0
        while depth and compared < MOST_PATHS_COMPARED:
            depth -= 1
            node: i64 = self.forks[2 * depth]
            path: i32 = self.forks[2 * depth + 1]
            while node > TRUE:
                code: i64 = self.nodes[3 * node]
                take: i64 = self.nodes[3 * node + 1]
                skip: i64 = self.nodes[3 * node + 2]
                block.work += SCANNED_NODE
                true: u64 = lane_of(block.rows + 8 * (code >> 1), lane) ^ code & 1
                if not true & lane_of(self.values + 8 * take, lane):
                    node, path = skip, path + self.path_counts[take]
                    continue
                if lane_of(self.values + 8 * skip, lane):
                    self.forks[2 * depth] = skip
                    self.forks[2 * depth + 1] = path + self.path_counts[take]
                    depth += 1
                node = take
            best, compared = min(best, self.paths[path]), compared + 1
        return best

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def mark_drawn(self, block: Block, lanes: Row) -> cython.void:
        word: i64
        at: i64
        memset(self.drawn, 0, 64 * block.variables)
        block.work += self.root // 2 + block.variables
        for word in range(8):
            left: u64 = lanes[word]
            while left:
                clause: i32 = block.drawn[64 * word + lowest_bit(left)]
                for at in range(block.offsets[clause], block.offsets[clause + 1]):
                    self.drawn[8 * cython.cast(i64, block.literals[at] >> 1) + word] |= left & -left
                    block.work += SCANNED_LITERAL
                left &= left - 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def pass_on(self, block: Block, node: i64, taking: Row, skipping: Row) -> cython.void:
        self.reached[node] = 0
        self.send(self.nodes[3 * node + 1], taking)
        self.send(self.nodes[3 * node + 2], skipping)
        block.work += TRACED_NODE

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def send(self, node: i64, lanes: Row) -> cython.void:
        """Bring lanes to a node. What an earlier pass left in its row does not count."""
        made = cython.declare(u64[8])
        row: Row = self.reaching + 8 * node
        fresh: u64 = -cython.cast(u64, self.reached[node])
        word: i32
        for word in range(8):
            made[word] = row[word] & fresh | lanes[word]
        copy_row(row, made)
        self.reached[node] = occupied(made)
