"""Splits rows of delimited text into cells, and numbers the distinct ones.

It reads CSV as the `csv` module does, against which it is tested. That module makes a string of
every cell, which on a million cut sets takes several times as long as all the rest.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import BytesIn, Ints, Text, Words, i32, i64, u8, u64
from cython.cimports.libc.string import memcmp, memcpy

SKIPPED, EVENT, KEY, SURPLUS = range(4)  # a column's role
ORDINARY = cython.declare(u8, 0)  # the kinds of byte
BLANK = cython.declare(u8, 1)
SEPARATOR = cython.declare(u8, 2)
LINE_END = cython.declare(u8, 4)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def hash_of(word: Text, length: i64) -> u64:
    """Reads no byte outside the word: a last load overlaps the one before it."""
    odd: u64 = 0x9E3779B97F4A7C15
    state: u64 = length
    part: u64 = 0
    at: i64 = 0
    if length < 8:
        for at in range(length):
            state = state << 8 | word[at]
    else:
        while at + 8 < length:
            memcpy(cython.address(part), word + at, 8)
            state = (state ^ part) * odd
            state ^= state >> 32
            at += 8
        memcpy(cython.address(part), word + length - 8, 8)
    state = (state ^ part) * odd
    return (state ^ state >> 32) * odd >> 32


@cython.final
@cython.cclass
class Vocabulary:
    """A hash table with linear probing. A slot holds a word's hash above its number."""

    text: bytes
    start: Text
    slots: Words
    spans: Ints  # each word's place in the text, and its length
    count: i32

    def __init__(self, text: bytes) -> None:
        self.text, self.start = text, text
        self.slots, self.spans = np.zeros(64, np.uint64), np.zeros(64, np.int32)

    @cython.cfunc
    def number(self, first: i64, length: i64) -> i32:
        """Of the word at this place in the text. Words count from 1, as they first appear."""
        code: u64 = hash_of(self.start + first, length)
        mask: u64 = self.slots.shape[0] - 1
        slot: u64 = code & mask
        while self.slots[slot]:
            found: i32 = cython.cast(i32, self.slots[slot])
            alike: cython.bint = (
                self.slots[slot] >> 32 == code and self.spans[2 * found + 1] == length
            )
            if alike and not memcmp(self.start + self.spans[2 * found], self.start + first, length):
                return found
            slot = (slot + 1) & mask
        self.count += 1
        self.slots[slot] = code << 32 | self.count
        self.spans[2 * self.count], self.spans[2 * self.count + 1] = first, length
        if 2 * (self.count + 1) >= self.slots.shape[0]:
            self.grow()
        return self.count

    @cython.cfunc
    def grow(self) -> cython.int:
        old: Words = self.slots
        size: u64 = 2 * old.shape[0]
        self.slots, self.spans = np.zeros(size, np.uint64), np.resize(self.spans, size)
        at: i64
        for at in range(old.shape[0]):
            if old[at]:
                slot: u64 = old[at] >> 32 & (size - 1)
                while self.slots[slot]:
                    slot = (slot + 1) & (size - 1)
                self.slots[slot] = old[at]
        return 0

    def words(self, known: i32) -> list[str]:
        """Those past the first `known`. One that starts with a quote has its quotes doubled."""
        words = []
        number: i64
        for number in range(known + 1, self.count + 1):
            first: cython.p_const_char = cython.cast(
                cython.p_const_char, self.start + self.spans[2 * number]
            )
            word: str = first[: self.spans[2 * number + 1]].decode("utf-8", "surrogateescape")
            words.append(word[1:].replace('""', '"') if first[0] == ord('"') else word)
        return words


