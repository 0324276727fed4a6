"""Assembles a formula from pieces of DIMACS text, which threads tokenise side by side."""

import re
from collections.abc import Iterable
from contextlib import closing

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control, Progress
from dnfcount.model.formula import MAX_SIZE, MAX_VARIABLES, Formula
from dnfcount.reading.directives import Directives
from dnfcount.reading.faults import explain, rest_of_line
from dnfcount.reading.tokens import PADDING, Tokens

MAX_LINE = 1 << 26  # bytes in a comment or directive; a line of clauses may be any length
THREADS_FROM_BYTES = 1 << 23


def parse(file: str, pieces: Iterable[bytes], size: int, control: Control) -> Formula:
    """`size` is the length of the whole text, or 0 if unknown."""
    builder = _Builder(file, size)

    def light() -> bool:
        return control.jobs == 1 or max(size, builder.bytes_read) < THREADS_FROM_BYTES

    with closing(control.map(Tokens, pieces, light, MAX_VARIABLES)) as parts:
        for tokens in parts:
            builder.add(tokens)
            control.report(Progress("reading", builder.bytes_read, size or None))
    return builder.finish()


class _Growing:
    """An int32 array that is appended to. Room reserved but never written costs no memory."""

    def __init__(self) -> None:
        self._slots = np.empty(0, np.int32)
        self.size = 0

    def extend(self, values: Ints, share_read: float) -> None:
        size = self.size + len(values)
        if size > len(self._slots):
            expected = min(size / share_read * 1.1, 64 * size)
            slots = np.empty(int(max(expected, 1.5 * size)), np.int32)
            slots[: self.size] = self.values()
            self._slots = slots
        self._slots[self.size : size] = values
        self.size = size

    def values(self) -> Ints:
        return self._slots[: self.size]


class _Builder:
    def __init__(self, file: str, size: int) -> None:
        self.directives = Directives(file)
        self.literals, self.ends = _Growing(), _Growing()
        self.size, self.bytes_read = size, 0
        self.line = 1  # on which the next piece starts
        self.largest = 0
        self.trailer_line: int | None = None

    def add(self, tokens: Tokens) -> None:
        text = tokens.text
        self.bytes_read += len(text) - len(PADDING)
        if self.trailer_line:
            self._check_trailer(text, 0)
            return
        for start, line, numbers_before in tokens.notes().tolist():
            after_clauses = bool(numbers_before or self.literals.size or self.ends.size)
            self.directives.add(rest_of_line(text, start), self.line + line, after_clauses)
        header = self.directives.header
        if header and tokens.largest > header.variables:
            tokens = Tokens(text, header.variables)  # again, to stop at the culprit
        if tokens.stop >= 0:
            if text[tokens.stop] != ord("%"):
                found = rest_of_line(text, tokens.stop)
                fault = explain(found, header.variables if header else None)
                self.directives.refuse(self.line + tokens.line, fault)
            self.trailer_line = self.line + tokens.line
            self._check_trailer(text, tokens.stop + 1)
        if len(text) > MAX_LINE + len(PADDING):
            self.directives.refuse(self.line, f"a line is past {MAX_LINE:,} bytes, split it")
        self._add_clauses(*tokens.clauses())
        self.directives.add_weights(*tokens.weights(), self.line)
        self.largest = max(self.largest, tokens.largest)
        self.line += tokens.line

    def _add_clauses(self, literals: Ints, ends: Ints) -> None:
        if self.literals.size + self.ends.size + len(literals) + len(ends) >= MAX_SIZE:
            self.directives.refuse(
                self.line, f"past the limit of {MAX_SIZE:,} literals and clauses, split the formula"
            )
        share_read = min(1, max(1, self.bytes_read) / self.size) if self.size else 1
        self.ends.extend(ends + self.literals.size, share_read)
        self.literals.extend(literals, share_read)

    def _check_trailer(self, text: bytes, start: int) -> None:
        """A `%` meant as a remark must not cut the formula short where no count would show it."""
        header = self.directives.header
        weight = rb"(w|c[ \t]+p[ \t]+weight)[ \t]+-?\d|c[ \t]+(ind|p[ \t]+show)[ \t]+\d"
        wanted = weight if header and header.clauses else weight + rb"|-?[1-9][-\d \t]*[\r\n]"
        if re.compile(rb"(?i)(?<![^\r\n])[ \t]*(" + wanted + rb")").search(text, start):
            self.directives.refuse(
                self.trailer_line or self.line,
                "found `%`, which ends the formula, with more of it below: start a comment with c",
            )

    def finish(self) -> Formula:
        header, ends = self.directives.header, self.ends.values()
        file, refuse = self.directives.file, self.directives.refuse
        if not header and not self.literals.size and not len(ends):
            raise InputError(f"{file}: the formula is empty, give a `p dnf` header or clauses")
        if self.literals.size and not len(ends):
            refuse(header.line if header else 1, "no 0 ends any clause, put a 0 after each")
        unclosed = [self.literals.size] if len(ends) and ends[-1] < self.literals.size else []
        offsets = np.concatenate([np.zeros(1, np.int32), ends, np.array(unclosed, np.int32)])
        if header and header.clauses not in (0, len(offsets) - 1):
            cause = "a missing or stray 0, or a cut-off file"
            if self.trailer_line:
                cause = f"clauses below the `%` on line {self.trailer_line}"
            refuse(
                header.line,
                f"the header declares {header.clauses} clauses but the file has "
                f"{len(offsets) - 1}, look for {cause}",
            )
        variables, weights, shown, names = self.directives.finish(self.largest)
        return Formula(self.literals.values(), offsets, variables, weights, shown, names, file)
