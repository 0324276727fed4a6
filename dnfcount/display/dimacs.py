"""Writes a formula as DIMACS, with its names and weights, for us or another counter to read."""

import re
from collections.abc import Iterator
from decimal import Context, Decimal

import numpy as np

from dnfcount.display.text import visible
from dnfcount.model.building.named import stretches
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
    for part in stretches(len(names), control):
        yield "".join(f"c var {variable} {_one_line(name)}\n" for variable, name in names[part])
    for each in formula.alternatives.values():
        path = " and ".join(map(str, each.path)) or "always"
        yield f"c event {_one_line(each.name)} happens: {path}\n"
    if shown is not None:
        yield f"c p show {' '.join(map(str, [*shown.tolist(), 0]))}\n"
    if weights:
        for part in stretches(len(weights.variables), control, 1 << 12):
            yield "".join(_weight_lines(weights, row) for row in range(part.start, part.stop))
    for part in stretches(formula.clauses, control, 1 << 12):
        offsets = formula.offsets[part.start : part.stop + 1]
        template = "".join("%d " * width + "0\n" for width in np.diff(offsets).tolist())
        yield template % tuple(formula.literals[offsets[0] : offsets[-1]].tolist())


def _one_line(name: str) -> str:
    return re.sub(r"[\r\n]+", " ", name)


def _weight_lines(weights: Weights, row: int) -> str:
    """Probabilities in Pepin's convention, and other weights in the competition's."""
    variable, (true, _) = weights.variables.item(row), weights.exact(row)
    entries = zip((variable, -variable), weights.entries[row].tolist(), strict=True)
    written = {literal: weights.written(entry) for literal, entry in entries if entry >= 0}
    if weights.log_sums is None:
        if true.denominator <= _LARGEST_INTEGER:  # Pepin reads fractions of such integers
            written = {variable: ratio_text(true)}
        return "".join(f"w {literal} {value}\n" for literal, value in written.items())
    if len(written) == 1:  # other counters want both weights
        [(literal, value)] = written.items()
        written.update((-literal, each) for each in _complement(value))
    return "".join(f"c p weight {literal} {value} 0\n" for literal, value in written.items())


def _complement(written: str) -> list[str]:
    """1 minus the weight, exactly and in the same notation; nothing if that is too long."""
    if "/" in written:
        text = ratio_text(1 - exact_value(written))
    else:
        text = f"{Context(2 * MAX_CHARACTERS).subtract(1, Decimal(written)):f}"
    return [text] if len(text) <= MAX_CHARACTERS else []
