"""Splits one piece of DIMACS text into literals, clause ends and weights.

Anything rare is left to `dimacs`: the kernel only notes where a header or directive starts,
and stops at the first thing that it cannot read.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import (
    Bytes,
    BytesIn,
    IntPointer,
    Ints,
    Text,
    i32,
    i64,
    u8,
    u64,
)
from cython.cimports.libc.string import memcpy

PADDING = b"\n" + bytes(15)  # ends the last line, and keeps eight-byte loads inside the buffer
EVERY_BYTE = cython.declare(u64, 0x0101010101010101)
TOO_LARGE = cython.declare(i64, 0x80000000)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_blank(byte: u8) -> cython.bint:
    return byte in (32, 9, 11, 12)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_line_end(byte: u8) -> cython.bint:
    return (byte == 10) | (byte == 13)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def ends_token(byte: u8) -> cython.bint:
    return is_blank(byte) or is_line_end(byte) or byte == ord("#")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def eight_bytes(text: Text) -> u64:
    """The first byte is the lowest: every supported platform is little-endian."""
    word: u64 = 0
    memcpy(cython.address(word), text, 8)
    return word


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def bytes_before_space(word: u64) -> u64:
    """The place of the first byte that is a space or below; 0 if there is none."""
    spaces: u64 = (word - EVERY_BYTE * 33) & ~word & (EVERY_BYTE * 128)
    places: u64 = 0x0001020304050607
    return ((spaces & -spaces) >> 7) * places >> 56


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def join_digits(digits: u64) -> i32:
    """Eight digit values, one a byte, as a number: pairs, then fours, then all."""
    pairs: u64 = 0x00FF00FF00FF00FF
    fours: u64 = 0x0000FFFF0000FFFF
    digits = (digits * 10 + (digits >> 8)) & pairs
    digits = (digits * 100 + (digits >> 16)) & fours
    return cython.cast(i32, digits * 10000 + (digits >> 32))


@cython.final
@cython.cclass
class Tokens:
    """The content of `text`, which must end in PADDING and be under 2 GB.

    Lines count from 0. Reading stops at `stop` (else -1), on line `line`: at a `%`, a second
    header, a literal past `limit` or anything malformed.

    Three more lines are noted, each the first of its kind or else -1. `open_line` ends inside a
    clause, and `empty_line` holds an empty clause. `closing_line` holds a 0 that precedes all
    literals, so only the piece before can tell whether its clause is empty.
    """

    text = cython.declare(bytes, visibility="readonly")
    line = cython.declare(i32, visibility="readonly")
    stop = cython.declare(i64, visibility="readonly")
    largest = cython.declare(i32, visibility="readonly")
    open_line = cython.declare(i32, visibility="readonly")
    empty_line = cython.declare(i32, visibility="readonly")
    closing_line = cython.declare(i32, visibility="readonly")
    start: Text
    at: i64
    limit: i32
    headers: i32
    literal_slots: Ints
    literal_count: i32
    end_slots: Ints
    end_count: i32
    note_slots: Ints
    note_count: i32
    weight_slots: Ints
    weight_count: i32
    weight_bytes: Bytes
    weight_size: i32

    def __init__(self, text: bytes, limit: int) -> None:
        view: BytesIn = text
        size: i64 = len(text) - len(PADDING)
        self.text, self.start, self.limit, self.stop = text, cython.address(view[0]), limit, -1
        self.open_line = self.empty_line = self.closing_line = -1
        # A literal or clause end takes at least 2 bytes, a directive 4, a weight line 6.
        self.literal_slots = np.empty(size // 2 + 2, np.int32)
        self.end_slots = np.empty(size // 2 + 2, np.int32)
        self.note_slots = np.empty(size + 9, np.int32)
        self.weight_slots = np.empty(size // 2 + 9, np.int32)
        self.weight_bytes = np.empty(size + 2, np.uint8)
        with cython.nogil:
            while self.at < size and self.stop < 0:
                self.read_short_literals()
                if self.at < size:
                    self.read_other()

    def clauses(self) -> tuple[Any, Any]:
        """The literals, and how many of them precede each closing 0."""
        literals, ends = np.asarray(self.literal_slots), np.asarray(self.end_slots)
        return literals[: self.literal_count], ends[: self.end_count]

    def notes(self) -> Any:
        """A row for each header or directive: offset, line, numbers before it."""
        return np.asarray(self.note_slots)[: 3 * self.note_count].reshape(-1, 3)

    def weights(self) -> tuple[Any, bytes]:
        """A row for each weight (literal, line, 1 if `c p weight`), and the values, one a line."""
        rows = np.asarray(self.weight_slots)[: 3 * self.weight_count].reshape(-1, 3)
        return rows, np.asarray(self.weight_bytes)[: self.weight_size].tobytes()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def read_short_literals(self) -> cython.void:
        """Read numbers of up to eight characters, one separator apart, without branching."""
        text: Text = self.start + self.at
        literals: IntPointer = cython.address(self.literal_slots[0])
        ends: IntPointer = cython.address(self.end_slots[0])
        count: i64 = self.literal_count
        clauses: i64 = self.end_count
        line: i32 = self.line
        largest: i32 = self.largest
        previous: i32 = self.in_clause()
        separators: u64 = 0x100002600  # bits 9, 10, 13 and 32
        while True:
            length: u64 = bytes_before_space(eight_bytes(text + 1)) + 1
            negative: i32 = text[0] == ord("-")
            # A minus sign plus 3 is a leading zero.
            digits: u64 = (eight_bytes(text) + 3 * negative) ^ (EVERY_BYTE * ord("0"))
            digits <<= 64 - 8 * length
            variable: i32 = join_digits(digits)
            after: u8 = text[length]
            if ((digits + EVERY_BYTE * 118) | digits) & (EVERY_BYTE * 128):
                break
            if after > 32 or not separators >> after & 1:
                break
            if variable > self.limit or negative & (variable == 0):
                break
            if (text[negative] == ord("0")) & (length > 1):
                break
            if ((variable | previous) == 0) | (is_line_end(after) & (variable != 0)):
                break  # an empty clause or an open line, which `read_other` notes
            previous = variable
            literals[count] = (variable ^ -negative) + negative
            count += variable != 0
            ends[clauses] = count
            clauses += variable == 0
            largest = max(largest, variable)
            line += is_line_end(after)
            text += length + 1
        self.at, self.line, self.largest = text - self.start, line, largest
        self.literal_count, self.end_count = count, clauses

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def read_other(self) -> cython.void:
        """Read one byte of white space, one number, or the rest of a line."""
        begin: i64 = self.at
        byte: u8 = self.start[begin]
        understood: cython.bint = True
        if is_blank(byte) or is_line_end(byte):
            ends_pair: cython.bint = byte == 10 and begin > 0 and self.start[begin - 1] == 13
            if is_line_end(byte) and self.open_line < 0 and self.in_clause():
                self.open_line = self.line
            self.line += is_line_end(byte) and not ends_pair
            self.at += 1
        elif byte == ord("#"):
            self.skip_line()
        elif self.take_word(b"c"):
            understood = self.read_comment(begin)
        elif byte | 32 == ord("c") and self.starts_line():
            self.skip_line()
        elif byte | 32 == ord("w") and self.starts_line():
            understood = self.take_word(b"w") and self.read_weight(0)
        elif byte | 32 == ord("p") and self.starts_line() and not self.headers:
            self.headers = 1
            self.note(begin)
        else:
            understood = self.read_literal()
        if not understood:
            self.stop = begin

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def read_literal(self) -> cython.bint:
        literal: i64 = self.take_integer()
        if max(literal, -literal) > self.limit:
            return False
        if literal:
            self.literal_slots[self.literal_count] = literal
            self.literal_count += 1
            self.largest = max(self.largest, literal, -literal)
            return True
        if not self.literal_count and not self.end_count:
            self.closing_line = self.line
        elif self.empty_line < 0 and not self.in_clause():
            self.empty_line = self.line
        self.end_slots[self.end_count] = self.literal_count
        self.end_count += 1
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def in_clause(self) -> cython.bint:
        return self.literal_count > (self.end_slots[self.end_count - 1] if self.end_count else 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def read_comment(self, begin: i64) -> cython.bint:
        if self.take_word(b"p"):
            if self.take_word(b"weight"):
                return self.read_weight(1)
            self.note(begin)
        elif (
            self.take_word(b"var")
            or self.take_word(b"varname")
            or self.take_word(b"ind")
            or self.take_word(b"weights")
            or self.take_word(b"t")
            or self.take_word(b"must")
        ):
            self.note(begin)
        self.skip_line()
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def read_weight(self, convention: i32) -> cython.bint:
        """Read `LITERAL VALUE`, an optional 0, and up to a comment or the line's end."""
        literal: i64 = self.take_integer()
        self.skip_blanks()
        if literal == 0 or literal == TOO_LARGE or ends_token(self.start[self.at]):
            return False
        size: i32 = self.weight_size
        while not ends_token(self.start[self.at]):
            self.weight_bytes[size] = self.start[self.at]
            size += 1
            self.at += 1
        self.weight_bytes[size] = 10
        self.skip_blanks()
        self.take_word(b"0")
        if not (ends_token(self.start[self.at]) or self.take_word(b"c")):
            return False
        self.skip_line()
        slot: i32 = 3 * self.weight_count
        self.weight_slots[slot] = literal
        self.weight_slots[slot + 1] = self.line
        self.weight_slots[slot + 2] = convention
        self.weight_count += 1
        self.weight_size = size + 1
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def take_integer(self) -> i64:
        """The next token as an integer; TOO_LARGE if it is that, malformed or padded with 0."""
        negative: cython.bint = self.start[self.at] == ord("-")
        self.at += negative or self.start[self.at] == ord("+")
        first: i64 = self.at
        value: i64 = 0
        while ord("0") <= self.start[self.at] <= ord("9"):
            value = min(TOO_LARGE, value * 10 + self.start[self.at] - ord("0"))
            self.at += 1
        if self.at == first or not ends_token(self.start[self.at]) or (negative and value == 0):
            return TOO_LARGE
        if self.start[first] == ord("0") and self.at > first + 1:
            return TOO_LARGE
        return -value if negative and value != TOO_LARGE else value

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def take_word(self, word: cython.p_const_char) -> cython.bint:
        """Step over `word`, in any letter case, and the blanks after it, if it comes next."""
        length: i64 = 0
        while word[length]:
            byte: u8 = self.start[self.at + length]
            if (byte | 32 if byte >= ord("A") else byte) != word[length]:
                return False
            length += 1
        if not ends_token(self.start[self.at + length]):
            return False
        self.at += length
        self.skip_blanks()
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def starts_line(self) -> cython.bint:
        before: i64 = self.at - 1
        while before >= 0 and is_blank(self.start[before]):
            before -= 1
        return before < 0 or is_line_end(self.start[before])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def note(self, begin: i64) -> cython.void:
        slot: i32 = 3 * self.note_count
        self.note_slots[slot] = begin
        self.note_slots[slot + 1] = self.line
        self.note_slots[slot + 2] = self.literal_count + self.end_count
        self.note_count += 1
        self.skip_line()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def skip_blanks(self) -> cython.void:
        while is_blank(self.start[self.at]):
            self.at += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def skip_line(self) -> cython.void:
        while not is_line_end(self.start[self.at]):
            self.at += 1
