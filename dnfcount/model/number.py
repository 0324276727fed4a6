"""The numbers that users get. They mix with floats, and print, whatever their size."""

import decimal
import math
import operator
import sys
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, Self

from dnfcount.model.control import Control
from dnfcount.model.magnitudes import Ratio, all_digits

_PRINTABLE_BITS = 2000  # under the lowest limit on digits that Python can be set to
_DIGITS_AT_ONCE = 1 << 18  # GMP converts so many in about 10 ms


def as_float(value: Decimal | int) -> "float | Number":
    """The nearest float, unless that would lose the value to underflow or overflow."""
    near = float(value)
    fits = not value or sys.float_info.min <= abs(near) <= sys.float_info.max
    return near if fits or not Decimal(value).is_finite() else Number(value)


def nonzero_float(value: Decimal | Fraction) -> float:
    """The nearest float to a value that is not negative, but 0 only for 0."""
    return float(value) or math.ulp(0) * bool(value)


def _unlimited(function: Callable[..., Any]) -> Callable[..., Any]:
    """Works at the caller's precision, but with any exponent, and keeps the result a Number."""

    def operate(*operands: Any, **keywords: Any) -> Any:
        with decimal.localcontext(Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX):
            value = function(*operands, **keywords)
        return Number(value) if isinstance(value, Decimal) else value

    return operate


def _mixing(operation: Callable[[Any, Any], Any]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """A binary operator and its reflection."""
    on_decimals = _unlimited(operation)

    def mix(left: Any, right: Any, other: object) -> Any:
        if isinstance(other, Decimal | Integral):
            return on_decimals(_decimal(left), _decimal(right))
        if isinstance(other, Fraction):
            return operation(Fraction(left), Fraction(right))
        if not isinstance(other, Real):
            return NotImplemented
        value = as_float(on_decimals(_decimal(left), _decimal(right)))
        near = [as_float(_decimal(side)) for side in (left, right)]
        if value and all(isinstance(number, float) for number in (value, *near)):
            return operation(*near)  # to the last bit what floats would give
        return value

    return lambda self, other: mix(self, other, other), lambda self, other: mix(other, self, other)


def _decimal(value: Any) -> Decimal:
    if isinstance(value, Decimal):
        return Decimal(value)
    return Decimal(int(value) if isinstance(value, Integral) else repr(float(value)))


class Number(Decimal):
    """A Decimal whose arithmetic takes other numbers.

    With a Fraction it gives a Fraction. With a float it gives a float, if one can hold the result.
    Otherwise it gives a Number.
    """

    __slots__ = ()
    __add__, __radd__ = _mixing(operator.add)
    __sub__, __rsub__ = _mixing(operator.sub)
    __mul__, __rmul__ = _mixing(operator.mul)
    __truediv__, __rtruediv__ = _mixing(operator.truediv)
    __pow__, __rpow__ = _mixing(operator.pow)
    __neg__, __pos__ = _unlimited(Decimal.__neg__), _unlimited(Decimal.__pos__)
    __abs__, __round__ = _unlimited(Decimal.__abs__), _unlimited(Decimal.__round__)
    sqrt, exp = _unlimited(Decimal.sqrt), _unlimited(Decimal.exp)
    ln, log10 = _unlimited(Decimal.ln), _unlimited(Decimal.log10)
    normalize, quantize = _unlimited(Decimal.normalize), _unlimited(Decimal.quantize)


class _Long:
    """A number with more digits than Python will print. They are worked out once."""

    _text: str | None = None

    def spell(self, control: Control) -> str:
        """Its text, which may take minutes, and so heeds the deadline and interruption."""
        if self._text is None:
            self._text = control.aside(lambda: "/".join(_digits(n, control) for n in self._parts()))
        return self._text

    def _parts(self) -> tuple[int, ...]:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.spell(Control())

    def __format__(self, layout: str) -> str:
        return super().__format__(layout) if layout else str(self)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _: object) -> Self:
        return self


class LongInt(_Long, int):
    def _parts(self) -> tuple[int, ...]:
        return (self,)

    def __repr__(self) -> str:
        return str(self)


class LongFraction(_Long, Fraction):
    def _parts(self) -> tuple[int, ...]:
        return self.as_integer_ratio()

    def __repr__(self) -> str:
        return f"Fraction({str(self).replace('/', ', ')})"

    def __reduce__(self) -> tuple[type[Self], tuple[Ratio], dict[str, str | None]]:
        """Fraction's own would look for a common factor again, in quadratic time."""
        return type(self), (Ratio(*self.as_integer_ratio()),), {"_text": self._text}


def printable(value: object) -> object:
    """The same value, as a LongInt or LongFraction if `str` might refuse it."""
    if type(value) is int and value.bit_length() > _PRINTABLE_BITS:
        return LongInt(value)
    if type(value) is Fraction and max(value.as_integer_ratio()).bit_length() > _PRINTABLE_BITS:
        return LongFraction(value)
    return value


def _digits(value: int, control: Control) -> str:
    """Splits by powers of ten, because GMP's own conversion holds the interpreter to its end."""
    if value.bit_length() <= 3 * _DIGITS_AT_ONCE:
        return all_digits(int(value))
    import gmpy2

    pieces = [gmpy2.mpz(value)]
    with gmpy2.context(allow_release_gil=True):
        powers = [gmpy2.mpz(10) ** _DIGITS_AT_ONCE]
        while 2 * (powers[-1].bit_length() - 1) < value.bit_length():
            control.check()
            powers.append(powers[-1] * powers[-1])
        for power in reversed(powers):
            pieces = [half for piece in control.heeding(pieces) for half in divmod(piece, power)]
    texts = (piece.digits().zfill(_DIGITS_AT_ONCE) for piece in control.heeding(pieces))
    return "".join(texts).lstrip("0")
