"""Literal weights, kept both as written (for exact answers) and as logarithms (for sampling)."""

import math
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import Flags, Floats, Ints
from dnfcount.model.decimals import plain_ratios, read_weights
from dnfcount.model.magnitudes import all_digits, logarithm, wide_arithmetic

MAX_CHARACTERS = 4000
MAX_EXPONENT = 100_000
SUM_TOLERANCE = 1e-12  # lets through a program's printout of p and 1 - p in doubles
_LEAST_SHARE = 1e-290  # a smaller quotient of doubles may have lost digits
_NUMBER = r"([+-]?)(?:(\d+)/(\d+)|((?:\d+\.?\d*|\.\d+)(?:[eE]([+-]?\d+))?))"


class Weights(NamedTuple):
    """The weights of the variables that have any. Column 0 is for true, column 1 for false."""

    variables: Ints  # sorted
    logs: Floats  # base-2 logarithms of the probabilities, good to 48 significant bits
    log_sums: Floats | None  # of each variable's two weights; None if these are probabilities
    entries: Ints  # which line of `text` gives each weight, or -1 for "1 minus the opposite"
    text: bytes
    starts: Ints

    @property
    def well_formed(self) -> bool:
        size = len(self.variables)
        sums_fit = self.log_sums is None or self.log_sums.shape == (size,)
        return size > 0 and sums_fit and self.logs.shape == self.entries.shape == (size, 2)

    def find(self, variables: Ints) -> tuple[Ints, Flags]:
        """Each variable's row, and whether it has one."""
        highest = int(self.variables[-1])
        if highest <= 8 * len(variables):  # a table is far quicker than searching at random
            places = np.zeros(highest + 1, np.int32)
            places[self.variables] = np.arange(len(self.variables), dtype=np.int32)
            rows: Ints = places.take(variables, mode="clip")
        else:
            rows = np.minimum(self.variables.searchsorted(variables), len(self.variables) - 1)
        return rows, self.variables.take(rows) == variables

    def written(self, line: int) -> str:
        return _written(self.text, self.starts, line)

    def by_literal(self) -> dict[int, str]:
        """The weights that are written out."""
        rows, sides = np.nonzero(self.entries >= 0)
        literals = np.where(sides, -1, 1) * self.variables[rows]
        lines = self.text.decode(errors="replace").split("\n")
        texts = map(lines.__getitem__, self.entries[rows, sides].tolist())
        return dict(zip(literals.tolist(), texts, strict=True))

    def ratios(self, variables: list[int]) -> list[tuple[int, int]]:
        """The variables' exact probabilities, each as a numerator and a denominator."""
        ratios = plain_ratios(self.text, self.starts, self.entries, self.variables, variables)
        for at in range(len(ratios)) if None in ratios else ():
            if ratios[at] is None:
                true, false = self.exact(int(self.variables.searchsorted(variables[at])))
                ratios[at] = (true / (true + false)).as_integer_ratio()
        return ratios

    def plain_decimals(self, variables: Ints) -> list[Decimal] | None:
        """Their probabilities, in the usual case that each is written as one decimal."""
        rows, listed = self.find(variables)
        trues, falses = self.entries[rows].T
        if not listed.all() or falses.max() >= 0:
            return None
        spans = map(slice, self.starts[trues].tolist(), self.starts[trues + 1].tolist())
        text = b"".join(map(self.text.__getitem__, spans))
        return None if b"/" in text else list(map(Decimal, text.decode().split()))

    def exact(self, row: int) -> tuple[Fraction, Fraction]:
        true, false = self.entries[row].tolist()
        if true < 0 or false < 0:
            value = exact_value(self.written(max(true, false)))
            return (value, 1 - value) if false < 0 else (1 - value, value)
        first, second = (exact_value(self.written(line)) for line in (true, false))
        scale = first + second if self.log_sums is None else 1
        return first / scale, second / scale


def weight_lines(values: Iterable[str]) -> bytes:
    """The text that `make_weights` takes."""
    lines = [*values, ""]
    text = "\n".join(lines)
    if text.count("\n") >= len(lines):
        text = "\n".join(line.replace("\n", " ") for line in lines)
    return text.encode(errors="replace")


