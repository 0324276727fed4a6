"""Deals clauses out to their formulas, and numbers each formula's variables from 1."""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.types import Ints, IntsIn, LongsIn, i32, i64


def partition(
    literals: IntsIn, offsets: IntsIn, order: LongsIn, starts: IntsIn, names: i32
) -> tuple[Any, Any, Any, Any]:
    """Formula f has the clauses `order[starts[f]:starts[f + 1]]`, over variables 1 to `names`.

    Returns all the literals, renumbered by first appearance; the offsets of each formula, which
    begin with a 0 of their own; the old variable, less 1, for each new one; and where each
    formula's share of the first and third of these begins.
    """
    formulas: i64 = starts.shape[0] - 1
    new_literals: Ints = np.empty(literals.shape[0], np.int32)
    new_offsets: Ints = np.empty(order.shape[0] + formulas, np.int32)
    members: Ints = np.empty(literals.shape[0], np.int32)
    bounds: Ints = np.zeros(2 * formulas + 2, np.int32)
    places: Ints = np.zeros(names + 1, np.int32)  # in `members`, counted from 1
    size: i32 = 0
    count: i32 = 0
    formula: i64
    turn: i64
    at: i64
    with cython.nogil:
        for formula in range(formulas):
            size_before: i32 = size
            count_before: i32 = count
            new_offsets[starts[formula] + formula] = 0
            for turn in range(starts[formula], starts[formula + 1]):
                for at in range(offsets[order[turn]], offsets[order[turn] + 1]):
                    old: i32 = max(literals[at], -literals[at])
                    if places[old] <= count_before:
                        members[count] = old - 1
                        count += 1
                        places[old] = count
                    new: i32 = places[old] - count_before
                    new_literals[size] = new if literals[at] > 0 else -new
                    size += 1
                new_offsets[turn + formula + 1] = size - size_before
            bounds[2 * formula + 2], bounds[2 * formula + 3] = size, count
    return (
        np.asarray(new_literals),
        np.asarray(new_offsets),
        np.array(members[:count]),
        np.asarray(bounds).reshape(-1, 2),
    )