@cython.final
@cython.cclass
class Cells:
    """A cursor on a text of under 2 GB. Cells lose their padding, and blank ones are passed over.

    `roles` has a byte for each column, and the last stands for all further ones. With `comments`,
    a cell that is a lone # hides the rest of its line.
    """

    events = cython.declare(Vocabulary, visibility="readonly")
    keys = cython.declare(Vocabulary, visibility="readonly")
    at = cython.declare(i64, visibility="readonly")
    line = cython.declare(i32, visibility="readonly")  # on which the current row began
    fault = cython.declare(str, visibility="readonly")
    text: Text  # a NUL follows it, as with all bytes objects
    size: i64
    kinds: BytesIn
    roles: BytesIn
    comments: cython.bint
    first: i64  # the last cell read is text[first:last]
    last: i64
    column: i64
    key: i32
    filled: cython.bint  # whether the row has any cell that is not blank
    breaks: i32  # line ends inside the row's quotes
    total: i32  # of events so far

    def __init__(
        self, text: bytes, start: int, line: int, separators: bytes, roles: bytes, comments: bool
    ) -> None:
        kinds = bytearray(256)
        kinds[ord(" ")] = kinds[ord("\t")] = BLANK
        for byte in separators:
            kinds[byte] = SEPARATOR
        kinds[0] = kinds[ord("\n")] = kinds[ord("\r")] = LINE_END
        self.events, self.keys = Vocabulary(text), Vocabulary(text)
        self.text, self.size, self.at, self.line = text, len(text), start, line
        self.kinds, self.roles, self.comments = kinds, roles, comments

    def read(self, length: i64) -> tuple[Any, Any]:
        """Go on for about `length` bytes, or to a `fault`. At the end, `at` is past the text.

        Returns the events' numbers, and for each row that ended: its line, its key's number or 0,
        and how many events precede its end.
        """
        stop: i64 = min(self.size + 1, self.at + length)
        events: Ints = np.empty((stop - self.at) // 2 + 1, np.int32)
        rows: Ints = np.empty(3 * (events.shape[0] + 1), np.int32)
        count: i64 = 0
        ended: i64 = 0
        event, key, surplus = cython.cast(u8, EVENT), cython.cast(u8, KEY), cython.cast(u8, SURPLUS)
        while self.at < stop and self.read_cell():
            if self.last > self.first:
                role: u8 = self.roles[min(self.column, self.roles.shape[0] - 1)]
                self.filled = True
                if role == event:
                    events[count] = self.events.number(self.first, self.last - self.first)
                    count += 1
                elif role == key:
                    self.key = self.keys.number(self.first, self.last - self.first)
                elif role == surplus:
                    self.fault = "the row has more cells than the header, quote or remove some"
                    break
            self.column += 1
            if self.kinds[self.text[self.at]] == LINE_END:
                if self.filled:
                    rows[ended], rows[ended + 1] = self.line, self.key
                    rows[ended + 2] = self.total + count
                    ended += 3
                self.at += self.text[self.at] == 13 and self.text[self.at + 1] == 10
                self.line += 1 + self.breaks
                self.column, self.key, self.filled, self.breaks = 0, 0, False, 0
            self.at += 1
        self.total += count
        return np.array(events[:count]), np.array(rows[:ended]).reshape(-1, 3)

    @cython.cfunc
    def read_cell(self) -> cython.bint:
        """Stop at the separator or line end that follows the cell. False at a fault."""
        text: Text = self.text
        kinds: Text = cython.address(self.kinds[0])
        at: i64 = self.at
        while kinds[text[at]] == BLANK:
            at += 1
        self.first = at
        if text[at] == ord('"'):
            return self.read_quoted()
        while kinds[text[at]] <= BLANK:
            at += 1
        self.last = at
        if self.comments and at == self.first + 1 and text[self.first] == ord("#"):
            self.last = self.first
            while kinds[text[at]] != LINE_END:
                at += 1
        while self.last > self.first and kinds[text[self.last - 1]] == BLANK:
            self.last -= 1
        self.at = at
        if not text[at] and at < self.size:
            self.fault = "found binary data, give plain UTF-8 text"
            return False
        return True

    @cython.cfunc
    def read_quoted(self) -> cython.bint:
        """The cell keeps its opening quote only if it has doubled quotes, to say so."""
        text: Text = self.text
        at: i64 = self.first + 1
        doubled: cython.bint = False
        while text[at] and (text[at] != ord('"') or text[at + 1] == ord('"')):
            self.breaks += text[at] == 13 or (text[at] == 10 and text[at - 1] != 13)
            doubled |= text[at] == ord('"')
            at += 1 + (text[at] == ord('"'))
        self.first, self.last = self.first + (not doubled), at
        while self.first < self.last and text[self.first] <= ord(" "):
            self.first += 1
        if text[at]:
            self.at = at + 1
            while self.kinds[text[self.at]] == BLANK:
                self.at += 1
            if self.kinds[text[self.at]] != ORDINARY and (text[self.at] or self.at == self.size):
                return True
        self.fault = "found a quote that does not close at its cell's end, correct it"
        return False
