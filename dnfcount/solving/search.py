"""Top-down search: common factors, products, Shannon expansion, components, and a cache.

This is DPLL with component caching (Bacchus, Dalmao and Pitassi, 2003), on a stack of its own so
that it can pause. It branches on the variable that weighs most in a tree decomposition, or else on
the one in most short clauses. A part that has become narrow is a leaf, counted in `tables` or in a
`truth_table`. The steps themselves are in `splitting`.
"""

from collections.abc import Callable
from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.nodes import (
    BOTH,
    EITHER,
    FALSE,
    FIRST_CONSTANT,
    TRUE,
    NodeTable,
)
from cython.cimports.dnfcount.model.types import (
    IntPointer,
    IntPointerIn,
    Ints,
    IntsIn,
    Longs,
    f64,
    i32,
    i64,
    u32,
    u64,
)
from cython.cimports.dnfcount.solving.buckets import Buckets
from cython.cimports.dnfcount.solving.min_fill import MinFill
from cython.cimports.dnfcount.solving.products import Products
from cython.cimports.dnfcount.solving.splitting import CERTAIN, Splitter, Stack
from cython.cimports.dnfcount.solving.tables import Tables
from cython.cimports.dnfcount.solving.truth_table import TruthTable
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcmp, memcpy

from dnfcount.model import costs
from dnfcount.solving.arithmetic import Arithmetic

SEARCH_STEP = cython.declare(i64, costs.SEARCH_STEP)
LEAF = cython.declare(i64, costs.LEAF)
LEAF_WORK = cython.declare(f64, costs.LEAF_WORK)
LEAF_WORK_PER_PLAN = cython.declare(f64, costs.LEAF_WORK_PER_PLAN)
LARGEST_LEAF = cython.declare(f64, costs.LARGEST_LEAF)
HEAD_START = cython.declare(i64, costs.SEARCH_HEAD_START)
HEAD_START_PER_CELL = cython.declare(i64, costs.SEARCH_HEAD_START_PER_CELL)
SMALLEST_PLANNED = cython.declare(i64, 40)  # cells; a smaller part is quicker to branch on
LARGEST_PLANNED_AT_FIRST = cython.declare(i64, 4000)  # a larger one is better left to elimination
WIDEST_PLANNED = cython.declare(i64, 40)
DENSEST_PLANNED = cython.declare(i64, 8)  # cells for each variable
LARGEST_DENSE_TRIED = cython.declare(i64, 100_000)  # cells
DENSE = cython.declare(i64, 100)  # cells for each variable
TURN = cython.declare(i64, costs.TURN)
UNKNOWN = cython.declare(i32, -1)
JOIN = cython.declare(i32, -1)


@cython.final
@cython.cclass
class Cache:
    """The node of each part met so far. Keys are kept whole, so a hit is never a collision."""

    entries: Stack  # each is (node, size, cells)
    slots: Longs  # an entry's place plus 1, under the top bits of its hash
    count: i64

    def __init__(self) -> None:
        self.entries, self.slots, self.count = Stack(), np.zeros(64, np.int64), 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def slot(self, formula: IntPointerIn, size: i64) -> cython.pointer[i64]:
        """The formula's slot. If it has none, an empty one that holds the top bits of its hash."""
        factor: u64 = 0x9E3779B97F4A7C15
        code: u64 = formula[size - 1]
        at: i64
        for at in range(0, size - 1, 2):
            pair: u64 = cython.cast(u64, formula[at]) << 32 | cython.cast(u32, formula[at + 1])
            code = (code ^ code >> 29 ^ pair) * factor
        code = (code ^ code >> 29) * factor
        place: u64 = code >> 16
        while True:
            slot: cython.pointer[i64] = cython.address(
                self.slots[place & (self.slots.shape[0] - 1)]
            )
            if not self.place_in(slot):
                slot[0] = code >> 44 << 44
                return slot
            if cython.cast(u64, slot[0]) >> 44 == code >> 44:
                entry: IntPointerIn = self.entries.cells + self.place_in(slot)
                if entry[0] == size and not memcmp(entry + 1, formula, 4 * size):
                    return slot
            place += 1

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def place_in(self, slot: cython.pointer[i64]) -> i64:
        return slot[0] & ((cython.cast(i64, 1) << 44) - 1)

    @cython.cfunc
    @cython.exceptval(check=False)
    def get(self, formula: IntPointerIn, size: i64) -> i32:
        place: i64 = self.place_in(self.slot(formula, size))
        return self.entries.cells[place - 1] if place else UNKNOWN

    @cython.cfunc
    @cython.exceptval(-1)
    def put(self, formula: IntPointerIn, size: i64, node: i32) -> i32:
        """The formula must be new."""
        if 2 * self.count > self.slots.shape[0]:
            self.slots = np.zeros(4 * self.slots.shape[0], np.int64)
            place: i64 = 1
            while place < self.entries.size:
                entry: IntPointerIn = self.entries.cells + place
                self.slot(entry + 1, entry[0])[0] += place
                place += entry[0] + 2
        self.entries.reserve(size + 2)
        self.entries.push(node)
        self.slot(formula, size)[0] += self.entries.size
        self.entries.push(size)
        self.entries.push_all(formula, size)
        self.count += 1
        return 0


