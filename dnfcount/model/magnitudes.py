"""Numbers of any size: Decimals for estimates, Fractions for exact values."""

import decimal
import math
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from functools import cache
from numbers import Rational
from typing import NamedTuple

ZERO, ONE = Decimal(0), Decimal(1)
_SHORT_BITS = 4096  # past this, Python's own conversions and gcd, being quadratic, start to show


class Interval(NamedTuple):
    lower: Decimal
    upper: Decimal

    def clip(self, value: Decimal) -> Decimal:
        return min(max(value, self.lower), self.upper)


@Rational.register
class Ratio(NamedTuple):
    """A numerator and denominator as they are. Fraction takes them too without a gcd."""

    numerator: int
    denominator: int


@cache
def _context(digits: int, rounding: str = ROUND_HALF_EVEN) -> Context:
    return Context(digits, rounding, decimal.MIN_EMIN, decimal.MAX_EMAX, flags=[])


_WIDE = _context(60)


def wide_arithmetic() -> AbstractContextManager[Context]:
    """Decimal arithmetic with no practical limit on the exponent, for the current thread."""
    return decimal.localcontext(_WIDE)


def power_of_two(log: float) -> Decimal:
    whole = math.floor(log)
    return _WIDE.multiply(_WIDE.power(2, whole), Decimal(2.0 ** (log - whole)))


def logarithm(value: Decimal) -> float:
    """The base-10 logarithm of a value that is not negative."""
    if not value:
        return -math.inf
    if abs(exponent := value.adjusted()) <= 300:
        return math.log10(value)
    return exponent + math.log10(value.scaleb(-exponent, _WIDE))


def rounded(
    value: Decimal | Fraction | Ratio | int, digits: int, rounding: str = ROUND_HALF_EVEN
) -> Decimal:
    """`value` to so many significant digits. Directed rounding never crosses the true value."""
    context = _context(digits, rounding)
    if isinstance(value, Decimal):
        return context.plus(value) if value else ZERO
    top, bottom = int(value.numerator), int(value.denominator)
    kept = 4 * digits + 256
    if not top or (top.bit_length() <= kept >= bottom.bit_length()):
        return context.divide(top, bottom) if top else ZERO
    top_cut, bottom_cut = (max(0, part.bit_length() - kept) for part in (top, bottom))
    wide = _context(digits + 20)
    near = wide.divide(top >> top_cut, bottom >> bottom_cut)
    near = wide.multiply(near, wide.power(2, top_cut - bottom_cut))
    nudge = {ROUND_FLOOR: -1, ROUND_CEILING: 1}.get(rounding, 0)
    return context.plus(wide.fma(near.copy_abs(), wide.scaleb(nudge, -digits - 10), near))


def trimmed(value: Decimal, digits: int, rounding: str = ROUND_HALF_EVEN) -> Decimal:
    """As `rounded`, and with no trailing zeros."""
    return _context(digits, rounding).normalize(value) if value else ZERO


def outward(bounds: Interval, digits: int) -> Interval:
    lower, upper = bounds
    return Interval(rounded(lower, digits, ROUND_FLOOR), rounded(upper, digits, ROUND_CEILING))


def all_digits(value: int) -> str:
    if value.bit_length() <= _SHORT_BITS:
        return str(value)
    from gmpy2 import mpz

    return str(mpz(value).digits())


def integer_tools(long: bool) -> tuple[Callable[[int], int], Callable[[int, int], int]]:
    """An integer type and its gcd. GMP's take 25 ms to import, which only long work repays."""
    if not long:
        return int, math.gcd
    from gmpy2 import gcd, get_context, mpz

    get_context().allow_release_gil = True  # so that a deadline can be noticed meanwhile
    return mpz, gcd


def fraction(numerator: int, denominator: int) -> Fraction:
    """Like `Fraction`, but quick on numbers with millions of digits."""
    if denominator.bit_length() <= 16 * _SHORT_BITS:
        return Fraction(int(numerator), int(denominator))
    if denominator.bit_count() == 1:
        lowest = numerator | denominator
        zeros = (lowest & -lowest).bit_length() - 1
        return Fraction(Ratio(int(numerator >> zeros), int(denominator >> zeros)))  # type: ignore[call-overload, no-any-return]
    _, gcd = integer_tools(True)
    common = gcd(numerator, denominator)
    parts = Ratio(int(numerator // common), int(denominator // common))
    return Fraction(parts)  # type: ignore[call-overload, no-any-return]


def balanced_product(factors: list[int]) -> int:
    """Multiplies in a balanced tree, so that a million factors take seconds and not hours."""
    while len(factors) > 64:
        factors = [math.prod(factors[start : start + 4]) for start in range(0, len(factors), 4)]
    return math.prod(factors)


def product(factors: Iterable[Fraction]) -> Fraction:
    parts = [(factor.numerator, factor.denominator) for factor in factors if factor != 1]
    bits = sum(top.bit_length() + bottom.bit_length() for top, bottom in parts)
    integer, _ = integer_tools(len(parts) > 1 and bits > 64 * _SHORT_BITS)
    return fraction(*(balanced_product([integer(part[side]) for part in parts]) for side in (0, 1)))
