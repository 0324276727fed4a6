"""Counts small formulas without the preparation that only larger ones repay.

A query has many answers of a few clauses each. They share one search, and so its cache.
"""

from array import array
from itertools import pairwise

from dnfcount.engine.outcome import CHEAP, FIRST_TO_FINISH, Exact
from dnfcount.model import costs
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import fraction
from dnfcount.model.nodes import NodeTable
from dnfcount.model.options import Method, Options
from dnfcount.model.precise import Precise
from dnfcount.solving.arithmetic import Arithmetic
from dnfcount.solving.circuit import Circuit
from dnfcount.solving.evaluation import exact_value
from dnfcount.solving.search import Search
from dnfcount.solving.technique import Technique

_MOST_LITERALS = 100
_MOST_BITS = 4000  # of all the weights' denominators
_MOST_NODES = 5000  # kept from formula to formula


class SmallCounter:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._nodes: NodeTable | None = None

    def count(self, distribution: Distribution, options: Options, control: Control) -> Exact | None:
        """None unless the formula is small and plain, and settled at once."""
        formula = distribution.formula
        if (
            len(formula.literals) + formula.clauses > _MOST_LITERALS
            or options.method is not Method.AUTO
        ):
            return None
        if distribution.evidence or formula.shown is not None or not (packing := _pack(formula)):
            return None
        packed, variables = packing
        chances = (
            formula.weights.ratios(variables) if formula.weights else [(1, 2)] * len(variables)
        )
        if sum([whole.bit_length() for _, whole in chances]) > _MOST_BITS:
            return None
        if self._nodes is None or self._nodes.size > _MOST_NODES:
            self._nodes, size = NodeTable(), _MOST_LITERALS
            self._search = Search(size, size, size, Arithmetic.of_nodes(size), self._nodes, [])
        easy: list[int] = []
        hard: list[object] = []
        self._search.load(packed)
        if self._search.count_easy(int(costs.FIRST_EXACT_ATTEMPT), easy, hard) or hard:
            self._nodes = None
            return None
        circuit = Circuit(
            self._nodes.reachable(easy[0] if len(easy) == 1 else self._nodes.any_of(easy)), []
        )
        value = Precise.of(fraction(*exact_value(circuit, dict(enumerate(chances)), control)))
        reason = FIRST_TO_FINISH if options.exact else CHEAP
        return Exact(Technique.SEARCH, reason, value.complement() if options.complement else value)


def _pack(formula: Formula) -> "tuple[array[int], list[int]] | None":
    """The clauses that can hold, packed, and their variables. None if the formula is a constant."""
    literals = formula.literals.tolist()
    places: dict[int, int] = {}
    codes = [
        2 * places.setdefault(abs(literal), len(places)) + (literal < 0) for literal in literals
    ]
    cells: list[int] = []
    for start, end in pairwise(formula.offsets.tolist()):
        if start == end:
            return None
        clause = set(codes[start:end])
        if clause.isdisjoint([code ^ 1 for code in clause]):
            cells += len(clause), *sorted(clause)
    return (array("i", cells), list(places)) if cells else None
