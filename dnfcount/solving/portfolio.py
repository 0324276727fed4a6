"""Compiles clauses to a circuit, component by component. It can pause at any amount of work.

The search settles most components at once. On the others no technique wins everywhere, so they
take turns by counted work until one finishes.
"""

import math
from collections.abc import Generator, Iterator
from contextlib import ExitStack

import numpy as np

from dnfcount.model import costs
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control
from dnfcount.model.nodes import NodeTable
from dnfcount.preparing.clauses import Clauses
from dnfcount.solving.arithmetic import Arithmetic
from dnfcount.solving.circuit import Circuit, Pair
from dnfcount.solving.search import Search
from dnfcount.solving.splitting import pack, unpack
from dnfcount.solving.technique import CELL_BYTES, Attempt, Setting, Step, Technique

_CONSTANT_BYTES = 200
_ENUMERABLE_VARIABLES, _ENUMERABLE_IF_FAIR = 24, 32
_SPARSE, _DENSE = 100, 200  # cells for each variable


class Portfolio:
    """`numbers` suggests an order of the variables. `memory` is in bytes.

    `node_work` is what the caller will spend on each node of the circuit. With `budgeted`,
    techniques that look hopeless are not tried. The `favourite` gets most of the time.
    """

    def __init__(
        self,
        clauses: Clauses,
        numbers: Ints,
        arithmetic: Arithmetic,
        control: Control,
        *,
        memory: int,
        node_work: float,
        budgeted: bool,
        favourite: Technique | None = None,
    ) -> None:
        self.work = 0.0  # so far, with the step that comes next
        self.done = self.gave_up = False
        self._clauses, self._numbers, self._favourite = clauses, numbers, favourite
        self.winner: Technique | None = None  # on the largest component that needed turns
        memory -= CELL_BYTES * (len(clauses.literals) + clauses.size)
        self._setting = Setting(arithmetic, NodeTable(), memory, node_work, budgeted, control)
        self._constants: list[Pair] = []
        self._finished: list[int] = []
        self._hard: list[Ints] | None = None
        self._winners: set[Technique] = set()
        self._steps = self._compile()

    def run(self, budget: float = math.inf) -> bool:
        """Go on while the work in all stays within `budget`. Returns whether it is done."""
        self._budget = budget
        while self.work <= budget and not (self.done or self.gave_up):
            self._setting.control.check()
            try:
                self.work += next(self._steps)
            except StopIteration as end:
                self.done, self.gave_up = end.value, not end.value
        return self.done

    def close(self) -> None:
        self._steps.close()

    @property
    def method(self) -> str:
        return "+".join(sorted(self._winners)) or Technique.SEARCH

    def circuit(self, guard: Ints | None = None) -> Circuit:
        """The OR of the components finished so far, and with that the literals of `guard`."""
        nodes = self._setting.nodes
        root = nodes.any_of(self._finished)
        return Circuit(
            nodes.reachable(root if guard is None else nodes.guarded(guard, root)), self._constants
        )

    @property
    def finished(self) -> int:
        """How many components `circuit` covers."""
        return len(self._finished)

    def unfinished(self) -> Clauses:
        """The clauses of the other components, of which there must be some."""
        if self._hard is None:
            return self._clauses
        return unpack(np.concatenate(self._hard), self._clauses.variables)

    def _compile(self) -> Generator[float, None, bool]:
        clauses, setting = self._clauses, self._setting
        easy: list[int] = []
        hard: list[Ints] = []
        if setting.memory <= 0:
            return False
        search = Search(
            clauses.variables,
            clauses.size,
            len(clauses.literals),
            setting.arithmetic,
            setting.nodes,
            self._constants,
        )
        search.load(pack(clauses))
        more, paid = True, 0.0
        while more:
            more = search.count_easy(
                int(min(self._budget - self.work, costs.LONGEST_HEAD_START)), easy, hard
            )
            work = search.work + setting.nodes.size * setting.node_work
            yield work - paid
            paid = work
            if not self._has_room(search, setting.free):
                return False
        self._finished = easy
        if easy:
            self._winners.add(Technique.SEARCH)
        self._hard = sorted(hard, key=len, reverse=True)
        while self._hard:
            yield costs.TURNS_START + costs.COUNTED_CELL * len(self._hard[-1])
            node = yield from self._take_turns(self._hard[-1], search)
            if node is None:
                return False
            self._finished.append(node)
            self._hard.pop()
        return True

    def _has_room(self, search: Search, memory: int) -> bool:
        """Whether the search fits, if need be without its cache."""
        needed = search.stack_bytes + _CONSTANT_BYTES * len(self._constants)
        if needed + search.cache_bytes > memory:
            search.evict()
        return bool(needed < 0.9 * memory)

    def _search(self, packed: Ints, search: Search) -> Attempt:
        setting, work = self._setting, float(costs.COPIED_LITERAL // 4 * len(packed))
        search.start(packed, setting.control.check)
        work += costs.PLANNED_CELL * len(packed) * search.would_plan(packed)
        while self._has_room(search, setting.free // 3):
            yield Step(work)
            steps, nodes = search.work, setting.nodes.size
            if (node := search.advance(costs.TURN // 4)) is not None:
                return int(node)
            work = search.work - steps + (setting.nodes.size - nodes) * setting.node_work
        search.evict()
        return None

    def _attempts(self, packed: Ints, search: Search) -> Iterator[tuple[Technique, Attempt, float]]:
        """Each technique, with how many times its work counts."""
        from dnfcount.solving.bdd import compile_bdd
        from dnfcount.solving.elimination import eliminate

        setting, clauses = self._setting, unpack(packed, self._clauses.variables)
        variables = int(np.count_nonzero(np.bincount(clauses.literals >> 1)))
        density, arithmetic = len(packed) / variables, setting.arithmetic
        fair = not arithmetic.fixed_limbs and arithmetic.bits.max() == 1
        few = variables <= (_ENUMERABLE_IF_FAIR if fair else _ENUMERABLE_VARIABLES)
        paces = {
            # The search seldom cracks a long list over few variables, unless it can enumerate them.
            Technique.SEARCH: 1 if few else density / _DENSE,
            Technique.ELIMINATION: density / _DENSE,
            Technique.BDD: costs.HANDICAP if few else _SPARSE / density,
        }
        for technique, attempt in (
            (
                Technique.ELIMINATION,
                eliminate(packed, clauses.size, clauses.variables, setting, search.node_of),
            ),
            (Technique.BDD, compile_bdd(clauses, self._numbers, setting)),
            (Technique.SEARCH, self._search(packed, search)),
        ):
            pace = min(max(1, paces[technique]), costs.HANDICAP)
            if self._favourite:
                pace = 1 if technique is self._favourite else max(pace, costs.HANDICAP / 2)
            yield technique, attempt, pace

    def _take_turns(self, packed: Ints, search: Search) -> Generator[float, None, int | None]:
        attempts, paces = {}, {}
        with ExitStack() as stack:
            for technique, attempt, paces[technique] in self._attempts(packed, search):
                attempts[technique] = attempt
                stack.callback(attempt.close)
            # Each technique's work so far, its next step included. The least goes next.
            clocks = dict.fromkeys(attempts, 0.0)
            steps = dict.fromkeys(attempts, Step(0))
            while clocks:
                technique = min(clocks, key=clocks.__getitem__)
                yield steps[technique].work
                try:
                    step = steps[technique] = next(attempts[technique])
                except StopIteration as end:
                    if end.value is not None:
                        self._winners.add(technique)
                        self.winner = technique
                        return int(end.value)
                    del clocks[technique]
                else:
                    pace = costs.RIVALS_SHARE if step.final else paces[technique]
                    clocks[technique] += step.work * pace
        return None
