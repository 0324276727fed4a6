"""A result for each of some named scenarios, from one compilation."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from dnfcount.engine.answer import answer, unfinished
from dnfcount.engine.outcome import Estimated, Exact, Outcome, Stopped
from dnfcount.engine.results import result_of, unanswered
from dnfcount.engine.whatif.head_and_tail import HeadAndTail
from dnfcount.engine.whatif.plan import Plan, plan_for
from dnfcount.engine.whatif.structure import TINY, batch_size, middle
from dnfcount.errors import InputError, UnfinishedError
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.building.reweighing import reweighed
from dnfcount.model.control import Control, Progress
from dnfcount.model.distribution import Distribution, decimal_pair
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import ONE, ZERO, Interval, wide_arithmetic
from dnfcount.model.options import Options
from dnfcount.model.precise import Precise
from dnfcount.model.result import Result
from dnfcount.reading.scenarios import Scenario

_LEAST_DIGITS = 12  # of a result that is marked exact
_MOST_AT_ONCE = 64
_COMPILED = "the formula compiled"


class _Weighted(NamedTuple):
    """A scenario, ready to be evaluated."""

    odds: Floats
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
        self._reporter, self._base = control, Distribution.of(formula, options.given)
        self._places: dict[int, int] = {}
        self._odds = np.empty((0, 2))

    def __iter__(self) -> Iterator[Result]:
        scenarios, done = self._scenarios, 0
        try:
            with wide_arithmetic():
                plan = plan_for(
                    self._base, len(scenarios), self._trial, self._options, self._reporter
                )
                self._use(plan.variables)
            step = min(_MOST_AT_ONCE, batch_size(plan.nodes, len(plan.variables)))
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

    def _batch(self, plan: Plan, scenarios: Sequence[Scenario]) -> Iterator[Result]:
        with wide_arithmetic():  # never held across a yield, where the caller's code runs
            batch = [self._weighted(scenario, plan.variables) for scenario in scenarios]
        lowers, uppers = plan.bounds(np.stack([each.odds for each in batch]))
        for scenario, weighted, *ends in zip(scenarios, batch, lowers, uppers, strict=True):
            start = self._control.seconds
            with wide_arithmetic():
                result = self._result(plan, scenario, weighted, Interval(*map(Decimal, ends)))
            yield self._keyed(result, scenario, start)

    def _keyed(self, result: Result, scenario: Scenario, start: float) -> Result:
        error, prefix = result.error, self._formula.about("-")[:-1]
        if error:
            error = f"{prefix}{scenario.name}: {error.removeprefix(prefix)}"
        return result.updated(key=scenario.name, error=error, seconds=self._control.seconds - start)

    def _use(self, variables: Ints) -> None:
        self._places = dict(zip(variables.tolist(), range(len(variables)), strict=True))
        self._odds = self._base.doubles(variables, self._control)

    def _trial(self, variables: Ints, count: int) -> Floats:
        self._use(variables)
        chosen = np.linspace(0, len(self._scenarios) - 1, count).astype(int)
        return np.stack([self._weighted(self._scenarios[at], variables).odds for at in chosen])

    def _distribution(self, scenario: Scenario) -> Distribution:
        formula = reweighed(self._formula, scenario.values, self._control)
        return Distribution.of(formula, self._options.given, self._control)

    def _weighted(self, scenario: Scenario, variables: Ints) -> _Weighted:
        self._control.check()
        if self._formula.groups or scenario.values.keys() & self._base.evidence.keys():
            try:
                distribution = self._distribution(scenario)
            except InputError as problem:
                return _Weighted(self._odds, fault=str(problem))
            return _Weighted(distribution.doubles(variables, self._control), distribution)
        odds = self._odds.copy()
        for variable, value in scenario.values.items():
            if variable in self._places:
                odds[self._places[variable]] = decimal_pair(value)
        return _Weighted(odds)

    def _result(
        self, plan: Plan, scenario: Scenario, weighted: _Weighted, bounds: Interval
    ) -> Result:
        options, control = self._options, self._control
        if weighted.fault:
            return unanswered(self._formula.file, options, "error", weighted.fault)
        distribution = weighted.distribution or self._base
        # Initiators whose frequencies are all 0 are lowered to other clauses than the plan's.
        lowered_anew = _has_frequency(distribution) != _has_frequency(self._base)
        if lowered_anew or not self._formula.variables:
            return answer(distribution, options, control)
        if isinstance(plan, HeadAndTail):
            if bounds.upper < TINY:
                return answer(self._distribution(scenario), options, control)
            outcome = self._estimated(plan, weighted.odds, bounds)
            return result_of(distribution, options, outcome, control)
        if bounds.lower > TINY:
            exact = Exact(plan.method, _COMPILED, Precise(bounds, Interval(ZERO, ONE)))
            result = result_of(distribution, options, exact, control)
            if min(map(_digits, (result.count, result.probability))) >= _LEAST_DIGITS:
                return result
        distribution = weighted.distribution or self._distribution(scenario)
        exact = Exact(plan.method, _COMPILED, plan.precise(distribution, control))
        return result_of(distribution, options, exact, control)

    def _estimated(self, plan: HeadAndTail, odds: Floats, bounds: Interval) -> Outcome:
        known = Estimated("bounds", "the clauses that were not compiled weigh little", bounds)
        if plan.goal.within_eps(estimate := middle(*bounds), bounds):
            return known._replace(estimate=estimate)
        try:
            self._control.check()
            sampler = plan.sampler(odds, bounds)
            with closing(plan.sampled(sampler, self._options.seed_used)) as states:
                for state in states:
                    reason = "on the clauses that were not compiled"
                    known = Estimated(
                        sampler.name, reason, state.bounds, state.estimate, state.samples
                    )
        except UnfinishedError as stop:
            return Stopped(stop, known)
        return known


def _digits(value: int | Decimal | None) -> int:
    return len(Decimal(value or 0).as_tuple().digits)


def _has_frequency(distribution: Distribution) -> bool:
    groups = distribution.formula.groups
    return bool(groups and groups.frequency)
