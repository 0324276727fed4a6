"""Improves a variable order by sifting (Rudell, 1993) on the clauses' ZDD.

The clauses are held as a layered automaton: a layer a variable, a state for each distinct family
of clause endings. A decision diagram's level is about as wide as the number of unions of such
states, so few states promise a small diagram, and the automaton is far cheaper to rearrange.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import IntPointer, Ints, IntsIn, i32, i64, u64

from dnfcount.model import costs

SIFTED_SWAP = cython.declare(i64, costs.SIFTED_SWAP)
SIFTED_STATE = cython.declare(i64, costs.SIFTED_STATE)


@cython.final
@cython.cclass
class Layers:
    """`rows` are the flattened rows of `ZddBuilder.build(order)`.

    A state is three states of the next layer: after the variable's positive literal, its negative
    one, and neither. State 0 is the empty family. `size` is -1 if a layer needs more than `room`
    states, and the object is then of no use.
    """

    size = cython.declare(i64, visibility="readonly")
    work = cython.declare(i64, visibility="readonly")
    room: i64
    order: Ints
    widths: Ints
    homes: Ints  # which stretch of `states` holds each layer; the last two are spare
    states: Ints
    table: Ints

    def __init__(self, rows: IntsIn, order: Any, room: i64) -> None:
        self.order, self.room = order.copy(), room
        self.widths = np.zeros(len(order), np.int32)
        self.homes = np.arange(len(order) + 2, dtype=np.int32)
        self.states = np.empty(3 * room * (len(order) + 2), np.int32)
        self.table = np.empty(16 * room, np.int32)
        self.unroll(rows)

    @property
    def widest(self) -> int:
        return int(np.max(self.widths))

    def variables(self) -> Any:
        return np.array(self.order)

    def sift(self, variable: i32) -> None:
        """Move one variable to the place, within reach, that leaves the fewest states."""
        level: i64 = 0
        direction: i64
        with cython.nogil:
            while self.order[level] != variable:
                level += 1
            best_level: i64 = level
            best_size: i64 = self.size
            for direction in range(-1, 2, 2):
                while 0 <= level + direction < self.order.shape[0]:
                    if not self.swap(min(level, level + direction)):
                        break
                    level += direction
                    if self.size < best_size:
                        best_level, best_size = level, self.size
                    if 10 * self.size > 11 * best_size and (level - best_level) * direction > 0:
                        break
            while level > best_level and self.swap(level - 1):
                level -= 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def layer(self, level: i64) -> IntPointer:
        return cython.address(self.states[3 * self.room * self.homes[level]])

    @cython.cfunc
    @cython.exceptval(check=False)
    def unroll(self, rows: IntsIn) -> cython.void:
        """A state starts as a ZDD node, carried through the layers that it skips."""
        nodes: i64 = rows.shape[0] // 3
        current: Ints = np.zeros(self.room, np.int32)
        following: Ints = np.zeros(self.room, np.int32)
        places: Ints = np.zeros(nodes, np.int32)
        width: i64 = 2
        level: i64
        state: i64
        branch: i64
        current[1] = nodes - 1
        for level in range(self.order.shape[0]):
            found: i64 = 1
            for state in range(width):
                node: i64 = current[state]
                for branch in range(3):
                    target: i64 = node if branch == 2 else 0
                    code: i64 = 2 * self.order[level] + branch
                    if branch < 2 and node >= 2 and rows[3 * node] == code:
                        target, node = rows[3 * node + 1], rows[3 * node + 2]
                    if target and not places[target]:
                        if found == self.room:
                            self.size = -1
                            return
                        places[target], following[found] = found, target
                        found += 1
                    self.layer(level)[3 * state + branch] = places[target]
            self.widths[level] = width
            self.size += width
            self.work += SIFTED_STATE // 2 * width
            for state in range(found):
                places[following[state]] = 0
            current, following, width = following, current, found

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def swap(self, level: i64) -> cython.bint:
        """Exchange two neighbouring variables, unless the layer between would not fit."""
        spare: i64 = self.order.shape[0]
        upper: IntPointer = self.layer(level)
        lower: IntPointer = self.layer(level + 1)
        new_upper: IntPointer = self.layer(spare)
        new_lower: IntPointer = self.layer(spare + 1)
        mask: u64 = 7
        width: i32 = 1
        state: i64
        branch: i64
        while mask < 4 * cython.cast(u64, self.widths[level]):
            mask = 2 * mask + 1
        self.table[: mask + 1] = 0
        new_lower[0] = new_lower[1] = new_lower[2] = 0
        self.work += SIFTED_SWAP + SIFTED_STATE * self.widths[level]
        for state in range(self.widths[level]):
            for branch in range(3):
                made: IntPointer = new_lower + 3 * width
                made[0] = lower[3 * upper[3 * state] + branch]
                made[1] = lower[3 * upper[3 * state + 1] + branch]
                made[2] = lower[3 * upper[3 * state + 2] + branch]
                place: i32 = self.find(new_lower, width, mask) if made[0] | made[1] | made[2] else 0
                new_upper[3 * state + branch] = place
                width += place == width
                if width == self.room:
                    return False
        self.size += width - self.widths[level + 1]
        self.widths[level + 1] = width
        self.order[level], self.order[level + 1] = self.order[level + 1], self.order[level]
        self.homes[level], self.homes[spare] = self.homes[spare], self.homes[level]
        self.homes[level + 1], self.homes[spare + 1] = self.homes[spare + 1], self.homes[level + 1]
        return True

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def find(self, layer: IntPointer, candidate: i32, mask: u64) -> i32:
        """The first state of the layer equal to the one just written at `candidate`."""
        factor: u64 = 0x9E3779B97F4A7C15
        made: IntPointer = layer + 3 * candidate
        slot: u64 = ((made[0] * factor + made[1]) * factor + made[2]) * factor >> 32 & mask
        while self.table[slot]:
            known: IntPointer = layer + 3 * self.table[slot]
            if known[0] == made[0] and known[1] == made[1] and known[2] == made[2]:
                return self.table[slot]
            slot = (slot + 1) & mask
        self.table[slot] = candidate
        return candidate
