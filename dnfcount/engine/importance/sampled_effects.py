"""Each event's effect, from samples: its Birnbaum measure within eps * max(|truth|, P / 200)."""

import math
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from dnfcount.engine.importance.ranking import Effect, Estimate
from dnfcount.engine.importance.terms import terms_of
from dnfcount.engine.layouts import layout_for
from dnfcount.model import costs
from dnfcount.model.arrays import Flags, Floats, Ints
from dnfcount.model.control import Control
from dnfcount.model.magnitudes import ONE, ZERO, logarithm, power_of_two
from dnfcount.model.options import Options
from dnfcount.preparing.core import Core, extract_core
from dnfcount.preparing.problem import Problem, simplify
from dnfcount.preparing.weighing import Weighed
from dnfcount.sampling.layout import Zdd
from dnfcount.sampling.local_bounds import LocalBounds
from dnfcount.sampling.pivot_batches import LiteralClauses
from dnfcount.sampling.pivot_rule import ControlVariate, PivotRule
from dnfcount.sampling.sampler import Sampler, tail_logs
from dnfcount.solving.circuit import gradient_of

FLOOR = 1 / 200  # of the probability: smaller measures get an absolute error instead
_UNDERFLOW = 1e-300  # a term so far below its event's largest may be lost
_ROUNDING = Decimal("1e-50")  # of a difference of Decimals near 1


class SampledEffects(NamedTuple):
    """An `Effects`. A row is a Birnbaum measure and its bounds, over 2**`log_units`."""

    ranked: Ints
    separated: Flags
    rows: Floats
    log_units: Floats
    whole: Estimate
    common: frozenset[int]

    def at(self, place: int, true: Decimal, false: Decimal) -> Effect:
        event, whole = int(self.ranked[place]), self.whole
        if event in self.common or -event in self.common:
            gain = 1 / (true if event in self.common else false)
            sides = (gain, ZERO, gain) if event in self.common else (ZERO, gain, -gain)
            ends = sorted(min(ONE, max(-ONE, sides[2] * end)) for end in whole[1:])
            value = min(ONE, max(-ONE, sides[2] * whole.value))
            if_true, if_false, slope = map(Estimate.certain, sides)
            return Effect(if_true, if_false, slope, Estimate(value, *ends))
        unit = power_of_two(self.log_units[place])
        value, lower, upper = (
            min(ONE, max(-ONE, unit * Decimal(part))) for part in self.rows[place].tolist()
        )
        slope = Estimate(
            value / whole.value,
            min(lower / end for end in whole[1:]),
            max(upper / end for end in whole[1:]),
        )
        if_true = self._ratio(
            1 + false * slope.value, 1 + false * slope.lower, 1 + false * slope.upper
        )
        if_false = self._ratio(
            1 - true * slope.value, 1 - true * slope.upper, 1 - true * slope.lower
        )
        return Effect(if_true, if_false, slope, Estimate(value, lower, upper))

    def _ratio(self, value: Decimal, lower: Decimal, upper: Decimal) -> Estimate:
        """A conditional probability over P. It is 0 only opposite a common literal."""
        lower = lower if lower > _ROUNDING else ZERO
        upper = min(max(ZERO, upper), 1 / self.whole.lower)
        value = min(value if value > 0 else upper / 2, 1 / self.whole.value)
        return Estimate(value, min(lower, value), max(upper, value))


