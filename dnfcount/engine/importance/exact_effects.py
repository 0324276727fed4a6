"""Each event's exact effect, from one backward pass over the circuit.

The pass is in Decimals with many digits to spare. A derivative that cancels past those is worked
out again with far more, and a conditional probability that does gets a forward pass of its own.
"""

import decimal
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from dnfcount.engine.importance.ranking import Effect, Estimate, priors
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control
from dnfcount.model.groups import Alternative
from dnfcount.model.magnitudes import ONE, ZERO, rounded
from dnfcount.preparing.weighing import Weighed
from dnfcount.solving.circuit import Circuit
from dnfcount.solving.evaluation import decimal_gradient, decimal_values

_PRECISION, _MORE_PRECISION = 57, 600
_KEPT_DIGITS = 32  # of the precision: 20 to print, and the rest for the roundings to add up


class ExactEffects(NamedTuple):
    """An `Effects`. A row is P(F | v), P(F | not v) and their difference."""

    ranked: Ints
    rows: list[tuple[Decimal, Decimal, Decimal]]
    probability: Decimal
    separated: None = None

    def at(self, place: int, true: Decimal, false: Decimal) -> Effect:
        ratios = (part / self.probability for part in self.rows[place])
        return Effect(*map(Estimate.certain, (*ratios, self.rows[place][2])))


def exact_effects(
    circuit: Circuit, variables: Ints, weighed: Weighed, control: Control
) -> ExactEffects:
    """`variables` numbers those of the circuit, which must hold for any weights."""
    distribution, alternatives = weighed.distribution, weighed.distribution.formula.alternatives
    plain = np.setdiff1d(variables[circuit.variables()], list(alternatives))
    events = np.append(plain, list(alternatives)).astype(np.int32)
    events = np.setdiff1d(events, distribution.settled)
    gradient = _Gradient(circuit, variables, weighed, _PRECISION, control)
    slopes = gradient.birnbaums(events.tolist(), alternatives)
    if gradient.cancelled:
        digits = max((-weight.adjusted() for weight in gradient.weights if weight), default=0)
        gradient = _Gradient(circuit, variables, weighed, _MORE_PRECISION + 4 * digits, control)
        slopes = gradient.birnbaums(events.tolist(), alternatives)

    whole, odds, found = gradient.probability, priors(distribution, events), []
    least, common = whole.scaleb(_KEPT_DIGITS - _PRECISION), set(weighed.common.tolist())
    for at, (event, slope) in enumerate(zip(events.tolist(), slopes, strict=True)):
        if not at & 255:
            control.check()
        true, false = odds[2 * at : 2 * at + 2]
        if_true, if_false = whole + false * slope, whole - true * slope
        if alternative := alternatives.get(event):
            if if_true < least:
                if_true = gradient.supposing(alternative.path)
            elif if_false < least:
                if_false = gradient.supposing_not(alternative)
        elif if_true < least:
            if_true = ZERO if -event in common else gradient.supposing([event])
        elif if_false < least:
            if_false = ZERO if event in common else gradient.supposing([-event])
        found.append((-rounded(abs(slope) * true, 25), event, (if_true, if_false, slope)))
    found.sort()
    return ExactEffects(
        np.array([event for _, event, _ in found], np.int32), [row for _, _, row in found], whole
    )


class _Gradient:
    def __init__(
        self, circuit: Circuit, variables: Ints, weighed: Weighed, precision: int, control: Control
    ) -> None:
        self._circuit, self._precision, self._control = circuit, precision, control
        self._distribution = weighed.distribution
        self._places = dict(zip(variables.tolist(), range(len(variables)), strict=True))
        self.cancelled = False  # whether a measure has lost too many digits
        with decimal.localcontext(prec=precision):
            self.weights = self._distribution.decimals(variables, control)
            (self.probability, _), self._slopes, self._scales = decimal_gradient(
                circuit, self.weights, control
            )

    def birnbaums(
        self, events: list[int], alternatives: Mapping[int, Alternative]
    ) -> list[Decimal]:
        measures = []
        with decimal.localcontext(prec=self._precision):
            for event in events:
                alternative = alternatives.get(event)
                slope, scale = (
                    self._of_alternative(alternative) if alternative else self._of_literal(event)
                )
                lost = abs(slope) < scale.scaleb(_KEPT_DIGITS - self._precision)
                self.cancelled |= lost
                measures.append(ZERO if lost else slope)
        return measures

    def supposing(self, literals: Iterable[int]) -> Decimal:
        """The probability with these literals true."""
        weights = list(self.weights)
        for literal in literals:
            if (place := self._places.get(abs(literal))) is not None:
                weights[2 * place : 2 * place + 2] = (ONE, ZERO) if literal > 0 else (ZERO, ONE)
        holds: Decimal = decimal_values(self._circuit, weights, self._control)[0][-1]
        return holds

    def supposing_not(self, alternative: Alternative) -> Decimal:
        """The probability on the branches that leave its path, each as likely as it is."""
        path, total, reach = alternative.path, ZERO, ONE
        odds = self._distribution.decimals(np.abs(path), self._control)
        for at, literal in enumerate(path):
            leaving = reach * odds[2 * at + (literal > 0)]
            total += leaving * self.supposing([*path[:at], -literal])
            reach *= odds[2 * at + (literal < 0)]
        return total / rounded(1 - alternative.probability, self._precision)

    def _of_literal(self, literal: int) -> tuple[Decimal, Decimal]:
        if (place := self._places.get(abs(literal))) is None:
            return ZERO, ZERO
        return self._slopes[place] if literal > 0 else -self._slopes[place], self._scales[place]

    def _of_alternative(self, alternative: Alternative) -> tuple[Decimal, Decimal]:
        """Each fork on its path moves the probability by its slope, as seen from that fork."""
        otherwise = rounded(1 - alternative.probability, self._precision)
        if not otherwise:
            return ZERO, ZERO
        odds = self._distribution.decimals(np.abs(alternative.path), self._control)
        rise, scale, reach = ZERO, ZERO, ONE
        for at, literal in enumerate(alternative.path):
            if not reach:
                if_true = self.supposing(alternative.path)
                rise, scale = if_true - self.probability, if_true + self.probability
                break
            slope, size = self._of_literal(literal)
            share = odds[2 * at + (literal > 0)] / reach
            rise, scale = rise + share * slope, scale + share * size
            reach *= odds[2 * at + (literal < 0)]
        return rise / otherwise, scale / otherwise
