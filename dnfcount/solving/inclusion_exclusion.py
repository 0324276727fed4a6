"""Inclusion-exclusion: P(no clause) is the sum over sets S of clauses of (-1)^|S| P(all of S).

A set of clauses is the bitmask of its literals, of any width, and is dropped at a contradiction.
Terms cancel, so they are integers over one denominator and never floats. Terms that agree on the
variables still to come are collected into one, which spares most of the 2^m on sparse formulas.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import islice, pairwise

from dnfcount.errors import UnfinishedError
from dnfcount.model.control import Control, Progress
from dnfcount.model.distribution import Distribution
from dnfcount.model.magnitudes import fraction, product
from dnfcount.preparing.core import Core
from dnfcount.preparing.weighing import Weighed

SURE_TERMS = 1 << 27  # a sum known to have no more is always finished
TRIAL_TERMS = 1 << 20  # any other is given this many, in case contradictions prune it
MAX_CELLS = 1 << 27  # clauses times variables
_MOST_AT_ONCE = 1 << 18


def inclusion_exclusion(core: Core, weighed: Weighed, control: Control) -> Fraction:
    """The formula's probability, given its core."""
    common, distribution = weighed.common, weighed.distribution
    chances = distribution.short_chances(abs(common), math.inf, control) or []
    factors = [
        chance if sign > 0 else 1 - chance
        for sign, chance in zip(common.tolist(), chances, strict=True)
    ]
    factors.append(_of_core(core, distribution, control))
    return control.aside_if(len(factors) > 1000, lambda: product(factors))


def _of_core(core: Core, distribution: Distribution, control: Control) -> Fraction:
    if core.constant is not None:
        return Fraction(core.constant)
    refusal = UnfinishedError(
        f"inclusion-exclusion on {len(core.logs):,} clauses has up to 2^{len(core.logs)} terms: "
        "use the method auto"
    )
    if len(core.logs) * len(core.variables) > MAX_CELLS or len(core.literals) > TRIAL_TERMS:
        raise refusal
    chances = distribution.chances(core.variables)
    codes = core.literals.tolist()
    clauses = sorted({tuple(sorted(codes[a:b])) for a, b in pairwise(core.offsets.tolist())})
    masks = [sum(1 << code for code in clause) for clause in clauses]
    opposites = [sum(1 << (code ^ 1) for code in clause) for clause in clauses]
    still_needed = [0]
    for mask, opposite in zip(reversed(masks), reversed(opposites), strict=True):
        still_needed.append(still_needed[-1] | mask | opposite)
    still_needed.reverse()

    whole = math.prod(chance.denominator for chance in chances)
    term_cost = 1 + whole.bit_length() // 2000
    piece_size = max(1, _MOST_AT_ONCE // term_cost)
    sure = _most_terms(masks, still_needed, piece_size) * term_cost <= SURE_TERMS
    total = terms_done = 0
    stack = [(0, {0: whole})]
    while stack:
        index, terms = stack.pop()
        if index == len(clauses):
            total += sum(terms.values())
            continue
        terms_done += len(terms)
        control.report(Progress("adding terms", terms_done))
        if not sure and terms_done * term_cost > TRIAL_TERMS:
            raise refusal
        terms = _with_clause(
            terms, clauses[index], opposites[index], still_needed[index + 1], chances
        )
        items = iter(terms.items())
        while piece := dict(islice(items, piece_size)):
            stack.append((index + 1, piece))
    return fraction(whole - total, whole)


def _most_terms(masks: list[int], still_needed: list[int], piece_size: int) -> int:
    """A bound on the terms met in all. Each clause doubles them, unless they can be collected."""
    seen, terms, total = 0, 1, 0
    for mask, needed in zip(masks, still_needed[1:], strict=True):
        total, seen = total + terms, seen | mask
        keys = 1 << min(64, (seen & needed).bit_count()) if terms <= piece_size else 1 << 64
        terms = min(2 * terms, keys)
    return total


def _with_clause(
    terms: dict[int, int],
    clause: tuple[int, ...],
    opposite: int,
    needed: int,
    chances: Sequence[Fraction],
) -> dict[int, int]:
    """Each term without the clause, and negated with it."""
    mask = sum(1 << code for code in clause)
    factors: dict[int, tuple[int, int]] = {}
    result: dict[int, int] = {}
    for literals, value in terms.items():
        new = mask & ~literals
        if not new:
            continue  # the set already implies the clause, so the two terms cancel
        key = literals & needed
        result[key] = result.get(key, 0) + value
        if not literals & opposite:
            if new not in factors:
                factors[new] = _chance([code for code in clause if new >> code & 1], chances)
            top, bottom = factors[new]
            key = (literals | mask) & needed
            result[key] = result.get(key, 0) - value // bottom * top
    return result


def _chance(codes: list[int], chances: Sequence[Fraction]) -> tuple[int, int]:
    top = bottom = 1
    for code in codes:
        true, whole = chances[code >> 1].as_integer_ratio()
        top, bottom = top * (whole - true if code & 1 else true), bottom * whole
    return top, bottom