def make_weights(
    literals: Ints,
    text: bytes,
    probabilities: bool,
    place: Callable[[int], str],
    check: Callable[[], None] = lambda: None,
) -> Weights:
    """Check the weights in `text`, one a line for each of `literals` (at least one, none 0).

    Errors begin with `place(index)`. Slow loops call `check`, which may raise to end them.
    """
    pairs, starts = read_weights(text, len(literals))

    def refuse_first(indices: Ints, problem: str) -> None:
        if len(indices):
            index = int(indices.min())
            written = _written(text, starts, index)
            shown = repr(written) if len(written) <= 40 else f"{written[:40]!r}..."
            raise InputError(f"{place(index)}: weight {shown} {problem}")

    logs = _logs(pairs)
    for index in np.flatnonzero(np.isnan(pairs[:, 0])).tolist():
        check()
        try:
            with wide_arithmetic():
                top, bottom = _parts(_written(text, starts, index))
                logs[index] = _precise_logs(top / bottom, (bottom - top) / bottom)
        except ValueError as problem:
            refuse_first(np.array([index]), str(problem))
    values = pairs[:, 0].copy()
    del pairs
    above_one = np.isnan(logs[:, 1])
    if probabilities:
        refuse_first(np.flatnonzero(above_one), "is above 1, give a probability from 0 to 1")

    variables, rows = np.unique(np.abs(literals), return_inverse=True)
    cells = 2 * rows + (literals < 0)
    entries: Ints = np.full(2 * len(variables), len(literals), np.int32)
    np.minimum.at(entries, cells, np.arange(len(literals), dtype=np.int32))
    for index in np.flatnonzero(entries[cells] != np.arange(len(literals))).tolist():
        check()
        earlier, later = (_written(text, starts, line) for line in (entries[cells[index]], index))
        if earlier != later and exact_value(earlier) != exact_value(later):
            refuse_first(np.array([index]), f"differs from the earlier {earlier[:40]}, keep one")
    del rows, cells
    entries[entries == len(literals)] = -1
    entries = entries.reshape(-1, 2)

    last = np.maximum(entries[:, 0], entries[:, 1])
    both = np.minimum(entries[:, 0], entries[:, 1]) >= 0
    refuse_first(last[~both & above_one[last]], "is above 1, so list the opposite literal's too")
    table = logs.take(last, axis=0)
    negated = entries[:, 0] < 0
    table[negated] = table[negated, ::-1]
    sums = np.logaddexp2(*logs[entries[both], 0].T)
    if probabilities:
        refuse_first(
            last[both][np.abs(sums) > SUM_TOLERANCE],
            "and the opposite literal's do not add up to 1, drop one or use `c p weight` lines",
        )
    refuse_first(last[both][sums == -np.inf], "leaves both literals at 0, make one positive")
    table[both] = _share_logs(values, entries[both], text, starts, check)
    log_sums = None
    if not probabilities:
        log_sums = np.zeros(len(variables))
        log_sums[both] = sums
    return Weights(variables, table, log_sums, entries, text, starts)


def _written(text: bytes, starts: Ints, line: int) -> str:
    return text[starts[line] : starts[line + 1] - 1].decode(errors="replace")


def exact_value(written: str) -> Fraction:
    top, _, bottom = written.partition("/")
    return Fraction(int(top), int(bottom)) if bottom else Fraction(Decimal(top))


def ratio_text(value: Fraction) -> str:
    return f"{all_digits(value.numerator)}/{all_digits(value.denominator)}"


def _logs(pairs: Floats) -> Floats:
    """Logarithms of rows (x, 1 - x); NaN where negative. Near 1 the complement has the digits."""
    with np.errstate(divide="ignore", invalid="ignore"):
        logs: Floats = np.log2(pairs)
        for column in (0, 1):
            other = pairs[:, 1 - column]
            near_one = np.abs(other) < 0.25
            logs[near_one, column] = np.log1p(-other[near_one]) / math.log(2)
    return logs


def _share_logs(
    values: Floats, entries: Ints, text: bytes, starts: Ints, check: Callable[[], None]
) -> Floats:
    """Logarithms of each weight's share of its pair. Subtracting logarithms would lose digits."""
    pairs = values[entries]
    with np.errstate(under="ignore"):
        shares = pairs / pairs.sum(axis=1, keepdims=True)
    logs = _logs(shares)
    for row in np.flatnonzero(~((shares > _LEAST_SHARE) | (pairs == 0)).all(axis=1)).tolist():
        check()
        with wide_arithmetic():
            parts = (_parts(_written(text, starts, line)) for line in entries[row])
            true, false = (top / bottom for top, bottom in parts)
            logs[row] = _precise_logs(true / (true + false), false / (true + false))
    return logs


def _parts(written: str) -> tuple[Decimal, Decimal]:
    """A weight's numerator and denominator. Raises ValueError with the fault."""
    if len(written) > MAX_CHARACTERS:
        raise ValueError(f"is past the limit of {MAX_CHARACTERS} characters, round it")
    match = re.fullmatch(_NUMBER, written, re.ASCII)
    if not match:
        raise ValueError("is not a number, write it like 0.25, 2.5e-1 or 1/4")
    sign, top, bottom, plain, exponent = match.groups()
    if abs(int(exponent or 0)) > MAX_EXPONENT:
        raise ValueError(f"has an exponent past the limit of {MAX_EXPONENT}, round it")
    numerator, denominator = Decimal(plain or top), Decimal(bottom or 1)
    if not denominator:
        raise ValueError("divides by zero, correct the denominator")
    if sign == "-" and numerator:
        raise ValueError("is negative, give 0 or more")
    return numerator, denominator


def _precise_logs(*pair: Decimal) -> list[float]:
    """As `_logs`, for one row that doubles cannot hold."""
    logs = [logarithm(part) * math.log2(10) if part >= 0 else math.nan for part in pair]
    for column in (0, 1):
        if abs(other := float(pair[1 - column])) < 0.25:
            logs[column] = math.log1p(-other) / math.log(2)
    return logs
