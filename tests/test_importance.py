import math
from fractions import Fraction

import pytest
from dnfcount.engine.ranking import MEASURES

import dnfcount
from dnfcount import Formula
from tests.test_exact import only
from tests.truth import Case, close, random_case, uniform_clauses


def true_measures(case, given):
    whole = case.probability(given)
    truths = {}
    for variable in set(case.counted()) - set(map(abs, given)):
        p = case.weight(variable) / (case.weight(variable) + case.weight(-variable))
        high, low = (case.probability([*given, literal]) for literal in (variable, -variable))
        truths[variable] = {
            "posterior": p * high / whole,
            "birnbaum": high - low,
            "criticality": (high - low) * p / whole,
            "raw": high / whole,
            "rrw": whole / low if low else math.inf,
        }
    return truths


def assert_exact(case, given):
    ranking = dnfcount.importance(case.formula(), given=given, exact=True)
    truths, rows = true_measures(case, given), list(ranking)
    assert ranking.exact and close(ranking.result.probability, case.probability(given))
    assert sorted(row.variable for row in rows) == sorted(truths) and len(ranking) == len(rows)
    sizes = [abs(truths[row.variable]["criticality"]) for row in rows]
    assert sizes == sorted(sizes, reverse=True)
    for row in rows:
        for name, truth in truths[row.variable].items():
            found = getattr(row, name).value
            assert found.is_infinite() if truth == math.inf else close(found, truth), (row, name)


@pytest.mark.parametrize("seed", range(100))
def test_exact_measures_equal_brute_force(seed):
    case = random_case(seed, most_variables=7)
    given = case.possible_evidence(seed)
    if case.probability(given):
        assert_exact(case, given)
    else:
        with pytest.raises(dnfcount.InputError, match="probability is 0"):
            dnfcount.importance(case.formula(), given=given)


@pytest.mark.parametrize("seed", range(4))
def test_measures_from_a_decision_diagram(seed, monkeypatch):
    only("decision-diagram", monkeypatch)
    assert_exact(Case(8, uniform_clauses(seed, 8, 10, 3), random_case(1 + 3 * seed).weights), [])


def covered(rows, truths):
    def exact(value):
        return math.inf if value.is_infinite() else Fraction(value)

    return all(
        exact(getattr(row, name).lower)
        <= truths[row.variable][name]
        <= exact(getattr(row, name).upper)
        for row in rows
        for name in MEASURES
    )


@pytest.mark.parametrize("seed", range(100))
def test_sampled_intervals_hold_for_every_variable(seed):
    case = random_case(seed, most_variables=7)
    given = case.possible_evidence(seed)
    if not case.probability(given):
        return
    truths = true_measures(case, given)
    ranking = dnfcount.importance(
        case.formula(), given=given, method="karp-luby", seed=seed, delta=1e-5
    )
    rows = list(ranking)
    assert not ranking.exact and sorted(row.variable for row in rows) == sorted(truths)
    assert covered(rows, truths)
    for row in rows:
        assert abs(Fraction(row.posterior.value) - truths[row.variable]["posterior"]) <= 0.05
        assert row.posterior.upper - row.posterior.lower <= 0.1


def test_sampled_intervals_cover_at_the_stated_rate():
    case = Case(7, uniform_clauses(5, 7, 8, 3), {1: Fraction(1, 10), 2: Fraction(4, 5)})
    formula, truths = case.formula(), true_measures(case, [])
    rankings = (dnfcount.importance(formula, method="naive", delta=0.2, seed=s) for s in range(100))
    assert sum(not covered(ranking, truths) for ranking in rankings) <= 20


def test_measures_survive_a_tiny_probability():
    formula = Formula.from_clauses([[1, 2], [3]], weights=["1e-3000", "1e-2000", "3e-5000"])
    rows = {row.variable: row for row in dnfcount.importance(formula)}
    assert close(rows[1].criticality.value, Fraction(1, 4))
    assert close(rows[1].birnbaum.value, Fraction(1, 10**2000))
    [top, *_] = dnfcount.importance(formula, method="karp-luby", seed=1)
    assert top.variable == 3 and top.birnbaum.lower <= 1 == top.birnbaum.upper


def test_a_hopeless_eps_is_refused():
    with pytest.raises(dnfcount.UnfinishedError, match="out of reach"):
        dnfcount.importance(Formula.from_clauses([[1], [2]]), method="naive", eps=1e-9)


def test_heaviest_clauses():
    formula = Formula.from_clauses([[1, 2], [3], [-1, 1]], weights=[0.5, 0.5, 0.1])
    first, second = dnfcount.importance(formula).heaviest_clauses()
    assert (first.literals, second.literals) == ([1, 2], [3])
    assert close(first.share, Fraction(250, 325), 1e-5)
