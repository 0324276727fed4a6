"""What a plan finds for each of some vectors: None where it is too small for doubles."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from dnfcount.engine.outcome import COMPILED, Estimated, Exact, Outcome, Stopped
from dnfcount.engine.whatif.head_and_tail import HeadAndTail
from dnfcount.engine.whatif.plan import Plan, Whole
from dnfcount.engine.whatif.structure import TINY
from dnfcount.errors import UnfinishedError
from dnfcount.model.arrays import Floats
from dnfcount.model.control import Control
from dnfcount.model.magnitudes import ONE, ZERO, Interval, Ratio, rounded
from dnfcount.model.options import Method
from dnfcount.model.precise import Precise


def outcomes(plan: Plan, odds: Floats, control: Control) -> list[Outcome | None]:
    return list(_exact(plan, odds) if isinstance(plan, Whole) else _estimated(plan, odds, control))


def _exact(plan: Whole, odds: Floats) -> Iterator[Outcome | None]:
    for ends in zip(*plan.bounds(odds), strict=True):
        bounds = Interval(*(rounded(Ratio(*end.as_integer_ratio()), 40) for end in ends))
        value = Precise(bounds, Interval(ZERO, ONE))
        yield Exact(plan.method, COMPILED, value) if ends[0] > TINY else None


def _estimated(plan: HeadAndTail, odds: Floats, control: Control) -> Iterator[Outcome | None]:
    """All draw the same random numbers, so that a difference between two is seldom noise."""
    rule, cause = plan.bounded(odds, np.zeros(len(odds), int)), None
    try:
        plan.finish(rule, control)
    except UnfinishedError as stop:
        cause = stop
    columns = rule.lowers, rule.uppers, rule.estimates(), rule.samples, rule.guided, rule.unfinished
    for lower, upper, estimate, samples, guided, unfinished in zip(*columns, strict=True):
        method, reason = "bounds", "the clauses that were not compiled weigh little"
        if samples:
            method = Method.KARP_LUBY if guided else Method.NAIVE
            reason = "on the clauses that were not compiled"
        value = Decimal(estimate) if samples or not unfinished else None
        bounds = Interval(Decimal(lower), Decimal(upper))
        known = Estimated(method, reason, bounds, value, int(samples))
        if cause and unfinished:
            yield Stopped(cause, known)
        else:
            yield known if upper >= TINY else None
