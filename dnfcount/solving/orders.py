"""Candidate variable orders for a decision diagram. No one order wins on real formulas."""

from collections.abc import Iterator

import numpy as np

from dnfcount.model.arrays import Ints
from dnfcount.preparing.zdd import Folder
from dnfcount.solving.component import Component
from dnfcount.solving.neighbours import greedy_order
from dnfcount.solving.sift import Layers

_WIDEST_LAYER = 8192
_MOST_SIFTED = 2000  # variables
_TURN_WORK = 2_000_000


def starting_orders(component: Component, folder: Folder, numbers: Ints) -> Iterator[Ints]:
    """The file's own numbering, then greedy walks that favour hubs, modules and short clauses."""
    yield np.argsort(numbers).astype(np.int32)
    literals, offsets, _ = component
    starts, occurrences = folder.occurrence_lists()
    widths = np.diff(offsets)
    plain, short = np.ones(len(widths)), np.exp2(np.maximum(widths.min() - widths, -60))
    for weights, relative in ((plain, False), (plain, True), (short, True)):
        totals = np.add.reduceat(weights.take(occurrences), starts[:-2:2])
        scales = 1 / totals if relative else np.ones(len(totals))
        yield greedy_order(literals, offsets, starts, occurrences, weights, scales, totals.argmax())


class Candidate:
    """An order that can be improved. A lower `size` promises a smaller diagram."""

    def __init__(self, order: Ints, folder: Folder, memory: int) -> None:
        self.order = order
        rows = folder.fold(order)
        self.rows = len(rows)
        room = max(2, min(_WIDEST_LAYER, len(rows) + 3, memory // (12 * len(order))))
        layers = Layers(rows.ravel(), order, 2 * room)
        self._layers = layers if layers.size >= 0 else None
        self.size = layers.size if self._layers else len(rows) * len(order)
        self._settled = len(order) > _MOST_SIFTED

    @property
    def promising(self) -> bool:
        return self._layers is not None

    def improve(self) -> Iterator[int]:
        """Sift each variable once, yielding the work as it goes."""
        layers = self._layers
        if layers is None or self._settled:
            return
        paid = layers.work
        for variable in self.order.tolist():
            layers.sift(variable)
            if layers.work - paid > _TURN_WORK:
                yield layers.work - paid
                paid = layers.work
        self._settled = layers.size > 0.99 * self.size
        self.order, self.size = layers.variables(), layers.size
