"""Each exact technique alone, in each arithmetic, against brute force and closed forms."""

import itertools
import math
import random
import sys
from fractions import Fraction
from subprocess import check_output

import numpy as np
import pytest

import dnfcount
from dnfcount import Formula
from dnfcount.engine.exact_count import ExactCount
from dnfcount.model import costs
from dnfcount.preparing.zdd import ZddBuilder
from dnfcount.preparing.zdd_orders import Candidate
from dnfcount.solving.arithmetic import Arithmetic
from dnfcount.solving.portfolio import Portfolio
from dnfcount.solving.technique import Technique
from tests.steering import no_shortcut, only, without_fractions
from tests.truth import (
    Case,
    brackets,
    close,
    random_case,
    scale,
    tabulated,
    tangled_case,
    uniform_clauses,
)


def value(result):
    assert result.exact
    return result.fraction if result.weighted else result.count


def digits_are_right(number, truth):
    unit = Fraction(10) ** number.as_tuple().exponent
    return abs(Fraction(number) - truth) <= unit / 2


def assert_rounded(result, truth):
    """For a count that is a probability."""
    assert result.exact and brackets(result, truth) and close(result.upper, truth, 1e-12)
    for number in (result.count, result.probability):
        assert digits_are_right(number, truth) and close(number, truth, 5e-12)
    assert result.opposite is None or digits_are_right(result.opposite, 1 - truth)


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("technique", Technique)
def test_each_technique_in_integers(technique, seed, monkeypatch):
    only(technique, monkeypatch)
    case, complement = tangled_case(seed), seed % 4 == 0
    given = case.possible_evidence(seed)
    result = dnfcount.exact(case.formula(), given=given, complement=complement, fraction=True)
    assert value(result) == abs(complement - tabulated(case, given)) * scale(case, given)


@pytest.mark.parametrize("seed", [seed for seed in range(25) if seed % 5])
@pytest.mark.parametrize("technique", Technique)
def test_each_technique_prints_only_right_digits(technique, seed, monkeypatch):
    only(technique, monkeypatch)
    without_fractions(monkeypatch)
    case, complement = tangled_case(seed), seed % 4 == 0
    given = case.possible_evidence(seed)
    result = dnfcount.exact(case.formula(), given=given, complement=complement)
    assert_rounded(result, abs(complement - tabulated(case, given)))


def weighted_tangle(seed, variables=14, clauses=30):
    rng = random.Random(seed)
    weights = {v: Fraction(rng.randrange(1, 10**17), 10**17) for v in range(1, variables + 1)}
    weights |= {1: Fraction(1, 10**25), 2: 1 - Fraction(1, 10**25)}
    return Case(variables, uniform_clauses(seed, variables, clauses, 4), weights)


def in_limbs(limbs, monkeypatch):
    """Fixed point of this length, or nodes for 0."""

    def arithmetic(self, core):
        if not limbs:
            return Arithmetic.of_nodes(len(core.variables))
        chances = self.weighed.distribution.chances(core.variables)
        return Arithmetic.of_fixed_point(
            len(chances), lambda: [each.as_integer_ratio() for each in chances], limbs
        )

    monkeypatch.setattr(ExactCount, "_arithmetic", arithmetic)
    without_fractions(monkeypatch)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("limbs", [0, 1, 2, 3, 8])
@pytest.mark.parametrize("technique", Technique)
def test_each_length_of_fixed_point(technique, limbs, seed, monkeypatch):
    only(technique, monkeypatch)
    in_limbs(limbs, monkeypatch)
    case = weighted_tangle(seed, clauses=20)
    result, truth = dnfcount.exact(case.formula()), tabulated(case)
    assert result.method == technique and result.fraction is None
    assert_rounded(result, truth)
    assert limbs == 1 or close(result.count, truth, 1e-19)


@pytest.mark.parametrize("limbs", [None, 0, 1, 2, 3])
def test_wide_tables_on_several_threads(limbs, monkeypatch):
    only(Technique.ELIMINATION, monkeypatch)
    monkeypatch.setattr(costs, "THREAD_TASK", 4000)
    if limbs is not None:
        in_limbs(limbs, monkeypatch)
    case = weighted_tangle(1, 17, 60)
    alone, shared = (dnfcount.exact(case.formula(), jobs=jobs) for jobs in (1, 3))
    assert (alone.lower, alone.upper) == (shared.lower, shared.upper)
    assert_rounded(shared, tabulated(case))


