"""Enumerates every assignment of a formula with few variables, 64 to a machine word."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from dnfcount.arrays import Ints
from dnfcount.control import Control
from dnfcount.kernels.table import mark_solutions
from dnfcount.solving.circuit import Pair
from dnfcount.solving.component import Component
from dnfcount.solving.technique import Attempt, Setting

MAX_VARIABLES = 40
_WORD_VARIABLES = 6
_STRETCH_VARIABLES = 15  # of word indices: a stretch of the table stays in the cache
_TURN_WORK = 20_000_000


class _Counts(NamedTuple):
    """For each assignment of the biased variables, how many of the fair ones' are solutions."""

    counts: Ints
    biased: list[int]
    fair_count: int

    def probability(self, chances: Sequence[Fraction], control: Control) -> Pair:
        sums, denominator = self.counts.astype(object), 1 << self.fair_count
        for variable in self.biased:
            control.check()
            true, whole = chances[variable].as_integer_ratio()
            sums = sums[0::2] * (whole - true) + sums[1::2] * true
            denominator *= whole
        return sums[0], denominator


def enumerate_all(component: Component, setting: Setting) -> Attempt:
    variables = component.variables.tolist()
    if len(variables) > MAX_VARIABLES:
        return None
    is_biased = np.array([setting.chances[variable].denominator != 2 for variable in variables])
    biased = component.variables[is_biased].tolist()
    # Fair variables take the low bits of an assignment's index, padded to fill a word.
    fair_count = max(_WORD_VARIABLES, len(variables) - len(biased))
    index_bits = fair_count + len(biased) - _WORD_VARIABLES
    if (
        index_bits > MAX_VARIABLES
        or (150 + setting.number_bits // 4) << len(biased) > setting.memory
    ):
        return None
    yield 40 * len(component.literals) + 100_000
    places = np.where(is_biased, fair_count + is_biased.cumsum(), (~is_biased).cumsum()) - 1
    fixed, values, bits = _clause_masks(component, places)
    stretch_bits = min(index_bits, _STRETCH_VARIABLES)
    stretches = 1 << (index_bits - stretch_bits)
    marking = int(np.exp2(index_bits - np.bitwise_count(fixed).astype(int)).sum())
    work = marking + 2 * len(fixed) * stretches + (2 << index_bits)
    # This technique is sure to finish, so it asks for its turn early.
    yield (work + (setting.node_work << len(biased)) // 5) // (1 if setting.budgeted else 4)

    counts = np.zeros(1 << len(biased), np.int64)
    group_bits = fair_count - _WORD_VARIABLES  # words that share the biased variables' values
    batch = max(1, len(fixed) * _TURN_WORK * stretches // work)
    table = np.empty(1 << stretch_bits, np.uint64)
    for first_word in range(0, 1 << index_bits, len(table)):
        table.fill(0)
        for start in range(0, len(fixed), batch):
            setting.control.check()
            some = slice(start, start + batch)
            mark_solutions(table, first_word, fixed[some], values[some], bits[some])
        groups = np.bitwise_count(table).reshape(-1, 1 << min(group_bits, stretch_bits))
        first_group = first_word >> group_bits
        counts[first_group : first_group + len(groups)] += groups.sum(axis=1, dtype=np.int64)
    return _Counts(counts, biased, fair_count)


def _clause_masks(component: Component, places: Ints) -> tuple[Ints, Ints, Ints]:
    """For each clause: the word-index bits that it fixes, their values, and its bits in a word."""
    fixed, values, bits = [], [], []
    for place in places.tolist():
        index_bit = 1 << place >> _WORD_VARIABLES
        fixed += [index_bit, index_bit]
        values += [index_bit, 0]
        lanes = sum(1 << lane for lane in range(64) if lane >> place & 1)
        bits += [2**64 - 1] * 2 if index_bit else [lanes, 2**64 - 1 - lanes]

    def over_clauses(operation: np.ufunc, by_code: list[int]) -> Ints:
        masks = np.array(by_code, np.uint64).take(component.literals)
        return operation.reduceat(masks, component.offsets[:-1])

    union, meet = np.bitwise_or, np.bitwise_and
    return over_clauses(union, fixed), over_clauses(union, values), over_clauses(meet, bits)
