"""Evaluates a circuit in doubles, on many vectors of probabilities side by side.

As in `evaluation`, a node carries its probability and the complement, so that nothing cancels.
The circuit has no constants. `trues` and `falses` have a row a vector and a column a variable.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.nodes import EITHER, TRUE
from cython.cimports.dnfcount.model.types import (
    DoublePointer,
    DoubleTable,
    DoubleTableIn,
    IntPointerIn,
    IntsIn,
    LongDoublePointer,
    LongDoubles,
    RealPointer,
    Words,
    aligned,
    f64,
    i64,
)

WIDTH = cython.declare(i64, 8)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def forward(
    rows: IntPointerIn,
    size: i64,
    weights: RealPointer,
    values: RealPointer,
    made: RealPointer,
    width: i64,
) -> cython.void:
    """`weights` has `width` numbers a code. `values` gets as many to hold, then to fail, a node.

    `made` is room for one node, on the stack, where the compiler can keep it in registers.
    """
    node: i64
    lane: i64
    for lane in range(width):
        values[lane] = values[3 * width + lane] = 0
        values[width + lane] = values[2 * width + lane] = 1
    for node in range(2, size):
        code: i64 = rows[3 * node]
        high: RealPointer = values + 2 * width * rows[3 * node + 1]
        low: RealPointer = values + 2 * width * rows[3 * node + 2]
        if code >= 0:
            true: RealPointer = weights + width * code
            false: RealPointer = weights + width * (code ^ 1)
            for lane in range(width):
                made[lane] = true[lane] * high[lane] + false[lane] * low[lane]
                made[width + lane] = (
                    true[lane] * high[width + lane] + false[lane] * low[width + lane]
                )
        elif code == EITHER:
            for lane in range(width):
                made[lane] = high[lane] + high[width + lane] * low[lane]
                made[width + lane] = high[width + lane] * low[width + lane]
        else:
            for lane in range(width):
                made[lane] = high[lane] * low[lane]
                made[width + lane] = high[width + lane] + high[lane] * low[width + lane]
        for lane in range(2 * width):
            values[2 * width * node + lane] = made[lane]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def backward(
    rows: IntPointerIn,
    size: i64,
    weights: DoublePointer,
    values: DoublePointer,
    adjoints: DoublePointer,
    rises: DoublePointer,
    width: i64,
) -> cython.void:
    """Add to `rises` what each code's holding adds to the root. `adjoints` is left zero."""
    to_high = cython.declare(f64[8])
    to_low = cython.declare(f64[8])
    rise = cython.declare(f64[8])
    high_share: DoublePointer
    low_share: DoublePointer
    node: i64
    lane: i64
    for lane in range(width):
        adjoints[width * (size - 1) + lane] = 1
    for node in range(size - 1, TRUE, -1):
        code: i64 = rows[3 * node]
        adjoint: DoublePointer = adjoints + width * node
        high: DoublePointer = values + 2 * width * rows[3 * node + 1]
        low: DoublePointer = values + 2 * width * rows[3 * node + 2]
        if code >= 0:
            high_share, low_share = weights + width * code, weights + width * (code ^ 1)
            for lane in range(width):  # high - low, in the form that loses least
                rise[lane] = adjoint[lane] * (
                    high[lane] * low[width + lane] - low[lane] * high[width + lane]
                )
            for lane in range(width):
                rises[width * code + lane] += rise[lane]
        elif code == EITHER:
            high_share, low_share = low + width, high + width
        else:
            high_share, low_share = low, high
        for lane in range(width):
            to_high[lane] = adjoint[lane] * high_share[lane]
            to_low[lane] = adjoint[lane] * low_share[lane]
        for lane in range(width):
            adjoint[lane] = 0
        for lane in range(width):
            adjoints[width * rows[3 * node + 1] + lane] += to_high[lane]
        for lane in range(width):
            adjoints[width * rows[3 * node + 2] + lane] += to_low[lane]


def evaluate(
    rows: IntsIn, trues: DoubleTableIn, falses: DoubleTableIn, differentiate: cython.bint = False
) -> tuple[Any, Any]:
    """Rows (probability, complement), and if asked the gradients. `rows` is flattened."""
    vectors: i64 = trues.shape[0]
    variables: i64 = trues.shape[1]
    size: i64 = rows.shape[0] // 3
    width: i64 = WIDTH if vectors > 2 else 1
    odds_array = np.empty((vectors, 2))
    gradient_array = np.empty((vectors, variables if differentiate else 0))
    odds: DoubleTable = odds_array
    gradients: DoubleTable = gradient_array
    cells: i64 = width * (4 * variables + (3 if differentiate else 2) * size)
    storage: Words = np.empty(cells + 8, np.uint64)
    weights: DoublePointer = cython.cast(DoublePointer, aligned(cython.address(storage[0])))
    rises: DoublePointer = weights + 2 * width * variables
    values: DoublePointer = rises + 2 * width * variables
    adjoints: DoublePointer = values + 2 * width * size
    nodes: IntPointerIn = cython.address(rows[0])
    room = cython.declare(f64[16])
    made: DoublePointer = room
    first: i64 = 0
    lane: i64
    at: i64
    with cython.nogil:
        for at in range(width * size if differentiate else 0):
            adjoints[at] = 0
        while first < vectors:
            for lane in range(width):
                vector: i64 = min(first + lane, vectors - 1)
                for at in range(variables):
                    weights[2 * width * at + lane] = trues[vector, at]
                    weights[2 * width * at + width + lane] = falses[vector, at]
            for at in range(2 * width * variables if differentiate else 0):
                rises[at] = 0
            # Constant widths, so that the compiler makes a version for each.
            if width == 1:
                forward(nodes, size, weights, values, made, 1)
                if differentiate:
                    backward(nodes, size, weights, values, adjoints, rises, 1)
            else:
                forward(nodes, size, weights, values, made, 8)
                if differentiate:
                    backward(nodes, size, weights, values, adjoints, rises, 8)
            for lane in range(min(width, vectors - first)):
                odds[first + lane, 0] = values[2 * width * (size - 1) + lane]
                odds[first + lane, 1] = values[2 * width * (size - 1) + width + lane]
                for at in range(gradients.shape[1]):
                    gradients[first + lane, at] = (
                        rises[2 * width * at + lane] - rises[2 * width * at + width + lane]
                    )
            first += width
    return odds_array, gradient_array


def evaluate_long(rows: IntsIn, weights: LongDoubles) -> Any:
    """The probability and its complement in long doubles, for one vector with an entry a code."""
    room = cython.declare(cython.longdouble[2])
    made: LongDoublePointer = room
    size: i64 = rows.shape[0] // 3
    values: LongDoubles = np.empty(2 * size, np.longdouble)
    nodes: IntPointerIn = cython.address(rows[0])
    with cython.nogil:
        forward(nodes, size, cython.address(weights[0]), cython.address(values[0]), made, 1)
    return np.array(values[2 * size - 2 :])
