"""Compiles small formulas one after another, in one search whose cache they share."""

from array import array

from dnfcount.model import costs
from dnfcount.model.control import Control
from dnfcount.model.nodes import NodeTable
from dnfcount.solving.arithmetic import Arithmetic
from dnfcount.solving.circuit import Circuit, Pair
from dnfcount.solving.evaluation import exact_value
from dnfcount.solving.search import Search
from dnfcount.solving.technique import Technique

_MOST_NODES = 5000  # kept from formula to formula


class SmallCompiler:
    """For packed formulas of up to so many literals, on one thread at a time."""

    method = Technique.SEARCH

    def __init__(self, literals: int) -> None:
        self._literals = literals
        self._start_afresh()

    def probability(
        self, packed: "array[int]", chances: list[Pair], control: Control
    ) -> Pair | None:
        """None if a short search does not settle it."""
        easy: list[int] = []
        hard: list[object] = []
        self._search.load(packed)
        if self._search.count_easy(costs.TURN, easy, hard) or hard:
            self._start_afresh()
            return None
        rows = self._nodes.reachable(easy[0] if len(easy) == 1 else self._nodes.any_of(easy))
        if self._nodes.size > _MOST_NODES:
            self._start_afresh()
        return exact_value(Circuit(rows, []), dict(enumerate(chances)), control)

    def _start_afresh(self) -> None:
        self._nodes, size = NodeTable(), self._literals
        self._search = Search(size, size, size, Arithmetic.of_nodes(size), self._nodes, [])
