"""Shapley values against their definition, as an average over the orders of the events."""

import itertools
import math
from collections import Counter
from fractions import Fraction
from functools import cache

import pytest

import dnfcount
from dnfcount import Formula
from tests.steering import scan_zdd
from tests.test_importance import possible
from tests.truth import random_case
from tests.worlds import Plant


def by_permutations(players, wins):
    gains, wins = Counter(), cache(wins)
    for order in itertools.permutations(players):
        for place, player in enumerate(order):
            gains[player] += wins(frozenset(order[: place + 1])) - wins(frozenset(order[:place]))
    return {player: Fraction(gains[player], math.factorial(len(players))) for player in players}


def case_with_values(seed):
    case, given = possible(lambda each: random_case(each, most_variables=6), seed)
    players = [v for v in case.counted() if v not in map(abs, given)]

    def wins(coalition):
        return case.holds([*given, *(v if v in coalition else -v for v in players)])

    return case, given, by_permutations(players, wins)


@pytest.mark.parametrize("seed", range(30))
def test_exact_values_ignore_the_probabilities(seed):
    case, given, truths = case_with_values(seed)
    ranking = dnfcount.importance(case.formula(), given=given, shapley=True)
    found = {row.variable: Fraction(row.shapley.value) for row in ranking}
    assert found == pytest.approx(truths, abs=1e-12)


@pytest.mark.parametrize("seed", range(16))
def test_sampled_values_are_within_eps(seed, monkeypatch):
    scan_zdd(monkeypatch, seed % 2)
    case, given, truths = case_with_values(seed)
    options = {"method": "karp-luby", "eps": 0.2, "delta": 1e-6, "seed": seed}
    for row in dnfcount.importance(case.formula(), given=given, shapley=True, **options):
        value, lower, upper = map(float, row.shapley)
        assert abs(value - truths[row.variable]) <= 0.2
        assert lower - 1e-12 <= truths[row.variable] <= upper + 1e-12


def test_the_quadrature_is_right_for_many_events():
    """Event 1 wins if it comes after any of the 999 others."""
    formula = Formula.from_clauses([[1, other] for other in range(2, 1001)])
    first, second, *_ = dnfcount.importance(formula, shapley=True)
    assert float(first.shapley.value) == pytest.approx(0.999, abs=1e-12)
    assert float(second.shapley.value) == pytest.approx(0.001 / 999, abs=1e-12)


def test_a_clause_with_two_alternatives_of_one_group_is_dropped():
    clauses = [["a0", "c0"], ["a1", "c0", "d0"], ["a0", "a1"]]
    values = dict.fromkeys(["a0", "a1", "c0", "d0"], Fraction(1, 4))
    truths = by_permutations(values, lambda some: any(map(some.issuperset, clauses[:2])))
    ranking = dnfcount.importance(Plant(clauses, values).formula(), shapley=True)
    assert {row.name: Fraction(row.shapley.value) for row in ranking} == pytest.approx(truths)
