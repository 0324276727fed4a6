"""Counts misses over many seeds, on shapes that are hard for one sampler or the other."""

import itertools
import math
from fractions import Fraction
from functools import cache

import pytest

import dnfcount
from dnfcount import Formula
from dnfcount.model.options import Rule
from dnfcount.sampling import batches
from tests.truth import HALF, allowed_misses, brackets, close

EPS, DELTA = 0.2, 0.1


def none_of(*chances):
    return math.prod(1 - Fraction(chance) for chance in chances)


def copies():
    return [[1, 2, 3]] * 100_000, None, HALF**3


def copies_and_a_rival():
    return [[1, 2, 3]] * 300 + [[-1, 4, 5]], None, HALF**2


def pile_and_lone_clause():
    """The lone clause is seldom drawn, but holds half of the answer."""
    pile = [[1, 2, 3, 4, extra] for extra in range(9, 209)]
    return [*pile, [5, 6, 7, 8]], None, 1 - none_of(HALF**4 * (1 - HALF**200), HALF**4)


def wide_monotone():
    """1,000 clauses of width 60: each takes one block of 20 variables from each of three tens."""
    blocks = [range(20 * block + 1, 20 * block + 21) for block in range(30)]
    picks = itertools.product(blocks[:10], blocks[10:20], blocks[20:])
    return [[*a, *b, *c] for a, b, c in picks], None, (1 - (1 - HALF**20) ** 10) ** 3


def nearly_certain():
    pairs = [[a, b] for a in range(1, 9) for b in range(9, 17)]
    return pairs, None, (1 - HALF**8) ** 2


def weighted_overlap():
    """At least 3 of 12 parts, each with probability 1/20."""
    p = Fraction(1, 20)
    truth = sum(math.comb(12, k) * p**k * (1 - p) ** (12 - k) for k in range(3, 13))
    return list(itertools.combinations(range(1, 13), 3)), [p] * 12, truth


def light_tail():
    """Enough clauses that the adaptive rule leaves the lightest out."""
    light = [[variable] for variable in range(4, 5004)]
    weights = [Fraction(1, 5)] * 3 + [Fraction(1, 10**8)] * 5000
    two_of_three = Fraction(13, 125)
    return (
        [[1, 2], [2, 3], [1, 3], *light],
        weights,
        1 - none_of(two_of_three) * (1 - weights[-1]) ** 5000,
    )


SHAPES = [
    copies,
    copies_and_a_rival,
    pile_and_lone_clause,
    wide_monotone,
    nearly_certain,
    weighted_overlap,
    light_tail,
]


@cache
def made(shape):
    clauses, weights, truth = shape()
    formula = Formula.from_clauses(clauses, weights=weights)
    return formula, truth, truth * (1 if weights else 2**formula.variables)


def misses(shape, method, rule, runs, eps=EPS):
    formula, truth, count = made(shape)
    wrong = outside = 0
    for seed in range(runs):
        result = dnfcount.estimate(
            formula, method=method, rule=rule, eps=eps, delta=DELTA, seed=seed, jobs=1
        )
        assert result.status == "ok" and result.probability <= 1
        wrong += not close(result.probability, truth, eps)
        outside += not brackets(result, count)
    return max(wrong, outside)


def allowed(runs):
    return allowed_misses(runs, DELTA)


@pytest.mark.parametrize("rule", Rule)
@pytest.mark.parametrize("method", ["naive", "karp-luby"])
@pytest.mark.parametrize("shape", SHAPES)
def test_misses_stay_within_delta(shape, method, rule):
    if (shape, method) == (wide_monotone, "naive"):
        assert dnfcount.estimate(made(shape)[0], method=method, rule=rule).status == "partial"
        return
    runs = 60 if rule == "adaptive" else 20
    assert misses(shape, method, rule, runs) <= allowed(runs)


@pytest.mark.parametrize("method", ["naive", "karp-luby"])
def test_a_fine_eps_shows_no_bias(method):
    assert misses(weighted_overlap, method, "adaptive", 20, eps=0.005) <= allowed(20)


@pytest.mark.parametrize("rule", Rule)
@pytest.mark.parametrize("method", ["naive", "karp-luby"])
def test_a_biased_estimator_is_caught(method, rule, monkeypatch):
    fair = batches._tally

    def biased(*arguments):
        tally = fair(*arguments)
        return tally._replace(total=0.75 * tally.total, squares=0.75**2 * tally.squares)

    monkeypatch.setattr(batches, "_tally", biased)
    assert misses(weighted_overlap, method, rule, 20) > allowed(20)


def test_the_tail_that_is_left_out_still_counts_in_the_upper_bound():
    light = [[variable] for variable in range(2, 20_002)]
    formula = Formula.from_clauses([[1], *light], weights=["0.01"] + ["1e-9"] * 20_000)
    truth = 1 - Fraction(99, 100) * (1 - Fraction(1, 10**9)) ** 20_000
    result = dnfcount.estimate(formula, method="karp-luby", eps=0.3, seed=1)
    assert Fraction(result.count) < truth * Fraction(999, 1000) and brackets(result, truth)


def test_a_loose_eps_still_gives_the_natural_estimate():
    formula = Formula.from_clauses([[1, 2], [1, -2], [-1, 3], [-1, -3]])
    for method in ("naive", "karp-luby"):
        assert dnfcount.estimate(formula, method=method, eps=0.8, seed=1).probability > 0.9
