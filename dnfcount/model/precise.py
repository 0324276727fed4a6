"""A probability that was worked out and not sampled, and how many digits an answer shows."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from fractions import Fraction
from typing import NamedTuple

from dnfcount.model.magnitudes import Interval, Ratio, rounded

EXACT_DIGITS = 20
FRACTION_BITS = 13_288  # 4,000 digits; a longer fraction is worked out only on request


class Precise(NamedTuple):
    """The probability and its complement: fractions, or bounds that differ only by rounding."""

    holds: Fraction | Interval
    fails: Fraction | Interval

    @classmethod
    def of(cls, probability: Fraction) -> "Precise":
        top, bottom = probability.as_integer_ratio()
        return cls(probability, Fraction(Ratio(bottom - top, bottom)))  # type: ignore[call-overload]

    def asked(self, complement: bool) -> "Precise":
        return Precise(self.fails, self.holds) if complement else self


def bounds_of(value: Fraction | Interval, digits: int = 40) -> Interval:
    lower, upper = value if isinstance(value, Interval) else (value, value)
    return Interval(rounded(lower, digits, ROUND_FLOOR), rounded(upper, digits, ROUND_CEILING))


def sure_digits(value: Fraction | Interval) -> Decimal | None:
    """The value, correctly rounded to as many digits as are known, up to EXACT_DIGITS."""
    if not isinstance(value, Interval):
        return rounded(value, EXACT_DIGITS)
    for digits in range(EXACT_DIGITS, 0, -1):
        if (near := rounded(value.upper, digits)) == rounded(value.lower, digits):
            return near
    return None


def printed_digits(eps: float) -> int:
    """Enough that rounding moves an answer by under eps / 1000 of itself."""
    return min(math.ceil(-math.log10(eps)) + 4, 17)  # no sampler reaches the cap's eps
