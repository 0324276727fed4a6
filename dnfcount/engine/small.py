"""Counts small formulas without the preparation that only larger ones repay.

A query has many answers of a few clauses each. They share one search, and so its cache.
"""

from array import array
from itertools import pairwise
from typing import TYPE_CHECKING

from dnfcount.engine.outcome import CHEAP, FIRST_TO_FINISH, Exact
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import fraction
from dnfcount.model.options import Method, Options
from dnfcount.model.precise import Precise

if TYPE_CHECKING:
    from dnfcount.solving.small import SmallCompiler

_MOST_LITERALS = 100
_MOST_BITS = 4000  # of all the weights' denominators


class SmallCounter:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._compiler: SmallCompiler | None = None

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
        if self._compiler is None:
            from dnfcount.solving.small import SmallCompiler

            self._compiler = SmallCompiler(_MOST_LITERALS)
        if (pair := self._compiler.probability(packed, chances, control)) is None:
            return None
        value, reason = Precise.of(fraction(*pair)), FIRST_TO_FINISH if options.exact else CHEAP
        return Exact(
            self._compiler.method, reason, value.complement() if options.complement else value
        )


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
