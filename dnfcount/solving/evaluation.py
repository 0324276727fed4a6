"""Evaluates a circuit in exact integers, or in Decimals with a bounded error.

An exact value is a `Pair` that is never reduced. Its denominator is the product of those of the
variables below the node, so two of them share nearly all their factors and their gcd is quick.

In Decimals a node carries both its probability and the complement. Each is then a sum of products
of numbers that are not negative, so nothing cancels and every rounding is a small relative error.
"""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, TypeAlias

import cython
import numpy as np
from cython.cimports.dnfcount.model.nodes import BOTH, EITHER, FIRST_CONSTANT, TRUE
from cython.cimports.dnfcount.model.types import Ints, IntsIn, i32, i64

from dnfcount.model.control import Control, Progress
from dnfcount.model.magnitudes import ONE, ZERO, integer_tools
from dnfcount.solving.circuit import Circuit, Pair

Odds: TypeAlias = tuple[Decimal, Decimal]  # the probability that something holds, and that it fails

# Roundings that one variable can add to a product: its weight's, a decision's and a join's.
ROUNDINGS_PER_VARIABLE = 8
_LONG_FROM_BITS = 3e8  # nodes times the bits of the longest number


@cython.cfunc
def last_uses(rows: IntsIn) -> Ints:
    """The last node to need each node's value."""
    uses: Ints = np.empty(rows.shape[0] // 3, np.int32)
    node: i64
    for node in range(uses.shape[0]):
        uses[rows[3 * node + 1]] = uses[rows[3 * node + 2]] = node
    uses[0] = uses[TRUE] = 0
    return uses


def exact_value(circuit: Circuit, chances: Mapping[int, Pair], control: Control) -> Pair:
    """`chances` has the probability that each variable is true."""
    rows: IntsIn = circuit.rows.ravel()
    uses: Ints = last_uses(rows)
    size: i64 = uses.shape[0]
    bits = sum([chance[1].bit_length() for chance in chances.values()])
    integer, gcd = integer_tools(size * bits > _LONG_FROM_BITS)
    odds: dict[int, Any] = {}  # by code: the weights of its holding and failing, and their sum
    for variable, chance in chances.items():
        true, whole = integer(chance[0]), integer(chance[1])
        odds[2 * variable] = true, whole - true, whole
        odds[2 * variable + 1] = whole - true, true, whole
    tops: list[Any] = [integer(0), integer(1)]
    bottoms: list[Any] = [integer(1), integer(1)]
    report_every: i64 = 1023 if bits < 100_000 else 0
    node: i64
    for node in range(2, size):
        code: i32 = rows[3 * node]
        high: i32 = rows[3 * node + 1]
        low: i32 = rows[3 * node + 2]
        top, bottom, other_top, other_bottom = tops[high], bottoms[high], tops[low], bottoms[low]
        if code >= 0:
            holds, fails, whole = odds[code]
            if low <= TRUE:
                other_top, other_bottom = other_top * bottom, bottom
            elif high <= TRUE:
                top, bottom = top * other_bottom, other_bottom
            elif bottom != other_bottom:
                common = gcd(bottom, other_bottom)
                missing = other_bottom // common
                holds, fails, bottom = holds * missing, fails * (bottom // common), bottom * missing
            top, bottom = top * holds + other_top * fails, bottom * whole
        elif code == EITHER:
            top, bottom = top * other_bottom + (bottom - top) * other_top, bottom * other_bottom
        elif code == BOTH:
            top, bottom = top * other_top, bottom * other_bottom
        else:
            top, bottom = map(integer, circuit.constants[FIRST_CONSTANT - code])
        tops.append(top)
        bottoms.append(bottom)
        if uses[high] == node:
            tops[high] = bottoms[high] = None
        if uses[low] == node:
            tops[low] = bottoms[low] = None
        if not node & report_every:
            control.report(Progress("evaluating", node, size))
    return tops[size - 1], bottoms[size - 1]


def decimal_values(
    circuit: Circuit, weights: list[Any], control: Control, keep: cython.bint = False
) -> tuple[list[Any], list[Any]]:
    """Each node's probability of holding, and of failing, at the current precision.

    `weights` has each code's probability. Without `keep`, only the last node's are sure to be left.
    """
    rows: IntsIn = circuit.rows.ravel()
    uses: Ints = last_uses(rows)
    holds: list[Any] = [ZERO, ONE]
    fails: list[Any] = [ONE, ZERO]
    node: i64
    for node in range(2, uses.shape[0]):
        code: i32 = rows[3 * node]
        high: i32 = rows[3 * node + 1]
        low: i32 = rows[3 * node + 2]
        if code >= 0 and low == 0:
            holds.append(weights[code] if high == TRUE else weights[code] * holds[high])
            fails.append(
                weights[code ^ 1]
                if high == TRUE
                else weights[code] * fails[high] + weights[code ^ 1]
            )
        elif code >= 0:
            holds.append(weights[code] * holds[high] + weights[code ^ 1] * holds[low])
            fails.append(weights[code] * fails[high] + weights[code ^ 1] * fails[low])
        elif code == EITHER:
            holds.append(holds[high] + fails[high] * holds[low])
            fails.append(fails[high] * fails[low])
        elif code == BOTH:
            holds.append(holds[high] * holds[low])
            fails.append(fails[high] + holds[high] * fails[low])
        else:
            top, bottom = circuit.constants[FIRST_CONSTANT - code]
            holds.append(Decimal(top) / bottom)
            fails.append(Decimal(bottom - top) / bottom)
        if not keep and uses[high] == node:
            holds[high] = fails[high] = None
        if not keep and uses[low] == node:
            holds[low] = fails[low] = None
        if not node & 4095:
            control.report(Progress("evaluating", node, uses.shape[0]))
    return holds, fails


def decimal_gradient(
    circuit: Circuit, weights: list[Any], control: Control
) -> tuple[Odds, list[Decimal], list[Decimal]]:
    """The circuit's odds, each variable's P(formula | true) - P(formula | false), and a scale.

    A derivative's error is relative to its scale: the sum of the terms that were subtracted.
    This is reverse-mode differentiation. A node's adjoint is the root's derivative in its value.
    """
    rows: IntsIn = circuit.rows.ravel()
    holds: list[Any]
    fails: list[Any]
    holds, fails = decimal_values(circuit, weights, control, True)
    root: i64 = len(holds) - 1
    adjoints: list[Any] = [ZERO] * root + [ONE]
    gradient: list[Any] = [ZERO] * (len(weights) // 2)
    scales: list[Any] = [ZERO] * (len(weights) // 2)
    node: i64
    for node in range(root, TRUE, -1):
        code: i32 = rows[3 * node]
        high: i32 = rows[3 * node + 1]
        low: i32 = rows[3 * node + 2]
        adjoint = adjoints.pop()
        if code >= 0:
            high_share, low_share = weights[code], weights[code ^ 1]
            more, less = (
                (holds[high], holds[low]) if holds[high] < fails[low] else (fails[low], fails[high])
            )
            gradient[code >> 1] += adjoint * (less - more if code & 1 else more - less)
            scales[code >> 1] += adjoint * (more + less)
        elif code == EITHER:
            high_share, low_share = fails[low], fails[high]
        else:
            high_share, low_share = holds[low], holds[high]
        if high > TRUE:
            adjoints[high] += adjoint * high_share
        if low > TRUE:
            adjoints[low] += adjoint * low_share
        if not node & 4095:
            control.report(Progress("differentiating", root - node, root))
    return (holds[root], fails[root]), gradient, scales
