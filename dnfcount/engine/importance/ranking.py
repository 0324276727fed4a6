"""The importance measures, all derived from what setting an event does to the probability."""

from collections.abc import Iterator, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np

from dnfcount.errors import UnfinishedError
from dnfcount.model.arrays import Flags, Ints
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.magnitudes import (
    ONE,
    ZERO,
    power_of_two,
    rounded,
    trimmed,
    wide_arithmetic,
)
from dnfcount.model.number import Number, as_float
from dnfcount.model.precise import EXACT_DIGITS
from dnfcount.model.result import Result
from dnfcount.preparing.weighing import Weighed, weigh

MEASURES = ("posterior", "birnbaum", "criticality", "raw", "rrw")
_ENDS = ("", "_lower", "_upper")
COLUMNS = (
    *("variable", "name", "prior"),
    *(measure + end for measure in MEASURES for end in _ENDS),
    "rank_certain",
    *("shapley" + end for end in _ENDS),
)
_ROWS_AT_ONCE = 256
_INFINITY = Decimal("Infinity")


class Estimate(NamedTuple):
    value: Decimal
    lower: Decimal
    upper: Decimal

    @classmethod
    def certain(cls, value: Decimal) -> "Estimate":
        return cls(value, value, value)


class Effect(NamedTuple):
    """P(F | v) / P(F), P(F | not v) / P(F), their difference, and that times P(F)."""

    if_true: Estimate
    if_false: Estimate
    slope: Estimate
    birnbaum: Estimate


NO_EFFECT = Effect(*map(Estimate.certain, (ONE, ONE, ZERO, ZERO)))


class Effects(Protocol):
    @property
    def ranked(self) -> Ints:
        """The events that may have an effect, most critical first."""

    @property
    def separated(self) -> Flags | None:
        """Whether the bounds settle each place, and last that of no effect. None if exact."""

    def at(self, place: int, true: Decimal, false: Decimal) -> Effect:
        """The effect of the event in this place, given its probability and the complement."""


class Importance(Mapping[str, object]):
    """One event's measures. As a mapping it is a row for a table, with floats for numbers."""

    def __init__(
        self,
        variable: int,
        name: str | None,
        prior: Decimal,
        measures: list[Estimate],
        rank_certain: bool,
        shapley: Estimate | None,
    ) -> None:
        self.variable, self.name = variable, name
        self.prior = prior  # p = P(v)
        self.posterior = measures[0]  # P(v | F)
        self.birnbaum = measures[1]  # P(F | v) - P(F | not v)
        self.criticality = measures[2]  # birnbaum * p / P(F), which is Fussell-Vesely
        self.raw = measures[3]  # P(F | v) / P(F)
        self.rrw = measures[4]  # P(F) / P(F | not v)
        self.rank_certain = rank_certain  # whether the bounds set it apart from its neighbours
        self.shapley = shapley

    @cached_property
    def columns(self) -> dict[str, object]:
        """The fields of JSON and CSV, in order."""
        cells = self.posterior + self.birnbaum + self.criticality + self.raw + self.rrw
        values = self.variable, self.name, self.prior, *cells, self.rank_certain
        return dict(zip(COLUMNS, values + (self.shapley or ()), strict=False))

    def __getitem__(self, name: str) -> object:
        value = self.columns[name]
        return as_float(value) if isinstance(value, Decimal) else value

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)

    def __repr__(self) -> str:
        return (
            f"<Importance of {self.name or self.variable!r}: criticality {self.criticality.value}>"
        )


class HeavyClause(NamedTuple):
    literals: list[int]
    probability: Decimal
    share: Decimal  # of the formula's probability


