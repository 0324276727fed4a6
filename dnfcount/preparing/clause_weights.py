"""The first pass over a formula: each clause's probability, the common literals, an order.

Literals here are signed as in the file. Probabilities are base-2 logarithms, and a clause that
can never hold has minus infinity. `offsets` has one more entry than there are clauses.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import (
    Bytes,
    Doubles,
    DoublesIn,
    Ints,
    IntsIn,
    Longs,
    Stamps,
    f64,
    i32,
    i64,
    u32,
)
from cython.cimports.libc.math import INFINITY

BANDS = cython.declare(i64, 2048)
BANDS_PER_BIT = cython.declare(f64, 8)


def weigh_clauses(
    literals: IntsIn,
    offsets: IntsIn,
    first: i64,
    last: i64,
    literal_logs: DoublesIn,
    stamps: Stamps,
    logs: Doubles,
    repeats: Bytes,
) -> None:
    """Fill `logs` and `repeats` (whether a literal stands twice) for clauses first to last - 1.

    `literal_logs` is indexed by code, or empty if every literal has probability one half.
    `stamps` has an entry a variable: zeros, or left by a call on other clauses.
    """
    fair: cython.bint = literal_logs.shape[0] == 0
    clause: i64
    at: i64
    with cython.nogil:
        for clause in range(first, last):
            total: f64 = 0
            lost: f64 = 0
            distinct: i64 = 0
            possible: cython.bint = True
            for at in range(offsets[clause], offsets[clause + 1]):
                variable: i64 = max(literals[at], -literals[at])
                negated: u32 = literals[at] < 0
                stamp: u32 = 2 * (clause + 1) + negated
                if stamps[variable] ^ stamp <= 1:
                    possible &= stamps[variable] == stamp
                    continue
                stamps[variable] = stamp
                distinct += 1
                if not fair:  # a compensated sum, so that the error does not grow with the width
                    log: f64 = literal_logs[2 * variable + negated]
                    lost += (total - (total + log)) + log
                    total += log
            if not possible or total == -INFINITY:
                logs[clause] = -INFINITY
            else:
                logs[clause] = -distinct if fair else total + lost
            repeats[clause] = distinct != offsets[clause + 1] - offsets[clause]


def common_literals(literals: IntsIn, offsets: IntsIn, logs: DoublesIn, stamps: Stamps) -> Any:
    """The literals of every possible clause. `stamps` must hold a zero for each variable."""
    found: Ints = np.empty(0, np.int32)
    seen: u32 = 0
    count: i64 = 0
    clause: i64
    at: i64
    with cython.nogil:
        for clause in range(logs.shape[0]):
            if logs[clause] == -INFINITY:
                continue
            if not seen:
                with cython.gil:
                    found = np.empty(offsets[clause + 1] - offsets[clause], np.int32)
            count = 0
            for at in range(offsets[clause], offsets[clause + 1]):
                variable: i64 = max(literals[at], -literals[at])
                negated: u32 = literals[at] < 0
                if stamps[variable] == (2 * seen + negated if seen else 0):
                    stamps[variable] = 2 * (seen + 1) + negated
                    found[count] = literals[at]
                    count += 1
            seen += 1
            if not count:
                break
    return np.asarray(found)[:count]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def band_of(log: f64, heaviest: f64) -> i64:
    return cython.cast(i64, min((heaviest - log) * BANDS_PER_BIT, BANDS - 1))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def golden_stride(size: i64) -> i64:
    """A step near size / 1.618 that visits every place once."""
    stride: i64 = cython.cast(i64, size * 0.6180339887) - 1
    divisor: i64 = 0
    while divisor != 1:
        stride += 1
        divisor = size
        remainder: i64 = stride
        while remainder:
            divisor, remainder = remainder, divisor % remainder
    return stride


def heaviest_first(logs: DoublesIn, heaviest: f64) -> Any:
    """The possible clauses in bands of falling weight, neighbours in a band scattered apart."""
    sizes: Longs = np.zeros(BANDS, np.int64)
    starts: Longs = np.zeros(BANDS + 1, np.int64)
    strides: Longs = np.zeros(BANDS, np.int64)
    places: Longs = np.zeros(BANDS, np.int64)
    order: Ints = np.empty(logs.shape[0], np.int32)
    clause: i32
    band: i64
    with cython.nogil:
        for clause in range(logs.shape[0]):
            if logs[clause] != -INFINITY:
                sizes[band_of(logs[clause], heaviest)] += 1
        for band in range(BANDS):
            starts[band + 1] = starts[band] + sizes[band]
            if sizes[band]:
                strides[band] = golden_stride(sizes[band])
        for clause in range(logs.shape[0]):
            if logs[clause] != -INFINITY:
                band = band_of(logs[clause], heaviest)
                order[starts[band] + places[band]] = clause
                place: i64 = places[band] + strides[band]
                places[band] = place - sizes[band] if place >= sizes[band] else place
    return np.asarray(order)[: starts[BANDS]]
