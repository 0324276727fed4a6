from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

import dnfcount
from dnfcount import Formula
from dnfcount.display.lines import LineWriter
from dnfcount.model.options import Method
from dnfcount.sampling.layout import Layout
from dnfcount.sampling.sampler import Sampler
from tests.truth import Case, random_case, uniform_clauses

OVERLAPPING = [[1, 2, 3], [1, 2, 4], [1, 3, 4], [2, 3, 4], [-1, 4, 5], [2, 3, -5]]
WEIGHTS = {1: Fraction(1, 3), 2: Fraction(7, 10), 4: Fraction(1, 4), 6: Fraction(9, 10)}


def fits(case, draws, seed, given=()):
    """Pearson's test, against the Laurent-Massart bound on a chi-squared tail of e^-10."""
    weights = {row: weight for row, weight in case.solutions(given).items() if weight}
    seen = Counter(
        map(tuple, dnfcount.sample(case.formula(), draws, seed=seed, given=given).tolist())
    )
    assert seen.total() == draws and set(seen) <= set(weights)
    scale = draws / sum(weights.values())
    statistic = sum((seen[row] - w * scale) ** 2 / (w * scale) for row, w in weights.items())
    return statistic < len(weights) + 2 * (10 * len(weights)) ** 0.5 + 20


@pytest.mark.parametrize("weights", [{}, WEIGHTS])
def test_overlapping_clauses_are_sampled_evenly(weights):
    assert fits(Case(6, OVERLAPPING, weights), 30_000, seed=1)


@pytest.mark.parametrize("weights", [{}, WEIGHTS])
def test_the_check_fails_without_the_overlap_correction(weights, monkeypatch):
    """With r above 1, a solution is kept once for each of its clauses."""

    def uncorrected(problem):
        layout = Layout.of(problem.core, problem.distribution)
        return Sampler(Method.KARP_LUBY, problem, layout, eps=0.1).kernels

    monkeypatch.setattr("dnfcount.engine.sample.rejection_sampler", uncorrected)
    assert not fits(Case(6, OVERLAPPING, weights), 30_000, seed=1)


@pytest.mark.parametrize("seed", range(40))
def test_random_formulas(seed):
    case = random_case(seed, most_variables=5)
    given = case.possible_evidence(seed)
    if case.count(given):
        assert fits(case, 20_000, seed, given)
    else:
        with pytest.raises(dnfcount.InputError, match="no solution"):
            dnfcount.sample(case.formula(), 1, given=given)


def test_a_seed_gives_the_same_first_rows_whatever_the_count_and_threads():
    clauses = uniform_clauses(1, 3000, 2000, 12)
    formula = Formula.from_clauses(clauses, 4000)
    many = dnfcount.sample(formula, 6000, seed=3, jobs=2)
    assert (many[:5000] == dnfcount.sample(formula, 5000, seed=3, jobs=1)).all()
    for row in many[::300].tolist():
        assert any(map(set(row).issuperset, clauses))


def test_probability_1e_300():
    rows = dnfcount.sample(Formula.from_clauses([range(1, 1001), range(1001, 2001)]), 400, seed=1)
    first, second = ((half > 0).all(axis=1) for half in np.split(rows, 2, axis=1))
    assert (first ^ second).all() and 150 < first.sum() < 250


def test_dimacs_lines():
    writer = LineWriter(np.array([7, 10, 1_000_000_000], np.int32))
    text = writer.text(np.array([[1, 0, 0], [0, 1, 1]], np.uint8))
    assert bytes(text) == b"7 -10 -1000000000 0\n-7 10 1000000000 0\n"
