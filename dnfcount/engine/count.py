"""Finds the probability asked for, exactly or by sampling, as far as the limits allow."""

from typing import TYPE_CHECKING

from dnfcount.engine.exact_count import ExactCount
from dnfcount.engine.outcome import (
    ASKED,
    CHEAP,
    FIRST_TO_FINISH,
    Estimated,
    Exact,
    Outcome,
    Stopped,
)
from dnfcount.errors import UnfinishedError
from dnfcount.model import costs
from dnfcount.model.control import Control
from dnfcount.model.magnitudes import ONE, ZERO, Interval
from dnfcount.model.options import Method, Options, Rule
from dnfcount.model.precise import Precise
from dnfcount.preparing.core import Core, extract_core
from dnfcount.preparing.problem import Problem, simplify
from dnfcount.preparing.weighing import Weighed

if TYPE_CHECKING:
    from dnfcount.engine.estimation import Enough, Estimation


_FINE_EPS = 0.002


class Count:
    """One count in progress. It keeps what is known, for the case that a limit ends it.

    Use it inside `wide_arithmetic`.
    """

    def __init__(
        self, weighed: Weighed, options: Options, control: Control, enough: "Enough | None" = None
    ) -> None:
        self._enough = enough
        self.estimation: Estimation | None = None
        self._weighed, self._options, self._control = weighed, options, control
        self._known: Estimated | None = None
        self._core: Core | None = None
        self._exact = ExactCount(weighed, options, control)

    def close(self) -> None:
        self._exact.close()

    def outcome(self) -> Outcome:
        try:
            return self._finish()
        except UnfinishedError as stop:
            if self.estimation:
                return Stopped(stop, self.estimation.known)
            core = self._core or self._exact.core
            bounds = self._problem(core).free if core and not self._known else Interval(ZERO, ONE)
            return Stopped(stop, self._known or Estimated(self._options.method, ASKED, bounds))

    def _finish(self) -> Exact | Estimated:
        options, exact = self._options, self._exact
        if options.method is Method.INCLUSION_EXCLUSION:
            from dnfcount.solving.inclusion_exclusion import inclusion_exclusion

            self._core = extract_core(self._weighed, self._control)
            value = inclusion_exclusion(self._core, self._weighed, self._control)
            return Exact(options.method, ASKED, Precise.of(value).asked(options.complement))
        if options.exact:
            return self._count_exactly()
        first = costs.FIRST_EXACT_ATTEMPT
        if options.complement:
            first = costs.FIRST_EXACT_ATTEMPT_FOR_COMPLEMENT
        if options.method is Method.AUTO and exact.run(first):
            return exact.outcome(CHEAP)
        # At a fine eps the ZDD matters more, and leaving clauses out makes it larger.
        omits = options.rule is Rule.ADAPTIVE and not options.complement and options.eps > _FINE_EPS
        self._core = extract_core(self._weighed, self._control, options.eps / 100 if omits else 0)
        if self._core.constant is None:
            return self._sample(self._problem(self._core))
        exact.run()
        outcome = exact.outcome("nothing was left to sample")
        return outcome if options.method is Method.AUTO else outcome._replace(method=options.method)

    def _problem(self, core: Core) -> Problem:
        return simplify(self._weighed, core, self._options.complement)

    def _count_exactly(self) -> Exact:
        exact = self._exact
        if not exact.run(exact.work + costs.EXACT_BEFORE_BOUNDS):
            from dnfcount.engine.bounds import count_with_bounds

            for bounds in count_with_bounds(exact, self._options, self._control):
                self._known = Estimated(self._options.method, ASKED, bounds)
        return exact.outcome(FIRST_TO_FINISH)

    def _sample(self, problem: Problem) -> Exact | Estimated:
        from dnfcount.engine.estimation import Estimation

        exact = self._exact
        self.estimation = Estimation(problem, exact, self._options, self._control, self._enough)
        return self.estimation.run()
