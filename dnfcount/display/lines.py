"""Writes assignments as DIMACS lines."""

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import Bytes, BytesIn, ByteTableIn, IntsIn, i32, i64
from cython.cimports.libc.string import memcpy


@cython.final
@cython.cclass
class LineWriter:
    """Prints column j of an assignment as the variable `variables[j]`, which must be positive."""

    words: BytesIn  # sixteen bytes a column: the digits and a space, then their length
    widest_line: i64

    def __init__(self, variables: IntsIn) -> None:
        words: Bytes = np.zeros(16 * variables.shape[0], np.uint8)
        column: i64
        place: i64
        self.widest_line = 2
        for column in range(variables.shape[0]):
            length: i64 = 0
            rest: i32 = variables[column]
            while rest:
                length, rest = length + 1, rest // 10
            rest = variables[column]
            for place in range(length - 1, -1, -1):
                words[16 * column + place] = ord("0") + rest % 10
                rest //= 10
            words[16 * column + length] = ord(" ")
            words[16 * column + 15] = length + 1
            self.widest_line += length + 2
        self.words = words

    def text(self, values: ByteTableIn) -> memoryview:
        """One line for each row of `values`, which has a 0 or 1 for every column."""
        text: Bytes = np.empty(values.shape[0] * self.widest_line + 16, np.uint8)
        size: i64 = 0
        row: i64
        column: i64
        with cython.nogil:
            for row in range(values.shape[0]):
                for column in range(values.shape[1]):
                    text[size] = ord("-")
                    size += not values[row, column]
                    memcpy(cython.address(text[size]), cython.address(self.words[16 * column]), 16)
                    size += self.words[16 * column + 15]
                text[size], text[size + 1] = ord("0"), 10
                size += 2
        return np.asarray(text)[:size].data
