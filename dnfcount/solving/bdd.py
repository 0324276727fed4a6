"""Bottom-up compilation to a binary decision diagram, which suits cut sets and path lists.

Variable orders take turns under a growing budget, and are improved by sifting in between.
"""

from collections.abc import Generator

import numpy as np

from dnfcount.model import costs
from dnfcount.model.arrays import Ints
from dnfcount.preparing.clauses import Clauses
from dnfcount.preparing.zdd import ZddBuilder
from dnfcount.preparing.zdd_orders import Candidate, order_work, starting_orders
from dnfcount.solving.bdd_builder import BddBuilder
from dnfcount.solving.technique import Attempt, Setting, Step

_NODE_BYTES = 80  # with its share of the operation cache


class _Entrant:
    """A candidate order with its diagram so far, which is kept until the order changes."""

    def __init__(self, candidate: Candidate, memory: int) -> None:
        self.candidate, self._memory = candidate, memory
        self._builder: BddBuilder | None = None
        self._order = candidate.order
        self.work = 0.0
        self.too_large = False

    def set_aside(self) -> None:
        self._builder, self.work = None, 0.0

    def build(self, budget: float, literals: int) -> Generator[Step, None, Ints | None]:
        """The diagram's rows, if it takes no more than `budget` in all."""
        order = self.candidate.order
        if order is not self._order:
            yield Step(costs.ZDD_LITERAL * literals)
            self.set_aside()
            self._order, self.too_large = order, False
        if self.too_large:
            return None
        if self._builder is None:
            zdd = self.candidate.rows().copy()
            zdd[:, 0] = 2 * np.argsort(order)[zdd[:, 0] >> 1] | zdd[:, 0] & 1
            self._builder = BddBuilder(zdd.ravel(), len(order))
        while self.work < budget:
            work = min(costs.TURN, budget - self.work, max(costs.TURN / 16, self.work))
            yield Step(work)
            self.work += work
            rows: Ints | None = self._builder.advance(int(work / costs.BDD_OPERATION) + 1)
            if rows is not None:
                decisions = rows[:, 0] >= 0
                rows[decisions, 0] = 2 * order[rows[decisions, 0] >> 1]
                return rows
            if self._builder.size * _NODE_BYTES > self._memory:
                self.too_large = True
                self.set_aside()
                break
        return None


def compile_bdd(clauses: Clauses, numbers: Ints, setting: Setting) -> Attempt:
    """The first order tried is that of `numbers`, which has an entry a variable."""
    yield Step(costs.INDEXED_LITERAL * len(clauses.literals))
    clauses, origins = clauses.compacted()
    rows = yield from _diagram(clauses, numbers[origins], setting)
    if rows is None:
        return None
    decisions = rows[:, 0] >= 0
    rows[decisions, 0] = 2 * origins[rows[decisions, 0] >> 1]
    yield Step(len(rows) * setting.node_work, final=not setting.budgeted)
    return setting.nodes.add_rows(rows.ravel())


def _diagram(
    clauses: Clauses, numbers: Ints, setting: Setting
) -> Generator[Step, None, Ints | None]:
    builder, size, memory = ZddBuilder(*clauses), len(clauses.literals), setting.free // 3
    entrants: list[_Entrant] = []

    def ranked() -> list[_Entrant]:
        entrants.sort(
            key=lambda entrant: (
                entrant.too_large and entrant.candidate.settled,
                entrant.candidate.size,
            )
        )
        return entrants

    yield Step(order_work(clauses))
    for order in starting_orders(clauses, builder, numbers):
        entrant = _Entrant(Candidate(order, builder, memory // 8), memory)
        nodes = len(entrant.candidate.rows())
        if entrant.candidate.promising or not setting.budgeted:
            entrants.append(entrant)
            if ranked()[0] is entrant and nodes * costs.BDD_OPERATION < order_work(clauses):
                rows = yield from entrant.build(order_work(clauses), size)
                if rows is not None:
                    return rows
        yield Step(entrant.candidate.work + order_work(clauses))

    budget, rivals = float(order_work(clauses)), 1
    while not all(entrant.too_large and entrant.candidate.settled for entrant in entrants):
        sifting = 0.0
        for entrant in ranked()[:rivals]:
            for work in entrant.candidate.improve():
                sifting += work
                yield Step(work)
        budget = max(2 * budget, sifting)
        for entrant in ranked()[2:]:
            entrant.set_aside()
        for place, entrant in enumerate(entrants[: min(rivals, 2)]):
            rows = yield from entrant.build(budget / (1 + place), size)
            if rows is not None:
                return rows
        rivals = len(entrants)
    return None
