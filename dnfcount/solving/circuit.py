"""A compiled formula: a circuit whose probability, and its slopes, take one pass each.

Values are pairs (numerator, denominator) of integers that are never reduced. A denominator is the
product of those of the variables below the node, so two of them share nearly all their factors and
their gcd is quick.
"""

from array import array
from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control, Progress
from dnfcount.model.magnitudes import integer_tools

Pair: TypeAlias = tuple[int, int]

FALSE, TRUE = 0, 1
_EITHER, _CONSTANT = -1, -2
_LONG_FROM_NODES = 20_000
_REPORT_EVERY = 255


class Circuit:
    """Nodes after FALSE and TRUE are (code, high, low), children first; `root` is the formula.

    A decision is `high` if the literal `code` holds, else `low`, and neither child mentions its
    variable. With the code _EITHER, the node is the OR of two children with no variable in common.
    A _CONSTANT stands for a part that was only counted, and hides its variables from `slopes`.
    """

    def __init__(self) -> None:
        self._cells = array("i", [0] * 6)
        self._constants: dict[int, Pair] = {}
        self.root = FALSE

    @classmethod
    def of_decisions(cls, rows: Ints, root: int) -> "Circuit":
        circuit = cls()
        circuit._cells.frombytes(rows.astype(np.int32).tobytes())
        circuit.root = root
        return circuit

    def __len__(self) -> int:
        return len(self._cells) // 3

    def decision(self, code: int, high: int, low: int) -> int:
        if high == low:
            return high
        self._cells.extend((code, high, low))
        return len(self._cells) // 3 - 1

    def constant(self, numerator: int, denominator: int) -> int:
        self._constants[len(self)] = numerator, denominator
        return self.decision(_CONSTANT, TRUE, FALSE)

    def any_of(self, nodes: list[int]) -> int:
        """The OR of nodes over disjoint variables, as a balanced tree to keep numbers short."""
        for index in range(0, 2 * len(nodes) - 2, 2):
            nodes.append(self.decision(_EITHER, nodes[index], nodes[index + 1]))
        return nodes[-1] if nodes else FALSE

    def probability(self, chances: Sequence[Fraction], control: Control) -> Pair:
        """`chances[v]` is the probability that variable v is true."""
        return _Evaluation(self, chances, control, keep=False).values[self.root]

    def slopes(self, chances: Sequence[Fraction], control: Control) -> tuple[Pair, dict[int, Pair]]:
        """The probability, and for each variable P(formula | true) - P(formula | false)."""
        evaluation = _Evaluation(self, chances, control, keep=True)
        return evaluation.values[self.root], evaluation.backward(self.root)


class _Evaluation:
    def __init__(
        self, circuit: Circuit, chances: Sequence[Fraction], control: Control, keep: bool
    ) -> None:
        self.cells, self.constants, self.control = circuit._cells, circuit._constants, control
        long = len(circuit) > _LONG_FROM_NODES
        integer, self.gcd = integer_tools(long)
        self.odds: dict[int, tuple[int, int, int]] = {}  # by code: holds, fails, denominator
        for code in set(self.cells[6::3]) - {_EITHER, _CONSTANT}:
            true, whole = map(integer, chances[code >> 1].as_integer_ratio())
            self.odds[code] = (
                (whole - true, true, whole) if code & 1 else (true, whole - true, whole)
            )
        self.values: list[Pair] = [(integer(0), integer(1)), (integer(1), integer(1))]
        self.forward(self.last_uses() if long and not keep else None)

    def last_uses(self) -> "array[int]":
        """The last node to need each node's value."""
        rows = np.frombuffer(self.cells, np.int32).reshape(-1, 3)
        uses, nodes = np.zeros(len(rows), np.int32), np.arange(len(rows), dtype=np.int32)
        for column in (1, 2):
            np.maximum.at(uses, rows[:, column], nodes)
        return array("i", uses.tobytes())

    def blend(self, first: Pair, first_weight: int, second: Pair, second_weight: int) -> Pair:
        """A weighted sum, over the least common denominator."""
        (top, bottom), (other_top, other_bottom) = first, second
        if bottom != other_bottom:
            common = self.gcd(bottom, other_bottom)
            missing = other_bottom // common
            first_weight *= missing
            second_weight *= bottom // common
            bottom *= missing
        return top * first_weight + other_top * second_weight, bottom

    def forward(self, last_uses: "array[int] | None") -> None:
        values, odds, blend, spent = self.values, self.odds, self.blend, self.values[FALSE]
        cells = iter(self.cells[6:])
        for node, (code, high, low) in enumerate(zip(cells, cells, cells, strict=True), 2):
            if code == _EITHER:
                (top, bottom), (other_top, other_bottom) = values[high], values[low]
                values.append(
                    (top * other_bottom + (bottom - top) * other_top, bottom * other_bottom)
                )
            elif code == _CONSTANT:
                values.append(self.constants[node])
            else:
                holds, fails, whole = odds[code]
                top, bottom = blend(values[high], holds, values[low], fails)
                values.append((top, bottom * whole))
            if last_uses:
                if last_uses[high] == node:
                    values[high] = spent
                if last_uses[low] == node:
                    values[low] = spent
            if not node & _REPORT_EVERY:
                self.control.report(Progress("evaluating", node, len(self.cells) // 3))

    def backward(self, root: int) -> dict[int, Pair]:
        """Reverse-mode differentiation. A node's reach is the root's slope in the node's value."""
        values, blend = self.values, self.blend
        reaches = {root: values[TRUE]}
        slopes: dict[int, Pair] = {}

        def add(sums: dict[int, Pair], key: int, reach: Pair, top: int, bottom: int) -> None:
            term = reach[0] * top, reach[1] * bottom
            sums[key] = blend(sums[key], 1, term, 1) if key in sums else term

        for node in range(root, TRUE, -1):
            if not node & _REPORT_EVERY:
                self.control.report(Progress("differentiating", root - node, root))
            reach = reaches.pop(node, None)
            if reach is None:
                continue
            code, high, low = self.cells[3 * node : 3 * node + 3]
            if code == _EITHER:
                shares = [(bottom - top, bottom) for top, bottom in (values[low], values[high])]
            else:
                holds, fails, whole = self.odds[code]
                shares = [(holds, whole), (fails, whole)]
                sign = -1 if code & 1 else 1
                add(slopes, code >> 1, reach, *blend(values[high], sign, values[low], -sign))
            for child, share in zip((high, low), shares, strict=True):
                if child > TRUE:
                    add(reaches, child, reach, *share)
        return slopes
