"""The empirical-Bernstein confidence sequence, for one unknown or an array of them.

Let scores x lie in [0, 1] with mean m. For any centre c in [0, 1] and bet b in [0, 1) that are
chosen before x is seen, exp(sum of b (x - m) - (-ln(1 - b) - b) (x - c)^2) is a supermartingale,
and so is its mirror image. By Ville's inequality the bounds below then hold at all times at once,
with probability 1 - delta. Centres and bets affect only how fast they narrow.

The unknown is `offset + scale * m`. Batches may differ in offset and scale, and so in m, as long
as these too are chosen beforehand.

Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting", 2024.
"""

import math
from typing import TypeAlias

import numpy as np

from dnfcount.model.arrays import Floats

Reals: TypeAlias = float | Floats

LARGEST_BET = 0.9


class ConfidenceSequence:
    """`log_risks` has ln(1 / delta) for each unknown."""

    def __init__(self, log_risks: Floats) -> None:
        self._staked, self._stakes = np.zeros((2, len(log_risks)))
        self._penalty = log_risks + math.log(2)

    def add(
        self,
        bet: Floats,
        samples: Reals,
        total: Reals,
        deviation: Reals,
        offset: Reals = 0.0,
        scale: Reals = 1.0,
        bias: float = 0.0,
    ) -> None:
        """A batch, with the sum of its scores and that of their squared distances from c.

        `bias` is the most by which rounding can have moved its mean score.
        """
        self._staked += bet * (total + samples * offset / scale)
        self._stakes += bet * samples / scale
        self._penalty += _price(bet) * deviation + bet * samples * bias

    def interval(self) -> tuple[Floats, Floats]:
        """The middle and the half-width, which is vast where nothing has been staked."""
        stakes = np.maximum(self._stakes, 1e-290)
        return self._staked / stakes, self._penalty / stakes

    def samples_left(self, half_width: Floats, variance: Floats, bias: float) -> Floats:
        """Until this half-width, if the scale is 1 and the best bet is placed from here on."""
        bet = best_bet(half_width, variance)
        gain = np.maximum(1e-200, bet * (half_width - bias) - _price(bet) * variance)
        samples: Floats = np.maximum(0, self._penalty - half_width * self._stakes) / gain
        return samples


def _price(bet: Floats) -> Floats:
    """-ln(1 - bet) - bet. A series stands in, from above, where the logarithm would cancel."""
    return np.where(bet > 1e-3, -np.log1p(-bet) - bet, bet * bet / (2 - 2 * bet))


def deviation(samples: Reals, total: Reals, squares: Reals, centre: Reals) -> Floats:
    """The sum of (score - centre)**2, from the sums of the scores and of their squares."""
    found: Floats = np.maximum(0, squares - 2 * centre * total + samples * centre**2)
    return found


def best_bet(half_width: Reals, variance: Reals) -> Floats:
    """The bet that soonest reaches this half-width, in units of a score."""
    bet: Floats = np.minimum(LARGEST_BET, np.maximum(1e-100, half_width / (variance + half_width)))
    return bet