class EffectSampler:
    """`structure` keeps the variables of probability 0 or 1, with `zero_log` for log2 of 0.

    `counter` is the sampler that found `whole`, if one did. Its head serves here too.
    """

    def __init__(
        self,
        structure: Weighed,
        zero_log: float,
        whole: Estimate,
        counter: Sampler | None,
        options: Options,
        control: Control,
    ) -> None:
        distribution, core = structure.distribution, extract_core(structure, control)
        self._whole, self._eps, self._rule = whole, options.eps * 0.998, None
        self._log_whole = logarithm(whole.value) * math.log2(10)
        common, variables = structure.common, core.variables[: None if core.constant is None else 0]
        problem, ranges = simplify(structure, core), np.empty(0)
        self._unsampled = float(min(ONE, whole.value / (problem.factor * problem.weight)))
        if core.constant is None:
            layout = layout_for(core, distribution, counter, control)
            lists = LiteralClauses.of(core.clauses, tail_logs(core.logs, layout, None), control)
            logs = np.nan_to_num(distribution.logs(variables), neginf=zero_log).ravel()
            margin = float(problem.margin)
            local = LocalBounds(core.clauses, lists, logs, _fails(whole, problem), margin)
            variate, risk = _control_variate(counter, core), math.log(2) - math.log(options.delta)
            self._rule = PivotRule(layout, local, variate, risk, options.seed_used, control)
            ranges = self._rule.log_ranges + structure.log_factor
        # A common literal is pivotal whenever the formula holds with it.
        sides = np.column_stack([common > 0, common < 0]).ravel()
        chances = np.where(
            sides, self._log_whole - distribution.logs(np.abs(common)).ravel(), -np.inf
        )
        self._common_ends = sides * np.array([[float(end / whole.value)] for end in whole])
        terms = self._terms = terms_of(distribution, np.append(variables, np.abs(common)), zero_log)
        logs = terms.logs + np.append(ranges, chances)[terms.codes]
        self._log_units = np.full(len(terms.events), -1e9)
        np.maximum.at(self._log_units, terms.owners, logs)
        self._factors = terms.signs * np.exp2(logs - self._log_units[terms.owners])
        floor = math.log2(FLOOR * float(whole.lower / whole.value)) + self._log_whole
        self._floors = np.exp2(np.clip(floor - self._log_units, -1000, 300))
        # Terms are off by rounding, and by what the stand-ins for probability 0 have added.
        self._margin = float(problem.margin) + 2.0**-44 * np.abs(terms.logs).max(initial=0)
        log_added = zero_log + math.log2(1 + len(structure.literals))
        added = np.exp2(np.minimum(0, log_added - self._log_units[terms.owners]))
        stands_in = bool((structure.literal_logs == zero_log).any())
        self._added = terms.sums(added * (self._factors != 0)) * stands_in
        self._added += terms.sums(
            _UNDERFLOW * ((logs > -np.inf) & (np.abs(self._factors) < _UNDERFLOW))
        )
        self._distribution = distribution

    @property
    def work(self) -> float:
        return self._rule.work if self._rule else 0

    @property
    def samples(self) -> int:
        return self._rule.samples if self._rule else 0

    def advance(self) -> float:
        """One round of sampling. Returns the work forecast to be left, or 0 if none was needed."""
        terms, rule = self._terms, self._rule
        values, lowers, uppers = self._measures()
        tolerances = [
            self._eps * np.maximum(np.abs(end), self._floors) for end in (values, lowers, uppers)
        ]
        unsettled = (values - lowers > tolerances[1]) | (uppers - values > tolerances[2])
        if rule is None or not unsettled.any():
            return 0
        # An event's tolerance is split among its terms, of which the narrow ones need little.
        sampled = (terms.codes < len(rule.lower)) & (self._factors != 0)
        codes, owners = terms.codes[sampled], terms.owners[sampled]
        factors = np.abs(self._factors[sampled])
        widths = factors * (rule.upper - rule.lower)[codes]
        parts = np.bincount(owners, np.minimum(1, 2 * factors / tolerances[0][owners]), len(values))
        share = min(0.9, 1 / (1 + self._eps))  # the tolerance is less at the end nearer to 0
        allowed = share * tolerances[0][owners] / np.maximum(1, parts[owners])
        half_widths, wanted = np.ones(len(rule.lower)), np.zeros(len(rule.lower), bool)
        np.minimum.at(half_widths, codes, allowed / np.maximum(factors, 1e-200))
        wanted[codes[unsettled[owners] & (widths > allowed / 4)]] = True
        if not wanted.any():  # all that is left is the error of P, in a common literal's term
            return 0
        return rule.advance(half_widths, wanted, max(costs.PIVOT_ROUND, rule.work / 3))

    def effects(self, common: Ints) -> SampledEffects:
        """`common` has the literals of every clause that can hold."""
        events, rows = self._terms.events, np.column_stack(self._measures())
        logs = self._distribution.logs(events)[:, 0]
        alternatives = self._distribution.formula.alternatives
        with np.errstate(divide="ignore"):
            for at in np.flatnonzero(np.isin(events, list(alternatives))):
                logs[at] = np.log2(float(alternatives[events[at]].probability))
            least = np.maximum(0, np.maximum(rows[:, 1], -rows[:, 2]))
            most = np.abs(rows[:, 1:]).max(axis=1)
            sizes = np.log2([np.abs(rows[:, 0]), least, most]) + logs + self._log_units
        order = np.lexsort((events, -sizes[0]))
        _, smallest, largest = np.append(sizes[:, order], np.full((3, 1), -np.inf), axis=1)
        gaps = np.minimum.accumulate(smallest)[:-1] > np.maximum.accumulate(largest[::-1])[::-1][1:]
        separated = np.append(True, gaps) & np.append(gaps, True)
        plain = frozenset(
            literal for literal in common.tolist() if abs(literal) not in alternatives
        )
        return SampledEffects(
            events[order], separated, rows[order], self._log_units[order], self._whole, plain
        )

    def _measures(self) -> tuple[Floats, Floats, Floats]:
        """Each event's estimate and bounds, in its own unit."""
        ends, rule, terms = self._common_ends, self._rule, self._terms
        if rule:
            ends = np.append(
                [rule.estimates(self._unsampled), rule.lower, rule.upper], ends, axis=1
            )
        values, first, second = ends[:, terms.codes] * self._factors
        values, room = terms.sums(values), self._added
        lowers, uppers = np.minimum(first, second), np.maximum(first, second)
        return (
            np.where(np.abs(values) > room, values, 0),
            terms.sums(lowers - self._margin * np.abs(lowers)) - room,
            terms.sums(uppers + self._margin * np.abs(uppers)) + room,
        )


def _fails(whole: Estimate, problem: Problem) -> tuple[float, float]:
    """Bounds on the chance that the core fails, from those on the formula's probability."""
    least, most = (float(1 - end / problem.factor) for end in (whole.upper, whole.lower))
    return least - 2 * float(problem.margin), most + 2 * float(problem.margin)


def _control_variate(counter: Sampler | None, core: Core) -> ControlVariate | None:
    """The count's head, renumbered from its own core to this one."""
    if counter is None or counter.head is None:
        return None
    head, problem = counter.head, counter.problem
    slopes = gradient_of(head.circuit, np.exp2(problem.distribution.logs(problem.core.variables)))
    order = np.argsort(core.variables)
    places = order[core.variables.searchsorted(problem.core.variables, sorter=order)]
    rows, gradient = head.zdd.rows.copy(), np.zeros(len(core.variables))
    rows[:, 0], gradient[places] = 2 * places[rows[:, 0] >> 1] | rows[:, 0] & 1, slopes
    return ControlVariate(Zdd(rows, head.zdd.paths), gradient)
