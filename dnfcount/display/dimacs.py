"""Writes a formula as DIMACS, with its names and weights, for us or another counter to read."""

import math
import re
from collections.abc import Iterator
from decimal import Context, Decimal

import numpy as np

from dnfcount.display.text import visible
from dnfcount.model.control import Control
from dnfcount.model.formula import Formula
from dnfcount.model.weights import MAX_CHARACTERS, Weights, exact_value, ratio_text

_LARGEST_INTEGER = 2**31 - 1


def dimacs_text(formula: Formula, control: Control | None = None) -> Iterator[bytes]:
    """The file's bytes, in pieces of whole lines."""
    for piece in _pieces(formula, control or Control()):
        yield piece.encode(errors="surrogateescape")


def _pieces(formula: Formula, control: Control) -> Iterator[str]:
    weights, shown = formula.weights, formula.shown
    if formula.key is not None:
        yield f"c key {visible(formula.key)}\n"
    if weights and weights.log_sums is not None:
        yield "c t wmc\n" if shown is None else "c t pwmc\n"
    yield f"p dnf {formula.variables} {formula.clauses}\n"
    names = sorted(formula.names.items())
    for part in control.stretches(len(names)):
        yield "".join(f"c var {variable} {_one_line(name)}\n" for variable, name in names[part])
    for each in formula.alternatives.values():
        path = " and ".join(map(str, each.path)) or "always"
        yield f"c event {_one_line(each.name)} happens: {path}\n"
    if shown is not None:
        yield f"c p show {' '.join(map(str, [*shown.tolist(), 0]))}\n"
    if weights:
        for part in control.stretches(len(weights.variables), 1 << 12):
            yield "".join(_weight_lines(weights, part))
    for part in control.stretches(formula.clauses, 1 << 12):
        offsets = formula.offsets[part.start : part.stop + 1]
        template = "".join("%d " * width + "0\n" for width in np.diff(offsets).tolist())
        yield template % tuple(formula.literals[offsets[0] : offsets[-1]].tolist())


def _one_line(name: str) -> str:
    return re.sub(r"[\r\n]+", " ", name)


def _weight_lines(weights: Weights, rows: slice) -> Iterator[str]:
    """Probabilities in Pepin's convention, and other weights in the competition's."""
    variables, entries = weights.variables[rows].tolist(), weights.entries[rows].tolist()
    if weights.log_sums is not None:
        for variable, lines in zip(variables, entries, strict=True):
            written = _written(weights, variable, lines)
            if len(written) == 1:  # other counters want both weights
                [(literal, value)] = written
                written += [(-literal, each) for each in _complement(value)]
            yield from (f"c p weight {literal} {value} 0\n" for literal, value in written)
        return
    for variable, lines, (top, bottom) in zip(
        variables, entries, weights.ratios(variables), strict=True
    ):
        common = math.gcd(top, bottom)
        if bottom // common <= _LARGEST_INTEGER:  # Pepin reads fractions of such integers
            yield f"w {variable} {top // common}/{bottom // common}\n"
        else:
            yield from (f"w {each} {value}\n" for each, value in _written(weights, variable, lines))


def _written(weights: Weights, variable: int, lines: list[int]) -> list[tuple[int, str]]:
    pairs = zip((variable, -variable), lines, strict=True)
    return [(literal, weights.written(line)) for literal, line in pairs if line >= 0]


def _complement(written: str) -> list[str]:
    """1 minus the weight, exactly and in the same notation; nothing if that is too long."""
    if "/" in written:
        text = ratio_text(1 - exact_value(written))
    else:
        text = f"{Context(2 * MAX_CHARACTERS).subtract(1, Decimal(written)):f}"
    return [text] if len(text) <= MAX_CHARACTERS else []
