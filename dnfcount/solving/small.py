"""Compiles small formulas in turn, in one search. Those of one shape share a circuit."""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import Ints, IntsIn, Text, i32, i64

from dnfcount.model import costs
from dnfcount.model.control import Control
from dnfcount.model.nodes import NodeTable
from dnfcount.solving.arithmetic import Arithmetic
from dnfcount.solving.circuit import Circuit, Pair
from dnfcount.solving.evaluation import exact_value
from dnfcount.solving.search import Search

_MOST_NODES, _MOST_SHAPES = 5000, 1000  # kept from formula to formula
_MOST_BITS = 4000  # of all the chances' denominators


@cython.final
@cython.cclass
class SmallCompiler:
    """For formulas of up to so many literals and clauses together, on one thread at a time."""

    most_cells: i64
    numbers: Ints  # of the loaded formula's variables
    packed: Ints
    size: i64
    nodes: Any
    search: Any
    circuits: dict  # type: ignore[type-arg]

    def __init__(self, most_cells: int) -> None:
        self.most_cells = most_cells
        self.numbers, self.packed = np.empty((2, most_cells + 1), np.int32)
        self.start_afresh()

    def load(self, literals: IntsIn, offsets: IntsIn) -> list[int]:
        """Pack a formula's possible clauses. Returns its variables, or none if it is a constant."""
        variables: list[int] = []
        clause: i64
        at: i64
        self.size = 0
        for clause in range(offsets.shape[0] - 1):
            if offsets[clause] == offsets[clause + 1]:
                return []
            possible: cython.bint = True
            self.packed[self.size] = 0
            for at in range(offsets[clause], offsets[clause + 1]):
                self.numbers[len(variables)] = max(literals[at], -literals[at])
                place: i32 = 0
                while self.numbers[place] != self.numbers[len(variables)]:
                    place += 1
                if place == len(variables):
                    variables.append(self.numbers[place])
                possible &= self.insert(2 * place + (literals[at] < 0))
            self.size += self.packed[self.size] + 1 if possible else 0
        return variables if self.size else []

    def probability(self, chances: list[Pair], control: Control) -> Pair | None:
        """Of the loaded formula. None if the numbers are long, or a short search is not enough."""
        if sum([chance[1].bit_length() for chance in chances]) > _MOST_BITS:
            return None
        shape: bytes = cython.cast(Text, cython.address(self.packed[0]))[: 4 * self.size]
        if shape not in self.circuits:
            if self.nodes.size > _MOST_NODES or len(self.circuits) > _MOST_SHAPES:
                self.start_afresh()
            easy: list[int] = []
            hard: list[Any] = []
            self.search.load(self.packed[: self.size])
            if self.search.count_easy(costs.TURN, easy, hard) or hard:
                self.start_afresh()
                return None
            self.circuits[shape] = Circuit(self.nodes.reachable(self.nodes.any_of(easy)), [])
        return exact_value(self.circuits[shape], dict(enumerate(chances)), control)

    @cython.cfunc
    @cython.exceptval(check=False)
    def insert(self, code: i32) -> cython.bint:
        """Add a code to the open clause, in order and once. False if its opposite is there."""
        end: i64 = self.size + 1 + self.packed[self.size]
        at: i64
        for at in range(self.size + 1, end):
            if self.packed[at] >> 1 == code >> 1:
                return self.packed[at] == code
        while end > self.size + 1 and self.packed[end - 1] > code:
            self.packed[end] = self.packed[end - 1]
            end -= 1
        self.packed[end] = code
        self.packed[self.size] += 1
        return True

    def start_afresh(self) -> None:
        self.nodes, self.circuits, size = NodeTable(), {}, self.most_cells
        self.search = Search(size, size, size, Arithmetic.of_nodes(size), self.nodes, [])
