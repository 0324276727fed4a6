"""Each exact technique alone, and the race, against brute force and closed forms."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from dnfcount.solving.component import Component
from dnfcount.solving.split import pack

import dnfcount
from dnfcount import Formula
from dnfcount.preparing.zdd import Folder
from dnfcount.solving import diagrams, orders, separators, turns
from tests.truth import Case, brackets, random_case, uniform_clauses


def only(technique, monkeypatch):
    """Makes the race run one technique."""

    def take_turns(packed, numbers, search, setting):
        if technique == "decision-diagram":
            component = Component.of(packed)
            attempt = diagrams.build_diagram(component, numbers[component.variables], setting)
            return technique, (yield from attempt)
        return technique, (yield from search())

    monkeypatch.setattr("dnfcount.solving.race.take_turns", take_turns)


def value(result):
    assert result.exact
    return result.fraction if result.weighted else result.count


@pytest.mark.parametrize("seed", range(12))
def test_decision_diagram_against_brute_force(seed, monkeypatch):
    only("decision-diagram", monkeypatch)
    case = Case(9, uniform_clauses(seed, 9, 14, 3), random_case(seed).weights, seed % 3 != 2)
    assert value(dnfcount.exact(case.formula(), jobs=1 + seed % 2)) == case.count()


@pytest.mark.parametrize("seed", range(60))
def test_search_against_inclusion_exclusion(seed, monkeypatch):
    only("decomposition", monkeypatch)
    rng = random.Random(seed)
    variables = rng.choice([12, 20, 30, 70, 200])
    clauses = [
        clause[: rng.randint(2, 10)]
        for clause in uniform_clauses(seed, variables, 16, 10, rng.choice([[1], [1, -1]]))
    ]
    weights = [Fraction(rng.randint(1, 9), 10) for _ in range(rng.choice([0, 3, variables]))]
    formula = Formula.from_clauses(clauses, variables, weights)
    by_terms = dnfcount.exact(formula, method="inclusion-exclusion")
    assert by_terms.method == "inclusion-exclusion"
    assert value(dnfcount.exact(formula)) == value(by_terms)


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
    folder = Folder(literals, np.arange(0, len(literals) + 1, 8, dtype=np.int32), 16)
    candidate = orders.Candidate(np.arange(16, dtype=np.int32), folder, 10**8)
    assert candidate.rows > 500
    for _ in range(3):
        list(candidate.improve())
    assert sorted(candidate.order) == list(range(16))
    assert len(folder.fold(candidate.order)) == 16


def test_a_chain_of_100_000_clauses():
    length = 100_001
    ends_false, ends_true = 1, 1
    for _ in range(length - 1):
        ends_false, ends_true = ends_false + ends_true, ends_false
    formula = Formula.from_clauses([[link, link + 1] for link in range(1, length)])
    assert value(dnfcount.exact(formula)) == 2**length - ends_false - ends_true


def test_a_large_tree(monkeypatch):
    monkeypatch.setattr(diagrams, "_CHILD_BYTES", 10**12)
    rng = random.Random(1)
    parents = {node: rng.randint(1, node - 1) for node in range(2, 10_001)}
    with_it, without = dict.fromkeys(range(1, 10_001), 1), dict.fromkeys(range(1, 10_001), 1)
    for node, parent in reversed(parents.items()):
        with_it[parent] *= without[node]
        without[parent] *= with_it[node] + without[node]
    result = dnfcount.exact(Formula.from_clauses(list(parents.items())), complement=True)
    assert (result.method, value(result)) == ("separators", with_it[1] + without[1])


def test_a_tangle_has_no_separators():
    codes = 2 * np.array(uniform_clauses(1, 100, 400, 3, [1]), np.int32).ravel()
    component = Component.of(pack(codes, np.arange(0, 1201, 3, dtype=np.int32)))
    steps = separators.elimination_order(component)
    with pytest.raises(StopIteration) as end:
        while True:
            next(steps)
    assert end.value.value is None


@pytest.mark.parametrize("limit", [{"timeout": 0.5}, {"memory": 100}])
def test_a_limit_gives_certain_bounds_and_points_to_estimate(limit, monkeypatch):
    formula = Formula.from_clauses(uniform_clauses(1, 300, 1000, 10))
    monkeypatch.setattr("dnfcount.solving.race._PROCESS_BYTES", 90_000_000)
    result = dnfcount.exact(formula, **limit)
    assert (result.status, result.exact, result.count) == ("partial", False, None)
    assert "`estimate`" in result.error
    assert brackets(result, Fraction(dnfcount.estimate(formula, seed=1).count))


def test_a_builder_that_dies_leaves_the_search_to_finish(monkeypatch, tmp_path):
    (tmp_path / "dies.py").write_text("import os; os._exit(134)")
    monkeypatch.setattr(diagrams, "_BUILDER", tmp_path / "dies.py")
    monkeypatch.setattr(turns, "_HEAD_START", 0)
    formula = Formula.from_clauses(uniform_clauses(3, 70, 24, 9))
    by_terms = dnfcount.exact(formula, method="inclusion-exclusion")
    assert value(dnfcount.exact(formula)) == value(by_terms)
