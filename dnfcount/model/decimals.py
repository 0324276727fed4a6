"""Turns everyday weights into doubles. The rest come back as NaN, for `weights` to judge."""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import (
    BytesIn,
    Doubles,
    DoubleTable,
    IntsIn,
    Longs,
    Text,
    f64,
    i64,
)
from cython.cimports.libc.math import NAN, fabs

LONGEST = cython.declare(i64, 100)
KEPT_DIGITS_BELOW = cython.declare(i64, 10**17)
TENS = cython.declare(Doubles, np.array([float(10**power) for power in range(301)]))


@cython.final
@cython.cclass
class Reader:
    """A cursor on one weight. The digits read so far stand for `digits * 10**exponent`."""

    at: Text
    digits: i64
    exponent: i64
    rounded: cython.bint
    value: f64
    complement: f64

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def take(self, byte: i64) -> cython.bint:
        found: cython.bint = self.at[0] == byte
        self.at += found
        return found

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def take_digits(self, after_point: cython.bint) -> i64:
        first: Text = self.at
        while ord("0") <= self.at[0] <= ord("9"):
            if self.digits < KEPT_DIGITS_BELOW:
                self.digits = self.digits * 10 + self.at[0] - ord("0")
                self.exponent -= after_point
            else:
                self.rounded |= self.at[0] != ord("0")
                self.exponent += not after_point
            self.at += 1
        return self.at - first

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def take_whole(self) -> i64:
        """A number of up to 18 digits, or -1."""
        self.digits = 0
        return self.digits if 0 < self.take_digits(False) <= 18 else -1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def set_ratio(self, numerator: i64, denominator: i64) -> cython.bint:
        self.value = cython.cast(f64, numerator) / denominator
        self.complement = cython.cast(f64, denominator - numerator) / denominator
        return not self.rounded or fabs(self.complement) > 1e-3

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def read(self) -> cython.bint:
        """Set the value and its complement to 48 bits or better, if that is easy."""
        self.digits, self.exponent, self.rounded = 0, 0, False
        length: i64 = self.take_digits(False)
        if 0 < length <= 18 and self.take(ord("/")):
            numerator: i64 = self.digits
            denominator: i64 = self.take_whole()
            return denominator > 0 and self.set_ratio(numerator, denominator)
        if self.take(ord(".")):
            length += self.take_digits(True)
        digits: i64 = self.digits
        exponent: i64 = self.exponent
        if self.take(ord("e")) or self.take(ord("E")):
            negative: cython.bint = not self.take(ord("+")) and self.take(ord("-"))
            power: i64 = self.take_whole()
            if power < 0:
                return False
            exponent += -power if negative else power
        if not length or not -280 <= exponent <= 280:
            return False
        if -18 <= exponent <= 0:
            return self.set_ratio(digits, cython.cast(i64, TENS[-exponent]))
        self.value = digits * TENS[exponent] if exponent > 0 else digits / TENS[-exponent]
        self.complement = 1 - self.value  # the value is under 0.1 or over 9, so nothing cancels
        return True


def read_weights(text: bytes, count: int) -> tuple[Any, Any]:
    """For `count` weights, each ending a line: rows of (value, 1 - value), and their offsets."""
    view: BytesIn = text
    pairs: DoubleTable = np.empty((count, 2))
    starts: Longs = np.zeros(count + 1, np.int64)
    reader: Reader = Reader()
    index: i64
    with cython.nogil:
        for index in range(pairs.shape[0]):
            end: i64 = starts[index]
            while view[end] != 10:
                end += 1
            reader.at = cython.address(view[starts[index]])
            easy: cython.bint = end - starts[index] <= LONGEST and reader.read()
            easy = easy and reader.at[0] == 10
            pairs[index, 0] = reader.value if easy else NAN
            pairs[index, 1] = reader.complement if easy else NAN
            starts[index + 1] = end + 1
    return np.asarray(pairs), np.asarray(starts)


def plain_ratios(
    text: bytes, starts: Any, entries: Any, listed: IntsIn, variables: list[int]
) -> list[Any]:
    """Each variable's probability as two integers if it is one short decimal, and else None.

    The other arguments are fields of `Weights`, and `listed` is its variables.
    """
    reader: Reader = Reader()
    ratios: list[Any] = []
    variable: i64
    for variable in variables:
        row: i64 = 0
        span: i64 = listed.shape[0]
        while span > 1:
            row += (span >> 1) * (listed[row + (span >> 1)] <= variable)
            span -= span >> 1
        ratio: Any = None if listed[row] == variable else (1, 2)
        if ratio is None and entries.item(2 * row + 1) < 0:
            start: i64 = starts.item(entries.item(2 * row))
            reader.at, reader.digits, reader.exponent = cython.cast(Text, text) + start, 0, 0
            length: i64 = reader.take_digits(False)
            length += reader.take_digits(True) if reader.take(ord(".")) else 0
            if 0 < length <= 17 and reader.at[0] == 10:
                ratio = reader.digits, cython.cast(i64, TENS[-reader.exponent])
        ratios.append(ratio)
    return ratios
