"""Greedy variable orders. `starts` and `occurrences` are from `ZddBuilder`."""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import Bytes, Doubles, DoublesIn, Ints, IntsIn, i32, i64

MOST_VISITS = cython.declare(i32, 24)  # to one clause, so that wide ones do not cost their square
MOST_CANDIDATES = cython.declare(i64, 1024)


def greedy_order(
    literals: IntsIn,
    offsets: IntsIn,
    starts: IntsIn,
    occurrences: IntsIn,
    clause_weights: DoublesIn,
    scales: DoublesIn,
    first: i32,
) -> Any:
    """Next comes the variable most tied to those already placed.

    Each clause shared with a placed variable adds its weight, times the variable's scale.
    """
    count: i64 = scales.shape[0]
    order: Ints = np.empty(count, np.int32)  # the placed variables, then the candidates
    ties: Doubles = np.zeros(count)
    known: Bytes = np.zeros(count, np.uint8)
    visits: Ints = np.zeros(clause_weights.shape[0], np.int32)
    found: i64 = 0
    placed: i64
    index: i64
    at: i64
    with cython.nogil:
        for placed in range(count):
            if placed == found:
                while known[first]:
                    first = (first + 1) % count
                order[found], known[first] = first, 1
                found += 1
            best: i64 = placed
            for index in range(max(placed, found - MOST_CANDIDATES), found):
                if ties[order[index]] > ties[order[best]]:
                    best = index
            order[placed], order[best] = order[best], order[placed]
            for index in range(starts[2 * order[placed]], starts[2 * order[placed] + 2]):
                clause: i32 = occurrences[index]
                visits[clause] += 1
                if visits[clause] > MOST_VISITS:
                    continue
                for at in range(offsets[clause], offsets[clause + 1]):
                    variable: i32 = literals[at] >> 1
                    ties[variable] += clause_weights[clause] * scales[variable]
                    if not known[variable]:
                        order[found], known[variable] = variable, 1
                        found += 1
    return np.asarray(order)


def peeling_order(literals: IntsIn, offsets: IntsIn, starts: IntsIn, occurrences: IntsIn) -> Any:
    """Next comes the variable in most of the clauses that no placed variable is in.

    A variable that is in none of those follows at once. The time is quadratic in the variables.
    """
    degrees: Ints = np.diff(np.asarray(starts)[::2])
    order: Ints = np.empty(degrees.shape[0], np.int32)
    gone: Bytes = np.zeros(offsets.shape[0], np.uint8)
    placed: i64 = 0
    index: i64
    at: i64
    with cython.nogil:
        while placed < order.shape[0]:
            best: i32 = 0
            for index in range(order.shape[0]):
                if degrees[index] > degrees[best]:
                    best = index
            order[placed], degrees[best] = best, 0
            placed += 1
            for index in range(starts[2 * best], starts[2 * best + 2]):
                clause: i32 = occurrences[index]
                for at in range(offsets[clause], offsets[clause + (not gone[clause])]):
                    degrees[literals[at] >> 1] -= 1
                    if not degrees[literals[at] >> 1]:
                        order[placed] = literals[at] >> 1
                        placed += 1
                gone[clause] = 1
    return np.asarray(order)