class Ranking:
    """Iterates over every event that is not given, by falling size of criticality.

    `result` is the count. `solutions` is how many samples were drawn for the measures, if any.
    """

    def __init__(
        self,
        result: Result,
        weighed: Weighed,
        probability: Decimal,
        effects: Effects,
        digits: int,
        solutions: int = 0,
    ) -> None:
        self.result, self.solutions, self.exact = result, solutions, effects.separated is None
        self.shapley: dict[int, Estimate] | None = None  # by variable, if asked for; 0 if missing
        self.names = weighed.distribution.formula.event_names
        self._weighed, self._probability = weighed, probability
        self._effects, self._digits = effects, digits

    def __len__(self) -> int:
        distribution = self._weighed.distribution
        return distribution.size - len(distribution.settled)

    def __repr__(self) -> str:
        kind = "exact" if self.exact else "sampled"
        return f"<Ranking of {len(self):,} events, {kind}, for {self.result!r}>"

    def __iter__(self) -> Iterator[Importance]:
        distribution, ranked, place = self._weighed.distribution, self._effects.ranked, 0
        listed = np.concatenate([ranked, distribution.settled])
        starts = range(0, distribution.size, 1 << 16)
        others = (
            np.setdiff1d(distribution.variables(start, start + starts.step), listed)
            for start in starts
        )
        for variables in chain([ranked], others):
            for start in range(0, len(variables), _ROWS_AT_ONCE):
                some = variables[start : start + _ROWS_AT_ONCE]
                with wide_arithmetic():  # not held across a yield, where the caller's code runs
                    odds = priors(distribution, some)
                    rows = [
                        self._row(place + at, variable, *odds[2 * at : 2 * at + 2])
                        for at, variable in enumerate(some.tolist())
                    ]
                place += len(some)
                yield from rows

    def heaviest_clauses(self, count: int = 5) -> list[HeavyClause]:
        with wide_arithmetic():
            return [
                HeavyClause(
                    literals,
                    trimmed(power_of_two(log), 6),
                    trimmed(min(ONE, power_of_two(log) / self._probability), 6),
                )
                for literals, log in as_written(self._weighed).heaviest_clauses(count)
            ]

    def _row(self, place: int, variable: int, true: Decimal, false: Decimal) -> Importance:
        effects = self._effects
        effect = effects.at(place, true, false) if place < len(effects.ranked) else NO_EFFECT
        ends = 1 if self.exact else 3
        reductions = [1 / ratio if ratio else _INFINITY for ratio in effect.if_false[:ends]]
        columns = (
            [min(ONE, true * ratio) for ratio in effect.if_true[:ends]],
            list(effect.birnbaum[:ends]),
            [true * slope for slope in effect.slope[:ends]],
            list(effect.if_true[:ends]),
            reductions[:1] + reductions[:0:-1],
        )
        separated = effects.separated
        certain = separated is None or bool(separated[min(place, len(effects.ranked))])
        shapley = None if self.shapley is None else self.shapley.get(variable, NO_EFFECT.slope)
        prior = Number(trimmed(true, EXACT_DIGITS))
        measures = [printed(self._digits, *column) for column in columns]
        return Importance(variable, self.names.get(variable), prior, measures, certain, shapley)


class UnfinishedRankingError(UnfinishedError):
    """`ranking` has the measures so far, with bounds that hold."""

    def __init__(self, message: str, ranking: Ranking | None = None) -> None:
        super().__init__(message)
        self.ranking = ranking


def printed(digits: int, value: Decimal, *bounds: Decimal) -> Estimate:
    """Rounded for users. Without bounds, the value is exact."""
    near = Number(trimmed(value, digits))
    if not bounds:
        return Estimate(near, near, near)
    lower = trimmed(bounds[0], digits, ROUND_FLOOR)
    upper = trimmed(bounds[1], digits, ROUND_CEILING)
    return Estimate(near, Number(lower), Number(upper))


def priors(distribution: Distribution, events: Ints) -> list[Decimal]:
    """As `Distribution.decimals`, but a group's alternatives have their own probabilities."""
    odds, alternatives = distribution.decimals(events, Control()), distribution.formula.alternatives
    for at, event in enumerate(events.tolist() if alternatives else ()):
        if event in alternatives:
            chance = alternatives[event].probability
            odds[2 * at : 2 * at + 2] = rounded(chance, 60), rounded(1 - chance, 60)
    return odds


def as_written(weighed: Weighed) -> Weighed:
    """The clauses over the user's events, weighed as if each group's alternatives were free."""
    distribution = weighed.distribution
    if not distribution.formula.groups:
        return weighed
    from dnfcount.model.building.reweighing import ungrouped

    return weigh(Distribution(ungrouped(distribution.formula), distribution.evidence), Control())