@cython.final
@cython.cclass
class Search:
    """Adds nodes to `nodes`, and the probabilities of its leaves to `constants`.

    It has room for formulas of so many variables, clauses and literals.

    `pending` holds parts to count, and JOINs that wait for them. A JOIN lies on its own formula, as
    the guard's literals, their number, and the number of parts if they fail and if they hold.
    With no guard, those are the parts of two factors.
    """

    nodes: NodeTable
    constants: list  # type: ignore[type-arg]
    splitter: Splitter
    cache: Cache
    components: Stack
    pending: Stack
    results: Stack
    min_fill: MinFill
    products: Products
    largest_planned: i64  # cells
    plan: Buckets
    tables: Tables
    truth_table: TruthTable
    own_work: i64
    stamps: Ints
    stamp: i32
    hub: i32

    def __init__(
        self,
        variables: int,
        clauses: int,
        literals: int,
        arithmetic: Arithmetic,
        nodes: NodeTable,
        constants: Any,
    ) -> None:
        self.nodes, self.constants, self.cache = nodes, constants, Cache()
        self.splitter = Splitter(variables, clauses, literals)
        self.components, self.pending, self.results = Stack(), Stack(), Stack()
        self.min_fill = MinFill(variables, None)
        self.products = Products(variables, clauses)
        self.plan = Buckets(clauses, arithmetic)
        self.tables = Tables(self.plan, arithmetic, nodes)
        self.truth_table = TruthTable(arithmetic.bits)
        self.stamps = np.zeros(variables, np.int32)

    @property
    def work(self) -> int:
        return int(self.spent())

    @property
    def stack_bytes(self) -> int:
        return int(4 * self.pending.capacity)

    @property
    def cache_bytes(self) -> int:
        return int(4 * self.cache.entries.capacity + 8 * self.cache.slots.shape[0])

    def evict(self) -> None:
        self.cache = Cache()

    def load(self, formula: IntsIn) -> None:
        """Split a formula into the components that `count_easy` goes through."""
        self.components.reserve(2 * formula.shape[0])
        self.splitter.components(cython.address(formula[0]), formula.shape[0], self.components)

    def count_easy(self, work: i64, easy: list[int], hard: list[Any]) -> bool:
        """Give components a short try each, of at most `work`. Returns whether any are left.

        The nodes of those that it settles go to `easy`, and the others to `hard`.
        """
        until: i64 = self.spent() + TURN
        self.largest_planned = LARGEST_PLANNED_AT_FIRST
        while self.components.size and self.spent() < until:
            size: i64 = self.components.pop()
            self.components.size -= size
            formula: IntPointerIn = self.components.cells + self.components.size
            node: i32 = UNKNOWN
            self.begin(formula, size)
            if self.is_promising(formula, size):
                node = self.run(self.spent() + HEAD_START + min(work, HEAD_START_PER_CELL * size))
            if node != UNKNOWN:
                easy.append(node)
            else:
                copy: Ints = np.empty(size, np.int32)
                memcpy(cython.address(copy[0]), formula, 4 * size)
                hard.append(np.asarray(copy))
        return bool(self.components.size > 0)

    def would_plan(self, formula: IntsIn) -> bool:
        return bool(self.is_plannable(cython.address(formula[0]), formula.shape[0]))

    def start(self, formula: IntsIn, check: Callable[[], None]) -> None:
        """Take up a hard component. Long steps call `check`."""
        self.min_fill.check, self.largest_planned = check, formula.shape[0]
        self.begin(cython.address(formula[0]), formula.shape[0])

    def advance(self, work: i64) -> int | None:
        """Go on for about so much work. Returns the formula's node once it is done."""
        node: i32 = self.run(self.spent() + work)
        return None if node == UNKNOWN else node

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def spent(self) -> i64:
        return (
            self.own_work
            + self.splitter.work
            + self.min_fill.work
            + self.truth_table.work
            + self.products.work
        )

    @cython.cfunc
    @cython.exceptval(-1)
    def begin(self, formula: IntPointerIn, size: i64) -> i32:
        self.pending.size = self.results.size = 0
        self.pending.reserve(size + 1)
        self.pending.push_all(formula, size)
        self.pending.push(size)
        return 0

    @cython.cfunc
    @cython.exceptval(-2)
    def run(self, until: i64) -> i32:
        while self.pending.size:
            if self.spent() > until:
                return UNKNOWN
            self.own_work += SEARCH_STEP
            joining: cython.bint = self.pending.cells[self.pending.size - 1] == JOIN
            node: i32 = self.join() if joining else self.look_up()
            known: cython.bint = node != UNKNOWN and not joining
            if node == UNKNOWN:
                node = self.expand()
            if node != UNKNOWN:
                size: i64 = self.pending.pop()
                self.pending.size -= size
                if not known:
                    self.cache.put(self.pending.cells + self.pending.size, size, node)
                self.results.reserve(1)
                self.results.push(node)
        return self.results.pop()

    @cython.cfunc
    @cython.exceptval(-2)
    def look_up(self) -> i32:
        """The node of the part on top, if it is a single clause or was met before."""
        size: i64 = self.pending.cells[self.pending.size - 1]
        formula: IntPointer = self.pending.cells + self.pending.size - 1 - size
        if formula[0] + 1 == size:
            return self.guarded(formula + 1, formula[0], TRUE)
        return self.cache.get(formula, size)

    @cython.cfunc
    @cython.exceptval(-2)
    def expand(self) -> i32:
        """The node of the part on top if it is a leaf. Otherwise push a JOIN and its parts."""
        pending: Stack = self.pending
        size: i64 = pending.cells[pending.size - 1]
        pending.reserve(5 * size + 8)
        guard: IntPointer = pending.cells + pending.size
        formula: IntPointerIn = guard - 1 - size
        self.hub = self.splitter.choose(formula, size, pending)
        width: i64 = pending.cells + pending.size - guard
        branches: cython.bint = not width
        if branches and self.splitter.may_be_product and self.products.factor(formula, size):
            return self.push_factors()
        if branches:
            node: i32 = self.leaf(formula, size)
            if node != UNKNOWN:
                return node
            width = 1
            pending.push(2 * self.hub)
        join: IntPointer = guard + width
        pending.size += 4
        join[0], join[1], join[3] = width, 0, JOIN
        if branches:
            opposite: i32 = guard[0] ^ 1
            join[1] = self.splitter.assume(formula, size, cython.address(opposite), 1, pending)
        join[2] = self.splitter.assume(formula, size, guard, width, pending)
        return UNKNOWN

    @cython.cfunc
    @cython.exceptval(check=False)
    def push_factors(self) -> i32:
        join: IntPointer = self.pending.cells + self.pending.size
        first: Stack = self.products.first
        second: Stack = self.products.second
        self.pending.size += 4
        join[0], join[3] = 0, JOIN
        join[1] = self.splitter.components(first.cells, first.size, self.pending)
        join[2] = self.splitter.components(second.cells, second.size, self.pending)
        return UNKNOWN

    @cython.cfunc
    @cython.exceptval(-2)
    def join(self) -> i32:
        self.pending.size -= 4
        join: IntPointer = self.pending.cells + self.pending.size
        self.pending.size -= join[0]
        low: i32 = self.any_result(join[1])
        high: i32 = self.any_result(join[2])
        if not join[0]:
            return self.nodes.both(high, low)
        if join[0] == 1:
            return self.nodes.decision((join - 1)[0], high, low)
        return self.guarded(join - join[0], join[0], high)

    @cython.cfunc
    @cython.exceptval(-2)
    def any_result(self, parts: i32) -> i32:
        if parts == CERTAIN:
            return TRUE
        self.results.size -= parts
        return self.nodes.joined(EITHER, self.results.cells + self.results.size, parts)

    @cython.cfunc
    @cython.exceptval(-2)
    def guarded(self, codes: IntPointer, count: i64, node: i32) -> i32:
        """The AND of the literals and the node. It may overwrite `codes`."""
        at: i64
        if count <= 16:
            for at in range(count):
                node = self.nodes.decision(codes[at], node, FALSE)
            return node
        for at in range(count):
            codes[at] = self.nodes.decision(codes[at], TRUE, FALSE)
        return self.nodes.both(self.nodes.joined(BOTH, codes, count), node)

    @cython.cfunc
    @cython.exceptval(-2)
    def leaf(self, formula: IntPointerIn, size: i64) -> i32:
        """Count the part in tables if that is cheap. Otherwise a better `hub` may be left."""
        counted: Any = self.truth_table.count(formula, size)
        if counted is None:
            if not self.is_plannable(formula, size):
                return UNKNOWN
            planning: i64 = self.min_fill.work
            self.min_fill.random = 0
            cells: f64 = self.min_fill.find(formula, size, WIDEST_PLANNED, INFINITY)
            if cells == INFINITY:
                return UNKNOWN
            self.hub = self.min_fill.busiest()
            planning = self.min_fill.work - planning
            most: f64 = min(LARGEST_LEAF, max(LEAF_WORK, LEAF_WORK_PER_PLAN * planning))
            order: IntPointerIn = cython.address(self.min_fill.sequence[0])
            if (
                cells * self.plan.word_cell > most
                or not self.plan.plan(formula, size, order, self.min_fill.count)
                or self.plan.work > most
            ):
                return UNKNOWN
            self.own_work += LEAF + cython.cast(i64, self.plan.work)
            counted = self.tables.run()
        return self.node_of(counted)

    @cython.cfunc
    @cython.exceptval(check=False)
    def is_plannable(self, formula: IntPointerIn, size: i64) -> cython.bint:
        if not SMALLEST_PLANNED <= size <= self.largest_planned:
            return False
        return size <= DENSEST_PLANNED * self.variables_in(formula, size)

    @cython.cfunc
    @cython.exceptval(-1)
    def is_promising(self, formula: IntPointerIn, size: i64) -> cython.bint:
        """A long list over few variables is not, unless it factors."""
        if size <= LARGEST_DENSE_TRIED or size <= DENSE * self.variables_in(formula, size):
            return True
        self.results.reserve(formula[0])
        self.splitter.choose(formula, size, self.results)
        common: i64 = self.results.size
        self.results.size = 0
        return common or (self.splitter.may_be_product and self.products.factor(formula, size))

    def node_of(self, counted: Any) -> int:
        """A node for the result of `Tables`."""
        if isinstance(counted, int):
            return counted
        self.constants.append(counted)
        return int(self.nodes.append(FIRST_CONSTANT + 1 - len(self.constants), TRUE, FALSE))

    @cython.cfunc
    @cython.exceptval(check=False)
    def variables_in(self, formula: IntPointerIn, size: i64) -> i64:
        count: i64 = 0
        start: i64 = 0
        at: i64
        self.stamp += 1
        while start < size:
            for at in range(start + 1, start + 1 + formula[start]):
                count += self.stamps[formula[at] >> 1] != self.stamp
                self.stamps[formula[at] >> 1] = self.stamp
            start += formula[start] + 1
        return count
