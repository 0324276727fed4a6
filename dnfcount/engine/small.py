"""Counts small formulas without the preparation that only larger ones repay.

A query has many answers of a few clauses each. They share one search, and so its cache.
"""

from typing import TYPE_CHECKING

from dnfcount.engine.outcome import CHEAP, FIRST_TO_FINISH, Exact
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.magnitudes import fraction
from dnfcount.model.options import Method, Options
from dnfcount.model.precise import Precise
from dnfcount.solving.technique import Technique

if TYPE_CHECKING:
    from dnfcount.solving.small import SmallCompiler

_MOST_LITERALS = 100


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
        if distribution.evidence or formula.shown is not None:
            return None
        if self._compiler is None:
            from dnfcount.solving.small import SmallCompiler

            self._compiler = SmallCompiler(_MOST_LITERALS)
        if not (variables := self._compiler.load(formula.literals, formula.offsets)):
            return None
        if (pair := self._compiler.probability(distribution.ratios(variables), control)) is None:
            return None
        value, reason = Precise.of(fraction(*pair)), FIRST_TO_FINISH if options.exact else CHEAP
        return Exact(Technique.SEARCH, reason, value.asked(options.complement))
