"""Every method and rule against brute force."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import dnfcount
from dnfcount import Formula
from dnfcount.model import costs
from dnfcount.model.options import Rule
from tests.truth import brackets, close, random_case, uniform_clauses

SAMPLERS = ["naive", "karp-luby"]


@pytest.mark.parametrize("seed", range(120))
def test_exact_methods(seed):
    case = random_case(seed)
    given, complement = case.possible_evidence(seed), seed % 4 == 0
    count = case.count(given, complement)
    for counter in (dnfcount.exact, dnfcount.estimate):
        for method in ("auto", "inclusion-exclusion"):
            result = counter(case.formula(), method=method, given=given, complement=complement)
            assert result.exact and result.status == "ok" and result.samples == 0
            assert (result.fraction if case.weights else result.count) == count
            assert close(result.probability, case.probability(given, complement))
            assert brackets(result, count)


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize("rule", Rule)
@pytest.mark.parametrize("method", SAMPLERS)
def test_samplers(method, rule, absolute):
    sampled = 0
    for seed in range(36):
        case = random_case(seed, most_variables=8)
        given = case.possible_evidence(seed)
        result = dnfcount.estimate(
            case.formula(),
            method=method,
            rule=rule,
            absolute=absolute,
            eps=0.05,
            delta=0.01,
            seed=seed,
            given=given,
        )
        probability = case.probability(given)
        assert (result.status, result.method) == ("ok", method)
        assert result.exact == (result.samples == 0)
        assert abs(Fraction(result.probability) - probability) <= 0.05 * (
            1 if absolute else probability
        )
        assert absolute or close(result.count, case.count(given), 0.05)
        assert brackets(result, case.count(given))
        assert result.lower <= result.count <= result.upper and result.probability <= 1
        sampled += not result.exact
    assert sampled >= 18


@pytest.mark.parametrize("seed", range(60))
def test_sampled_complement(seed):
    case = random_case(seed)
    given = case.possible_evidence(seed)
    count = case.count(given, complement=True)
    result = dnfcount.estimate(
        case.formula(), method="naive", complement=True, seed=seed, given=given, eps=0.01
    )
    assert brackets(result, count)
    if count:
        assert result.status == "ok" and close(result.count, count, 0.01)
    else:
        assert result.exact or result.status == "partial"


def test_a_tiny_complement_is_not_one_minus_an_estimate():
    formula = Formula.from_clauses([[1, 2], [1, 3]], weights=["0.99999999999999999999"] * 3)
    result = dnfcount.estimate(formula, complement=True, method="naive", absolute=True, seed=1)
    assert close(result.probability, Fraction(1, 10**20), 1e-3)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("method", ["auto", *SAMPLERS])
def test_above(method, seed):
    cases = map(random_case, itertools.count(seed, 40))
    case = next(case for case in cases if 0 < case.probability() < 0.8)
    truth = case.probability()
    for ratio, verdict in ((0.8, "yes"), (1.2, "no")):
        threshold = float(truth * ratio)
        result = dnfcount.estimate(case.formula(), method=method, above=threshold, seed=seed)
        assert result.verdict == verdict and brackets(result, case.count())
        assert result.count is None or close(result.count, case.count(), 0.05)


def test_above_stops_early_and_admits_a_tie():
    formula = Formula.from_clauses([[1, -2, 3, 4], [2, 3], [1, -4]])
    settings = {"method": "karp-luby", "eps": 0.002, "seed": 1}
    far, tie = (dnfcount.estimate(formula, above=above, **settings) for above in (0.4, 0.5))
    assert (far.verdict, far.count, tie.verdict) == ("yes", None, "too close")
    assert 100 * far.samples < tie.samples
    assert dnfcount.estimate(formula, above=0.5).verdict == "no"


@pytest.mark.parametrize(
    ("rule", "samples"),
    [
        ("chernoff", 3 * np.log(2 / 0.01)),
        ("chebyshev", 1 / 4 / 0.01),
        ("median-of-means", 13 * 10 / 4),
    ],
)
def test_fixed_budgets_are_the_textbook_ones(rule, samples):
    formula = Formula.from_clauses([[1, 2], [-2, 3], [-1, 4]])
    result = dnfcount.estimate(
        formula, method="naive", rule=rule, absolute=True, eps=0.01, delta=0.01
    )
    assert 1 <= result.samples / (samples / 0.01**2) < 1.005


@pytest.mark.parametrize("rule", ["adaptive", "median-of-means"])
@pytest.mark.parametrize("method", ["auto", *SAMPLERS])
def test_a_seed_fixes_the_answer_whatever_the_threads(method, rule, monkeypatch):
    formula = Formula.from_clauses(uniform_clauses(1, 3000, 2000, 11), weights=[0.45] * 1000)

    def answer(seed, jobs):
        eps = 0.02 if rule == "adaptive" else 0.3
        result = dnfcount.estimate(formula, method=method, rule=rule, eps=eps, seed=seed, jobs=jobs)
        return result.count, result.lower, result.upper, result.samples

    alone = answer(5, 1)
    assert alone == answer(5, 2) != answer(6, 2)
    monkeypatch.setattr(costs, "THREAD_TASK", 1)
    assert alone == answer(5, 3)


def test_hopeless_work_is_refused_with_its_size_and_a_remedy():
    rare = Formula.from_clauses([range(1, 61), range(61, 121)])
    for rule in Rule:
        result = dnfcount.estimate(rare, method="naive", rule=rule)
        assert result.status == "partial" and brackets(result, 2**61 - 1)
        assert "e+2" in result.error and "karp-luby" in result.error
    tangled = Formula.from_clauses(uniform_clauses(1, 200, 300, 4, signs=[1]))
    result = dnfcount.estimate(tangled, method="inclusion-exclusion")
    assert result.status == "partial" and "2^300" in result.error
    assert dnfcount.estimate(tangled, method="karp-luby", eps=1e-300).status == "partial"


def test_a_product_of_very_many_weights_needs_no_fractions():
    count = 50_000
    formula = Formula.from_clauses([range(1, count + 1)], weights=[0.9] * count)
    result = dnfcount.estimate(formula)
    truth = Fraction(9, 10) ** count
    assert (result.status, result.exact, result.samples) == ("ok", True, 0)
    assert result.fraction is None and close(result.count, truth) and brackets(result, truth)


@pytest.mark.parametrize("given", [[1, -1], [2], [9], ["nobody"], [3], ["twin"]])
def test_impossible_or_unknown_evidence_is_an_error(given):
    names = {1: "twin", 2: "twin"}
    formula = Formula.from_clauses([[1, 2], [3]], weights={2: 0}, shown=[1, 2], names=names)
    with pytest.raises(dnfcount.InputError, match="given"):
        dnfcount.estimate(formula, given=given)
