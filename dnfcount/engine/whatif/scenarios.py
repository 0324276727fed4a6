"""A result for each of some named scenarios, from one compilation."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple, cast

import numpy as np

from dnfcount.engine.answer import answer, unfinished
from dnfcount.engine.outcome import COMPILED, Exact, Outcome
from dnfcount.engine.results import result_of, unanswered
from dnfcount.engine.whatif.head_and_tail import HeadAndTail
from dnfcount.engine.whatif.outcomes import outcomes
from dnfcount.engine.whatif.plan import Plan, plan_for
from dnfcount.engine.whatif.structure import batch_size
from dnfcount.errors import InputError, UnfinishedError, about, without_subject
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.building.reweighing import reweighed
from dnfcount.model.control import Control, Progress
from dnfcount.model.distribution import Distribution, decimal_pair
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import wide_arithmetic
from dnfcount.model.options import Options
from dnfcount.model.result import Result
from dnfcount.reading.scenarios import Scenario

_LEAST_DIGITS = 12  # of a result that is marked exact
_MOST_AT_ONCE = 256
_LEAST_ODDS = Decimal("1e-307")  # less counts as 0, which `UNDERFLOW` allows for


class _Weighted(NamedTuple):
    """A scenario, ready to be evaluated."""

    odds: Floats  # in long doubles, so that a large formula keeps enough digits
    distribution: Distribution | None = None  # unless it differs from the base in its odds alone
    fault: str | None = None


class ScenarioSweep:
    """Iterate it for the results, in order.

    A scenario that is impossible gets the status "error". At a limit, those in hand are "partial",
    and the later ones get no result.
    """

    def __init__(
        self, formula: Formula, scenarios: Sequence[Scenario], options: Options, control: Control
    ) -> None:
        if not formula.weights and formula.variables:  # so that a blank row is a probability too
            formula = reweighed(formula, {1: "1/2"}, Control())
        self._formula, self._scenarios, self._options = formula, scenarios, options
        self._control = control.watched_by(None)
        self._reporter = control
        try:
            self._base, self._borrowed = Distribution.of(formula, options.given), False
        except InputError as problem:
            self._base, self._borrowed = self._first_possible(problem), True
        # A change to one of these events changes more than its own odds.
        self._entangled = self._base.evidence.keys() | formula.alternatives.keys()
        self._places: dict[int, int] = {}
        self._odds = _long_doubles([])

    def __iter__(self) -> Iterator[Result]:
        scenarios, done = self._scenarios, 0
        try:
            with wide_arithmetic():
                plan = plan_for(
                    self._base, len(scenarios), self._trial, self._options, self._reporter
                )
                self._use(plan.variables)
            step = min(_MOST_AT_ONCE, batch_size(plan.work, len(plan.variables)))
            while done < len(scenarios):
                self._reporter.report(Progress("sweeping", done, len(scenarios)))
                for result in self._batch(plan, scenarios[done : done + step]):
                    done += 1
                    yield result
        except UnfinishedError as stop:
            if done < len(scenarios):
                later = len(scenarios) - done - 1
                cause = type(stop)(f"{stop}, with {later:,} more to go" if later else str(stop))
                result = unfinished(self._formula, self._options, cause, self._control)
                yield self._keyed(result, scenarios[done], 0)

    def _first_possible(self, problem: InputError) -> Distribution:
        """Evidence that the formula's own values rule out may be possible in a scenario."""
        for scenario in self._scenarios:
            with suppress(InputError):
                return self._distribution(scenario)
        raise problem

    def _batch(self, plan: Plan, scenarios: Sequence[Scenario]) -> Iterator[Result]:
        with wide_arithmetic():  # never held across a yield, where the caller's code runs
            batch = [self._weighted(scenario, plan.variables) for scenario in scenarios]
        start, odds = self._control.seconds, np.stack([each.odds for each in batch])
        found = outcomes(plan, odds, self._control)
        share = (self._control.seconds - start) / len(batch)
        for scenario, weighted, outcome in zip(scenarios, batch, found, strict=True):
            start = self._control.seconds - share
            with wide_arithmetic():
                result = self._result(plan, scenario, weighted, outcome)
            yield self._keyed(result, scenario, start)

    def _keyed(self, result: Result, scenario: Scenario, start: float) -> Result:
        error, names = result.error, (self._formula.file, self._formula.key)
        if error:
            error = about(*names, scenario.name, without_subject(error, *names))
        return result.updated(key=scenario.name, error=error, seconds=self._control.seconds - start)

    def _use(self, variables: Ints) -> None:
        if list(self._places) != variables.tolist():
            self._places = dict(zip(variables.tolist(), range(len(variables)), strict=True))
            self._odds = _long_doubles(self._base.decimals(variables, self._control))

    def _trial(self, variables: Ints, count: int) -> Floats:
        self._use(variables)
        chosen = np.linspace(0, len(self._scenarios) - 1, count).astype(int)
        return np.stack([self._weighted(self._scenarios[at], variables).odds for at in chosen])

    def _distribution(self, scenario: Scenario) -> Distribution:
        formula = reweighed(self._formula, scenario.values, self._control)
        return Distribution.of(formula, self._options.given, self._control)

    def _weighted(self, scenario: Scenario, variables: Ints) -> _Weighted:
        self._control.check()
        if self._borrowed or not self._entangled.isdisjoint(scenario.values):
            try:
                distribution = self._distribution(scenario)
            except InputError as problem:
                return _Weighted(self._odds, fault=str(problem))
            odds = _long_doubles(distribution.decimals(variables, self._control))
            return _Weighted(odds, distribution)
        odds, values = self._odds.copy(), scenario.values
        changed = [variable for variable in values if variable in self._places]
        sides = (side for variable in changed for side in decimal_pair(values[variable]))
        odds[[self._places[variable] for variable in changed]] = _long_doubles(sides)
        return _Weighted(odds)

    def _result(
        self, plan: Plan, scenario: Scenario, weighted: _Weighted, outcome: Outcome | None
    ) -> Result:
        """`outcome` is None if the probability is too small for doubles."""
        options, control = self._options, self._control
        if weighted.fault:
            return unanswered(self._formula.file, options, "error", weighted.fault)
        distribution = weighted.distribution or self._base
        # Initiators whose frequencies are all 0 are lowered to other clauses than the plan's.
        lowered_anew = _has_frequency(distribution) != _has_frequency(self._base)
        if lowered_anew or not self._formula.variables:
            return answer(distribution, options, control)
        if outcome:
            result = result_of(distribution, options, outcome, control)
            digits = min(map(_digits, (result.count, result.probability)))
            if not result.exact or digits >= _LEAST_DIGITS:
                return result
        distribution = weighted.distribution or self._distribution(scenario)
        if isinstance(plan, HeadAndTail):
            return answer(distribution, options, control)
        exact = Exact(plan.method, COMPILED, plan.precise(distribution, control))
        return result_of(distribution, options, exact, control)


def _long_doubles(sides: Iterable[Decimal]) -> Floats:
    """Rows of two, each within one rounding."""
    texts = [str(side) if side > _LEAST_ODDS else "0" for side in sides]
    return cast(Floats, np.array(texts, np.longdouble).reshape(-1, 2))


def _digits(value: int | Decimal | None) -> int:
    return len(Decimal(value or 0).as_tuple().digits)


def _has_frequency(distribution: Distribution) -> bool:
    groups = distribution.formula.groups
    return bool(groups and groups.frequency)
