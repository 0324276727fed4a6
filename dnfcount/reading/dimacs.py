"""Assembles a formula from pieces of DIMACS text, which threads tokenise side by side."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import IO

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control, Progress
from dnfcount.model.formula import MAX_SIZE, MAX_VARIABLES, Formula
from dnfcount.model.read_options import Format, ReadOptions
from dnfcount.reading.directives import NO_CNF, Directives
from dnfcount.reading.faults import explain, other_format, rest_of_line
from dnfcount.reading.source import BYTE_ORDER_MARK, MAX_LINE, PIECE_BYTES, ending_of
from dnfcount.reading.tokens import PADDING, Tokens

THREADS_FROM_BYTES = 1 << 23


def read(stream: IO[bytes], file: str, options: ReadOptions, control: Control) -> Formula:
    return parse(file, pieces(stream), _size(stream), options, control)


def parse(
    file: str, pieces: Iterable[bytes], size: int, options: ReadOptions, control: Control
) -> Formula:
    """`size` is the length of the whole text, or 0 if unknown."""
    builder = _Builder(file, size, options, control)

    def light() -> bool:
        return control.jobs == 1 or max(size, builder.bytes_read) < THREADS_FROM_BYTES

    try:
        with closing(control.map(Tokens, pieces, light, MAX_VARIABLES)) as parts:
            for tokens in parts:
                builder.add(tokens)
                control.report(Progress("reading", builder.bytes_read, size or None))
        return builder.finish()
    except InputError as problem:
        if not builder.directives.header and (advice := other_format(builder.first_piece)):
            raise InputError(f"{problem} ({advice})") from None
        raise


def _size(stream: IO[bytes]) -> int:
    """The length of a regular file, else 0."""
    try:
        status = os.fstat(stream.fileno())
    except OSError:
        return 0
    return status.st_size if stat.S_ISREG(status.st_mode) else 0


def pieces(stream: IO[bytes], size: int = PIECE_BYTES) -> Iterator[bytes]:
    """The text in order, each piece padded for the kernel and cut where no state carries over."""
    rest = stream.read(len(BYTE_ORDER_MARK)).removeprefix(BYTE_ORDER_MARK)
    while block := stream.read(max(size, len(rest))):
        if cut := block.rfind(b"\n") + 1:
            yield b"".join([rest, memoryview(block)[:cut], PADDING])
            rest = block[cut:]
            continue
        rest += block
        # A final CR may be half of a CRLF.
        cut = rest.rfind(b"\r", 0, -1) + 1 or _cut_inside_clauses(rest)
        if cut:
            yield rest[:cut] + PADDING
            rest = rest[cut:]
        elif len(rest) > MAX_LINE:
            break  # the parser refuses it, and knows its line
    yield rest + PADDING


def _cut_inside_clauses(line: bytes) -> int:
    """Where the last number starts, if the unfinished line holds only numbers; else 0."""
    if line.translate(None, b"0123456789+- \t"):
        return 0
    last = re.search(rb"[^ \t]+[ \t]*\Z", line[-64:])
    return len(line) - len(last[0]) if last and last.start() else 0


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
    def __init__(self, file: str, size: int, options: ReadOptions, control: Control) -> None:
        self.options, self.control = options, control
        self.directives = Directives(file, options.format == Format.DNF)
        self.first_piece = b""
        self.literals, self.ends = _Growing(), _Growing()
        self.size, self.bytes_read = size, 0
        self.line = 1  # on which the next piece starts
        self.largest = 0
        self.trailer_line: int | None = None
        self.open_line = self.empty_line = 0  # the first of each, as `Tokens` defines them

    def add(self, tokens: Tokens) -> None:
        text = tokens.text
        self.first_piece = self.first_piece or text
        self.bytes_read += len(text) - len(PADDING)
        if self.trailer_line:
            self._check_trailer(text, 0)
            return
        for start, line, numbers_before in tokens.notes().tolist():
            self.control.check()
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
        self._note_layout(tokens)
        self._add_clauses(*tokens.clauses())
        self.directives.add_weights(*tokens.weights(), self.line)
        self.largest = max(self.largest, tokens.largest)
        self.line += tokens.line

    def _in_clause(self) -> bool:
        return self.literals.size > (int(self.ends.values()[-1]) if self.ends.size else 0)

    def _note_layout(self, tokens: Tokens) -> None:
        starts_empty = tokens.closing_line >= 0 and not self._in_clause()
        empty_line = tokens.closing_line if starts_empty else tokens.empty_line
        if not self.empty_line and empty_line >= 0:
            self.empty_line = self.line + empty_line
        if not self.open_line and tokens.open_line >= 0:
            self.open_line = self.line + tokens.open_line

    def _check_layout(self, clauses: int) -> None:
        """With no clause count to confirm it, an odd layout is more likely another kind of data."""
        file, faults = self.directives.file, []
        if ending_of(file) == ".cnf" and not self.directives.declared_dnf:
            raise InputError(f"{file}: the name ends in .cnf, {NO_CNF}")
        if self.open_line or self._in_clause():
            line = self.open_line or self.trailer_line or self.line
            faults.append((line, "a line of literals with no closing 0, add it"))
        if self.empty_line and clauses > 1:
            faults.append((self.empty_line, "a 0 that ends an empty clause, remove it"))
        if faults:
            line, found = min(faults)
            self.directives.refuse(line, f"found {found} or state the clause count in a header")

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
        weight = rb"(w|c[ \t]+p[ \t]+weight)[ \t]+-?\d|c[ \t]+(ind|weights|p[ \t]+show)[ \t]+\.?\d"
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
        unclosed = [self.literals.size] if self._in_clause() else []
        offsets = np.concatenate([np.zeros(1, np.int32), ends, np.array(unclosed, np.int32)])
        if not header or not header.clauses:
            self._check_layout(len(offsets) - 1)
        elif header.clauses != len(offsets) - 1:
            cause = "a missing or stray 0, or a cut-off file"
            if self.trailer_line:
                cause = f"clauses below the `%` on line {self.trailer_line}"
            refuse(
                header.line,
                f"the header declares {header.clauses} clauses but the file has "
                f"{len(offsets) - 1}, look for {cause}",
            )
        weighed_later = self.options.probabilities is not None
        variables, weights, shown, names = self.directives.finish(
            self.largest, weighed_later, self.control
        )
        return Formula(self.literals.values(), offsets, variables, weights, shown, names, file)