@pytest.mark.parametrize("seed", range(4))
def test_the_search_survives_the_loss_of_its_cache(seed, monkeypatch):
    only(Technique.SEARCH, monkeypatch)
    monkeypatch.setattr(costs, "TURN", 8000)
    has_room, sizes = Portfolio._has_room, []

    def cramped(self, search, memory):
        sizes.append(search.cache_bytes)
        return has_room(self, search, 2 * search.stack_bytes + 400 * (1 + len(self._constants)))

    monkeypatch.setattr(Portfolio, "_has_room", cramped)
    case = weighted_tangle(seed, 16, 70)
    assert value(dnfcount.exact(case.formula())) == tabulated(case)
    assert any(after < before for before, after in itertools.pairwise(sizes))


@pytest.mark.parametrize("variables", [5, 6, 7, 13, 20])
def test_fair_variables_are_counted_in_a_truth_table(variables, monkeypatch):
    only(Technique.SEARCH, monkeypatch)
    case = Case(variables, uniform_clauses(1, variables, 2 * variables, variables // 2 + 1))
    assert value(dnfcount.exact(case.formula())) == tabulated(case) * 2**variables


@pytest.mark.parametrize("seed", range(30))
def test_the_portfolio_against_inclusion_exclusion(seed):
    rng = random.Random(seed)
    variables = rng.choice([12, 20, 30, 70, 200])
    clauses = [
        clause[: rng.randint(2, 10)]
        for clause in uniform_clauses(seed, variables, 14, 10, rng.choice([[1], [1, -1]]))
    ]
    weights = [Fraction(rng.randint(1, 9), 10) for _ in range(rng.choice([0, 3, variables]))]
    formula = Formula.from_clauses(clauses, variables, weights)
    by_terms = dnfcount.exact(formula, method="inclusion-exclusion")
    assert by_terms.method == "inclusion-exclusion"
    assert value(dnfcount.exact(formula)) == value(by_terms)


@pytest.mark.parametrize("seed", range(30))
def test_the_path_for_small_formulas_agrees_with_the_general_one(seed, monkeypatch):
    case, complement = random_case(seed), seed % 2 == 1
    quick = dnfcount.exact(case.formula(), complement=complement)
    no_shortcut(monkeypatch)
    general = dnfcount.exact(case.formula(), complement=complement)
    assert quick.updated(seconds=0) == general.updated(seconds=0)
    assert value(quick) == case.count(complement=complement)


@pytest.mark.parametrize(("length", "present"), [(230, True), (240, False), (600, False)])
def test_a_fraction_is_given_under_4000_digits_and_else_on_request(length, present):
    p = Fraction(12345678901234567, 10**17)
    ends_false, ends_true = 1 - p, p
    for _ in range(length - 1):
        ends_false, ends_true = (ends_false + ends_true) * (1 - p), ends_false * p
    truth = 1 - ends_false - ends_true
    formula = Formula.from_clauses(itertools.pairwise(range(1, length + 1)), weights=[p] * length)
    result = dnfcount.exact(formula)
    assert (truth.denominator < 10**4000) == present
    assert result.fraction == (truth if present else None)
    assert_rounded(result, truth)
    assert dnfcount.exact(formula, fraction=True).fraction == truth


def disguised(clauses, weights, seed):
    """With variables renumbered, signs flipped and clauses shuffled."""
    rng = random.Random(seed)
    numbers = list(range(1, len(weights) + 1))
    rng.shuffle(numbers)
    new = [number * rng.choice([1, -1]) for number in numbers]
    clauses = [[new[variable - 1] for variable in clause] for clause in clauses]
    rng.shuffle(clauses)
    return Formula.from_clauses(clauses, weights=dict(zip(new, weights, strict=True)))


def voting_plant():
    """45,360 cut sets: any 4 of 7 trains fail, each through any of its 6 parts."""
    trains = [range(6 * train + 1, 6 * train + 7) for train in range(7)]
    clauses = [
        cut for some in itertools.combinations(trains, 4) for cut in itertools.product(*some)
    ]
    p = 1 - Fraction(99, 100) ** 6
    truth = sum(math.comb(7, k) * p**k * (1 - p) ** (7 - k) for k in range(4, 8))
    return disguised(clauses, [Fraction(1, 100)] * 42, 1), truth


def test_a_long_cut_set_list_in_an_unkind_order():
    formula, truth = voting_plant()
    assert value(dnfcount.exact(formula)) == truth


def test_auto_turns_exact_when_sampling_would_cost_more():
    formula, truth = voting_plant()
    assert not dnfcount.estimate(formula, eps=0.1).exact
    assert value(dnfcount.estimate(formula, eps=1e-6)) == truth


def test_sifting_keeps_every_variable_and_shrinks_a_bad_order():
    picks = itertools.product(*([pair, pair + 8] for pair in range(8)))
    literals = 2 * np.array(list(picks), np.int32).ravel()
    builder = ZddBuilder(literals, np.arange(0, len(literals) + 1, 8, dtype=np.int32), 16)
    candidate = Candidate(np.arange(16, dtype=np.int32), builder, 10**8)
    assert len(candidate.rows()) > 500
    for _ in range(3):
        list(candidate.improve())
    assert sorted(candidate.order) == list(range(16))
    assert len(candidate.rows()) == 2 + 16


def test_a_chain_of_100_000_clauses():
    length = 100_001
    ends_false, ends_true = 1, 1
    for _ in range(length - 1):
        ends_false, ends_true = ends_false + ends_true, ends_false
    formula = Formula.from_clauses([[link, link + 1] for link in range(1, length)])
    assert value(dnfcount.exact(formula)) == 2**length - ends_false - ends_true


def test_the_memory_for_a_chain_does_not_follow_the_limit():
    script = """if True:
        import dnfcount, resource
        formula = dnfcount.Formula.from_clauses([[link, link + 1] for link in range(1, 10_001)])
        for memory in (100, 20_000):
            assert dnfcount.exact(formula, memory=memory).exact
            print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    """
    tight, roomy = map(int, check_output([sys.executable, "-c", script]).split())
    assert roomy < 1.3 * tight


def test_a_large_tree():
    rng = random.Random(1)
    parents = {node: rng.randint(1, node - 1) for node in range(2, 10_001)}
    with_it, without = dict.fromkeys(range(1, 10_001), 1), dict.fromkeys(range(1, 10_001), 1)
    for node, parent in reversed(parents.items()):
        with_it[parent] *= without[node]
        without[parent] *= with_it[node] + without[node]
    result = dnfcount.exact(Formula.from_clauses(list(parents.items())), complement=True)
    assert value(result) == with_it[1] + without[1]


@pytest.mark.parametrize(
    ("technique", "side", "sets"),
    [
        (Technique.SEARCH, 8, 660647962955),
        (Technique.BDD, 8, 660647962955),
        (Technique.ELIMINATION, 12, 162481813349792588536582997),
    ],
)
def test_the_independent_sets_of_a_grid(technique, side, sets, monkeypatch):
    """The counts are from OEIS A006506."""
    only(technique, monkeypatch)
    cells = np.arange(1, side**2 + 1).reshape(side, side)
    edges = [pair for line in (*cells, *cells.T) for pair in itertools.pairwise(line.tolist())]
    assert value(dnfcount.exact(Formula.from_clauses(edges), complement=True)) == sets


def test_a_read_once_formula():
    """An OR of 40 parts, each an event and any of 30 pairs."""
    events, clauses, p = itertools.count(1), [], Fraction(1234567, 10**8)
    for hub in [next(events) for _ in range(40)]:
        clauses += [[hub, next(events), next(events)] for _ in range(30)]
    formula = disguised(clauses, [p] * (next(events) - 1), 1)
    assert_rounded(dnfcount.exact(formula), 1 - (1 - p * (1 - (1 - p**2) ** 30)) ** 40)


def multiplied_out(rng, fans, is_or, fresh):
    """A read-once formula's clauses, and its probability with every variable at 1 / 3."""
    if not fans:
        return [[next(fresh)]], Fraction(1, 3)
    parts, chances = zip(
        *(multiplied_out(rng, fans[1:], not is_or, fresh) for _ in range(rng.randint(2, fans[0]))),
        strict=True,
    )
    if is_or:
        return [clause for part in parts for clause in part], 1 - math.prod(1 - p for p in chances)
    return [list(itertools.chain(*some)) for some in itertools.product(*parts)], math.prod(chances)


@pytest.mark.parametrize("seed", range(20))
def test_the_search_alone_factors_a_read_once_formula(seed):
    rng, fresh = random.Random(seed), itertools.count(1)
    clauses, truth = multiplied_out(rng, [3, 4, 2, 4], False, fresh)
    rng.shuffle(clauses)
    variables = next(fresh) - 1
    formula = Formula.from_clauses(clauses, weights=["1/3"] * variables)
    result = dnfcount.exact(formula)
    assert (result.method, result.fraction) == ("decomposition", truth)


@pytest.mark.parametrize("seed", range(40))
def test_a_formula_that_is_nearly_a_product_is_not_taken_for_one(seed):
    """It has a product's counts of clauses and of each literal, but some pairs are swapped."""
    rng = random.Random(seed)
    left = uniform_clauses(seed, 6, 9, 2)
    right = [
        [literal + 6 * (1 if literal > 0 else -1) for literal in clause]
        for clause in uniform_clauses(seed + 99, 6, 8, 3)
    ]
    pairs = [[first, second] for first in left for second in right]
    for _ in range(seed % 3):
        one, other = rng.sample(pairs, 2)
        one[1], other[1] = other[1], one[1]
    case = Case(
        12, [first + second for first, second in pairs], {1: Fraction(1, 3), 7: Fraction(1, 5)}
    )
    assert dnfcount.exact(case.formula()).fraction == tabulated(case)
