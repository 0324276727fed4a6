"""Each variable's exact effect, from one backward pass over the circuits."""

from decimal import Decimal
from itertools import accumulate

import numpy as np

from dnfcount.engine.ranking import Effect, Effects
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control
from dnfcount.model.magnitudes import ONE, ZERO, Ratio, rounded
from dnfcount.preparing.weighing import Weighed
from dnfcount.solving.race import Race

_Odds = tuple[Decimal, Decimal]  # the probability that some part holds, and that none does


def compiled_effects(
    race: Race, weighed: Weighed, probability: Decimal, control: Control
) -> tuple[Ints, Effects]:
    """The variables with any effect, most critical first, and those effects.

    Whatever can cancel is worked out in integers. Only sums and products of the results are
    rounded, to twice the digits that are printed.
    """
    found: list[tuple[Decimal, int, Effect]] = []

    def record(variable: int, chance: Decimal, effect: Effect) -> None:
        found.append((-rounded(abs(effect.slope) * chance, 25), variable, effect))

    factor = ONE
    common = weighed.common
    for literal, chance in zip(
        common.tolist(), weighed.distribution.chances(np.abs(common)), strict=True
    ):
        holds = rounded(chance if literal > 0 else 1 - chance, 40)
        factor *= holds
        gain = 1 / holds
        effect = Effect(gain, ZERO, gain) if literal > 0 else Effect(ZERO, gain, -gain)
        record(abs(literal), rounded(chance, 40), effect)

    parts = [part.slopes(race.chances, control) for part in race.parts]
    odds = [(_near(top, bottom), _near(bottom - top, bottom)) for (top, bottom), _ in parts]
    before = list(accumulate(odds, _either, initial=(ZERO, ONE)))
    after = list(accumulate(reversed(odds), _either, initial=(ZERO, ONE)))[::-1]
    for index, ((top, bottom), slopes) in enumerate(parts):
        others, alone = (
            side * factor / probability for side in _either(before[index], after[index + 1])
        )
        for variable, (rise, run) in slopes.items():
            control.check()
            true, whole = race.chances[variable].as_integer_ratio()
            level, step, scale = top * run * whole, rise * bottom, bottom * run * whole
            if_true = others + alone * _near(level + step * (whole - true), scale)
            if_false = others + alone * _near(level - step * true, scale)
            effect = Effect(if_true, if_false, alone * _near(rise, run))
            record(int(race.variables[variable]), _near(true, whole), effect)
    found.sort()
    ranked = np.array([variable for _, variable, _ in found], np.int32)
    return ranked, lambda place, *_: (found[place][2],) * 3


def _near(top: int, bottom: int) -> Decimal:
    return rounded(Ratio(top, bottom), 40)


def _either(first: _Odds, second: _Odds) -> _Odds:
    return first[0] + first[1] * second[0], first[1] * second[1]
