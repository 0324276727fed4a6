"""Variable orders for the clauses' ZDD, and so for a BDD. No one order wins on real formulas."""

from collections.abc import Iterator

import numpy as np

from dnfcount.model import costs
from dnfcount.model.arrays import Ints
from dnfcount.preparing.clauses import Clauses
from dnfcount.preparing.greedy_order import greedy_order, peeling_order
from dnfcount.preparing.sifting import Layers
from dnfcount.preparing.zdd import ZddBuilder

_WIDEST_LAYER = 8192
_MOST_SIFTED = 2000  # variables


def order_work(clauses: Clauses) -> int:
    """The steps to find one starting order and build its ZDD."""
    return costs.ZDD_START + (costs.ORDERED_LITERAL + costs.ZDD_LITERAL) * len(clauses.literals)


def starting_orders(clauses: Clauses, builder: ZddBuilder, numbers: Ints) -> Iterator[Ints]:
    """The order of `numbers`, then greedy walks that favour hubs, modules and short clauses.

    Every variable must occur in a clause.
    """
    yield np.argsort(numbers).astype(np.int32)
    literals, offsets, _ = clauses
    starts, occurrences = builder.occurrence_lists()
    widths, counts = np.diff(offsets), np.diff(starts[:-1:2]).astype(float)
    if len(counts) ** 2 < 20 * len(literals):
        yield peeling_order(literals, offsets, starts, occurrences)
    plain = np.ones(len(widths))
    for scales in (np.ones(len(counts)), 1 / counts):
        yield greedy_order(literals, offsets, starts, occurrences, plain, scales, counts.argmax())
    short = np.exp2(np.maximum(widths.min() - widths, -60))
    totals = np.add.reduceat(short.take(occurrences), starts[:-2:2])
    yield greedy_order(literals, offsets, starts, occurrences, short, 1 / totals, totals.argmax())


class Candidate:
    """An order that can be improved. A lower `size` promises a smaller diagram."""

    def __init__(self, order: Ints, builder: ZddBuilder, memory: int) -> None:
        self.order, self._builder = order, builder
        self._rows: Ints | None = None
        rows = self.rows()
        most = max(2, min(_WIDEST_LAYER, len(rows) + 1, memory // (12 * len(order))))
        self._layers: Layers | None = None
        self.work = costs.ZDD_NODE * len(rows)  # of setting it up
        room = 4 * len(rows) // len(order) + 8
        while self._layers is None:  # the layers are mostly empty room, so it starts small
            layers = Layers(rows.ravel(), order, 2 * min(room, most))
            self.work += layers.work
            if layers.size >= 0 and (room >= most or layers.widest <= 1.5 * room):
                self._layers = layers
            elif room >= most:
                break
            room *= 4
        self.size = layers.size if self._layers else len(rows) * len(order)
        self.settled = len(order) > _MOST_SIFTED or not self._layers

    @property
    def promising(self) -> bool:
        return self._layers is not None

    def rows(self) -> Ints:
        """The ZDD under the present order."""
        if self._rows is None:
            self._rows = self._builder.build(self.order)
        return self._rows

    def improve(self) -> Iterator[int]:
        """Sift each variable once, yielding the work as it goes."""
        layers = self._layers
        if layers is None or self.settled:
            return
        paid = layers.work
        for variable in self.order.tolist():
            layers.sift(variable)
            if layers.work - paid > costs.TURN:
                yield layers.work - paid
                paid = layers.work
        yield layers.work - paid
        self.settled = layers.size > 0.99 * self.size
        self.order, self.size, self._rows = layers.variables(), layers.size, None
