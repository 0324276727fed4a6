"""Importance measures, exact and sampled, against their definitions."""

import itertools
import math
import pickle
from fractions import Fraction

import pandas as pd
import pytest

import dnfcount
from dnfcount import Formula
from dnfcount.engine.importance.ranking import MEASURES
from dnfcount.model import costs
from dnfcount.sampling import pivot_rule
from dnfcount.solving.technique import Technique
from tests.steering import Countdown, eager_heads, only, scan_zdd, set_costs
from tests.truth import (
    Case,
    allowed_misses,
    close,
    random_case,
    tabulated,
    tangled_case,
    uniform_clauses,
)
from tests.worlds import INITIATORS, Plant, random_plant


def measures(p, whole, high, low):
    return {
        "posterior": p * high / whole,
        "birnbaum": high - low,
        "criticality": (high - low) * p / whole,
        "raw": high / whole,
        "rrw": whole / low if low else math.inf,
    }


def true_measures(case, given=()):
    whole = tabulated(case, given)
    return {
        v: measures(case.chance(v), whole, *(tabulated(case, [*given, each]) for each in (v, -v)))
        for v in set(case.counted()) - set(map(abs, given))
    }


def possible(make, seed):
    """The first such case with a probability above 0, and its evidence."""
    for each in itertools.count(seed, 10**6):
        case = make(each)
        if tabulated(case, given := case.possible_evidence(each)):
            return case, given
    return None


def is_right(found, truth):
    return found.is_infinite() if truth == math.inf else close(found, truth)


def assert_exact(case, given):
    ranking = dnfcount.importance(case.formula(), given=given, exact=True)
    truths, rows = true_measures(case, given), list(ranking)
    assert ranking.exact and close(ranking.result.probability, tabulated(case, given))
    assert sorted(row.variable for row in rows) == sorted(truths) and len(ranking) == len(rows)
    sizes = [abs(truths[row.variable]["criticality"]) for row in rows]
    assert all(
        first >= second or close(first, second) for first, second in itertools.pairwise(sizes)
    )
    for row in rows:
        for name, truth in truths[row.variable].items():
            assert is_right(getattr(row, name).value, truth), (row, name)


@pytest.mark.parametrize("seed", range(60))
def test_exact_measures_equal_brute_force(seed):
    assert_exact(*possible(random_case, seed))


def small_tangle(seed):
    return tangled_case(seed, (7, 9), (8, 24))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("technique", Technique)
def test_exact_measures_by_each_technique_with_extreme_weights(technique, seed, monkeypatch):
    only(technique, monkeypatch)
    assert_exact(*possible(small_tangle, seed))


def test_a_measure_that_all_but_cancels_keeps_its_digits():
    weights = {2: Fraction(1, 3), 3: Fraction(1, 3) + Fraction(1, 10**70)}
    assert_exact(Case(3, [[1, 2], [-1, 3]], weights), [])


def test_a_formula_of_probability_0_has_no_measures():
    with pytest.raises(dnfcount.InputError, match="probability is 0"):
        dnfcount.importance(Formula.from_clauses([[1, 2]], weights={1: 0}))


def true_group_measures(plant):
    """An alternative's rivals are renormalised where it does not happen."""
    used = {name for clause in plant.clauses for name in clause if name[0] == INITIATORS}
    total = sum(plant.values[name] for name in used)
    values = {name: value for name, value in plant.values.items() if name[0] != INITIATORS}
    values |= {name: plant.values[name] / total for name in used}
    whole, truths = Plant(plant.clauses, values).count(), {}
    for name, p in values.items() if whole else ():
        if p < 1:
            rivals = {other: value for other, value in values.items() if other[0] == name[0]}
            high = values | dict.fromkeys(rivals, 0) | {name: 1}
            low = values | {other: value / (1 - p) for other, value in rivals.items()} | {name: 0}
            sides = (Plant(plant.clauses, side).count() for side in (high, low))
            truths[name] = measures(p, whole, *sides)
    return truths


@pytest.mark.parametrize("seed", range(24))
def test_measures_of_alternatives_and_initiators(seed, monkeypatch):
    shorten(monkeypatch)
    plants = (random_plant(each, spare=True) for each in itertools.count(seed, 10**6))
    plant = next(plant for plant in plants if plant.count())
    truths, formula = true_group_measures(plant), plant.formula()
    exact = [row for row in dnfcount.importance(formula, exact=True) if row.name in truths]
    used = {name.lstrip("-") for clause in plant.clauses for name in clause}
    assert {row.name for row in exact} >= used & truths.keys()
    for row in exact:
        for name, truth in truths[row.name].items():
            assert is_right(getattr(row, name).value, truth), (row, name)
    assert_sampled_groups(plant, truths, seed)


def test_measures_of_alternatives_that_all_but_cancel_keep_their_digits():
    values = {"a0": Fraction(1, 5), "a1": Fraction(7, 10), "c0": Fraction(1, 10**40)}
    plant = Plant([["a0"], ["a1", "c0"]], values)
    truths = true_group_measures(plant)
    for row in dnfcount.importance(plant.formula()):
        for name, truth in truths[row.name].items():
            assert is_right(getattr(row, name).value, truth), (row, name)


def assert_sampled_groups(plant, truths, seed):
    options = {"method": "karp-luby", "eps": 0.3, "delta": 1e-6, "seed": seed}
    ranking = sampled_so_far(plant.formula(), **options)
    rows = [row for row in ranking if row.name in truths]
    truths = {row.variable: truths[row.name] for row in rows}
    assert covered(rows, truths)
    if ranking.result.status == "ok":
        assert promise_is_kept(rows, truths, Fraction(ranking.result.probability), 0.3)
    return ranking


def test_alternatives_that_share_a_coin_in_every_clause_are_sampled_to_the_end(monkeypatch):
    shorten(monkeypatch)
    names = ["a0", "a1", "a2", "a3", "a4", "b0", "d0"]
    values = map(Fraction, ["2/33", "3/11", "1/33", "3/11", "5/33", "5/21", "1/8"])
    plant = Plant(
        [["b0", "a3"], ["-d0", "a4"], ["a0", "a1"]], dict(zip(names, values, strict=True))
    )
    assert assert_sampled_groups(plant, true_group_measures(plant), 1).result.status == "ok"


@pytest.mark.parametrize("letter", [INITIATORS, "a"])
def test_a_rare_alternative_beside_one_of_great_effect_is_sampled_to_the_end(letter, monkeypatch):
    """In a balanced tree the two would share a fork, whose terms cancel to six digits."""
    shorten(monkeypatch)
    masses = ["1/2", "1/4", "1/4", "1e-7", "1e-7"] if letter == INITIATORS else ["1e-7"] * 5
    values = {f"{letter}{number}": Fraction(mass) for number, mass in enumerate(masses)}
    clauses = [[name, f"{x}0", "c0"] for name in values for x in "de"] + [[f"{letter}4", "d0"]]
    values |= {"c0": Fraction(1, 10**6), "d0": Fraction(1, 3), "e0": Fraction(1, 2)}
    plant = Plant([*clauses, [f"{letter}4", "e0"]], values)
    assert assert_sampled_groups(plant, true_group_measures(plant), 1).result.status == "ok"


def sampled_so_far(formula, **options):
    """Where a measure's terms all but cancel, the run may be stopped first."""
    try:
        return dnfcount.importance(formula, control=Countdown(600), **options)
    except dnfcount.UnfinishedError as stop:
        return stop.ranking


def covered(rows, truths):
    """Up to the last of the 60 digits in which a certain value is worked out."""

    def holds(lower, truth, upper):
        if truth == math.inf:
            return upper.is_infinite()
        slack = abs(truth) / 10**55
        return Fraction(lower) <= truth + slack and (
            upper.is_infinite() or truth - slack <= Fraction(upper)
        )

    return all(
        holds(getattr(row, name).lower, truths[row.variable][name], getattr(row, name).upper)
        for row in rows
        for name in MEASURES
    )


def promise_is_kept(rows, truths, whole, eps):
    return all(
        abs(Fraction(row.birnbaum.value) - truth) <= Fraction(eps) * max(abs(truth), whole / 200)
        for row in rows
        for truth in [truths[row.variable]["birnbaum"]]
    )


def assert_sampled(case, given, eps=0.3, **options):
    truths = true_measures(case, given)
    ranking = sampled_so_far(case.formula(), given=given, delta=1e-6, eps=eps, **options)
    rows = list(ranking)
    assert sorted(row.variable for row in rows) == sorted(truths)
    assert ranking.exact or covered(rows, truths)
    if ranking.result.status == "ok":
        assert promise_is_kept(rows, truths, tabulated(case, given), eps)
    sizes = [abs(truths[row.variable]["criticality"]) for row in rows]
    for place, row in enumerate(rows):
        if row.rank_certain and not ranking.exact:
            assert min(sizes[: place + 1]) == sizes[place] == max(sizes[place:])
    return ranking


@pytest.fixture
def short_rounds(monkeypatch):
    shorten(monkeypatch)


def shorten(monkeypatch):
    monkeypatch.setattr(costs, "PIVOT_ROUND", 1e6)
    monkeypatch.setattr(costs, "HEAD_FOR_IMPORTANCE", 1e6)


@pytest.mark.parametrize("seed", range(30))
def test_sampled_measures_hold_for_every_variable(seed, monkeypatch):
    shorten(monkeypatch)
    method = "naive" if seed % 2 else "karp-luby"
    assert not assert_sampled(*possible(random_case, seed), method=method, seed=seed).exact


@pytest.mark.parametrize("seed", range(30))
def test_sampled_measures_with_a_head_and_extreme_weights(seed, monkeypatch):
    shorten(monkeypatch)
    eager_heads(monkeypatch)
    scan_zdd(monkeypatch, seed % 2)
    assert_sampled(*possible(small_tangle, seed), seed=seed)


@pytest.mark.parametrize("seed", range(40))
def test_local_bounds_hold_for_every_variable(seed, monkeypatch):
    """With an exact count to start from, and rare events, they are tight enough to test."""
    set_costs(monkeypatch, LOCAL_BOUNDS_SHARE=1e9, PIVOT_ROUND=1e6, EXACT_IMPORTANCE=0)
    set_costs(monkeypatch, EXACT_IMPORTANCE_SHARE_IF_FEW=0, EXACT_IMPORTANCE_IF_DENSE=0)
    case, given = possible(small_tangle, seed)
    if seed % 2:
        clauses = uniform_clauses(seed, 14, 7, 4, [1, 1, -1] if seed % 4 == 1 else [1])
        case, given = Case(14, clauses, {v: Fraction(v, 40) for v in range(1, 15)}), []
    assert not assert_sampled(case, given, seed=seed).exact


def test_a_large_sparse_formula_needs_no_samples_for_its_measures():
    """Each pair of clauses shares one variable, and is independent of the rest."""
    p, pairs = Fraction(1, 16), 1000
    rows = [[5 * n + 1, 5 * n + 2 * k, 5 * n + 2 * k + 1] for n in range(pairs) for k in (1, 2)]
    formula = Formula.from_clauses(rows, weights=[p] * (5 * pairs))
    either = 1 - (1 - p**2) ** 2
    others = (1 - p * either) ** (pairs - 1)
    ranking = dnfcount.importance(formula, method="karp-luby", eps=0.2, seed=1)
    truths = [float(others * each) for each in (p**2 * (1 - p**2), either)]
    assert ranking.solutions == 0 and not ranking.exact
    for row in ranking:
        assert row.birnbaum.lower <= truths[row.variable % 5 == 1] <= row.birnbaum.upper


def only_estimator(name, monkeypatch):
    runners = {"own": "LiteralRunner", "pooled": "ClauseRunner", "shared": "SharedRunner"}
    kept = runners.get("shared" if name == "controlled" else name)
    for runner in set(runners.values()) - {kept} if kept else ():
        monkeypatch.setattr(getattr(pivot_rule, runner), "sample_work", 1e3)
    set_costs(monkeypatch, LOCAL_BOUNDS_SHARE=0)
    if name == "pooled":
        scan_zdd(monkeypatch, False)


@pytest.mark.parametrize("seed", range(12))
def test_lanes_that_serve_a_whole_clause_are_right_to_a_fine_eps(seed, monkeypatch):
    only_estimator("pooled", monkeypatch)
    clauses = uniform_clauses(seed, 10, 14, 5, [1, 1, -1][seed % 3 :])
    case = Case(10, [*clauses, clauses[0]], {v: Fraction(4 + v, 20) for v in range(1, 11)})
    ranking = assert_sampled(case, [], eps=0.1, method="karp-luby", seed=seed)
    assert ranking.solutions > 10_000


def rare_events():
    weights = {v: Fraction(1, 10 ** (1 + v % 5)) for v in range(1, 11)} | {1: Fraction(1, 2)}
    return Case(10, uniform_clauses(3, 10, 18, 3, [1]), weights)


def common_events():
    weights = {v: Fraction(v, 15) for v in range(1, 11)}
    return Case(10, [*uniform_clauses(3, 9, 24, 3, [1]), [10, 1], [-10, 2, 3], [10, 9]], weights)


@pytest.mark.usefixtures("short_rounds")
@pytest.mark.parametrize(
    ("shape", "estimator"),
    [
        (rare_events, "either"),
        (common_events, "own"),
        (common_events, "pooled"),
        (common_events, "shared"),
        (common_events, "controlled"),
    ],
)
def test_the_promise_is_missed_no_more_often_than_delta(shape, estimator, monkeypatch):
    eager_heads(monkeypatch)
    only_estimator(estimator, monkeypatch)
    case, runs, missed = shape(), 20, 0
    truths, whole, formula = true_measures(case), tabulated(case), case.formula()
    method = "auto" if estimator == "controlled" else "karp-luby"
    for seed in range(runs):
        ranking = dnfcount.importance(
            formula, method=method, eps=0.25, delta=0.1, seed=seed, jobs=1
        )
        rows = list(ranking)
        assert ranking.solutions and bool(ranking.result.head_clauses) == (method == "auto")
        missed += not (promise_is_kept(rows, truths, whole, 0.25) and covered(rows, truths))
    assert missed <= allowed_misses(runs, 0.1)


@pytest.mark.usefixtures("short_rounds")
def test_the_bounds_of_very_many_variables_hold_all_at_once():
    """Each of 600 measures has a fair chance to miss, unless delta is divided among them."""
    p, runs = Fraction(1, 10), 12
    clauses = [[2 * pair + 1, 2 * pair + 2] for pair in range(300)]
    formula, truth = Formula.from_clauses(clauses, weights=[p] * 600), p * (1 - p**2) ** 299
    missed = 0
    for seed in range(runs):
        ranking = dnfcount.importance(
            formula, method="naive", eps=0.4, delta=0.1, seed=seed, jobs=1
        )
        missed += not all(row.birnbaum.lower <= truth <= row.birnbaum.upper for row in ranking)
    assert missed <= allowed_misses(runs, 0.1)


@pytest.mark.parametrize("weight", [Fraction(0), Fraction(1, 10**400)])
def test_events_far_below_the_range_of_a_double_are_sampled_like_others(weight):
    case = Case(5, [[1], [2, 3], [2, 4, 5]], {2: weight, 4: weight})
    assert assert_sampled(case, [], method="karp-luby", seed=1).result.status == "ok"


def test_bounds_allow_for_a_term_that_underflows_beside_another():
    """Event 1 can make the formula true only in a clause that is subsumed, and false by 1e-400."""
    case = Case(4, [[2], [1, 2], [-1, 3, 4]], {3: Fraction(1, 10**400)})
    assert assert_sampled(case, [], method="karp-luby", seed=1).result.status == "ok"


def test_a_loose_eps_is_reached_too(monkeypatch):
    shorten(monkeypatch)
    eager_heads(monkeypatch)
    scan_zdd(monkeypatch)
    assert assert_sampled(*possible(small_tangle, 1061), eps=0.99, seed=1061).result.status == "ok"


def test_certain_and_impossible_events_are_ranked_by_their_criticality():
    weights = {1: Fraction(1), 2: Fraction(1, 2), 3: Fraction(1, 20), 4: Fraction(0)}
    case = Case(6, [[1, 2], [1, 5, 6], [3], [4, 5]], weights)
    rows = list(assert_sampled(case, [], eps=0.05, method="karp-luby", seed=1))
    assert [rows[0].variable, rows[1].variable, rows[-1].variable] == [1, 2, 4]
    assert rows[-1].raw.lower > 1
    assert {row.variable for row in rows if not row.rank_certain} >= {5, 6}
    assert rows[0].rank_certain and rows[1].rank_certain


@pytest.mark.usefixtures("short_rounds")
def test_sampled_measures_are_the_same_on_any_threads(monkeypatch):
    eager_heads(monkeypatch)
    formula = common_events().formula()
    alone = list(map(dict, dnfcount.importance(formula, seed=1, jobs=1)))
    monkeypatch.setattr(costs, "THREAD_TASK", 1)
    assert list(map(dict, dnfcount.importance(formula, seed=1, jobs=3))) == alone


@pytest.mark.usefixtures("short_rounds")
@pytest.mark.parametrize("shapley", [False, True])
def test_a_run_that_is_stopped_after_its_count_gives_the_measures_so_far(shapley):
    case, kept = rare_events(), []
    truths, options = true_measures(case), {"method": "karp-luby", "eps": 0.3, "seed": 1}
    for checks in itertools.count():
        try:
            dnfcount.importance(
                case.formula(), control=Countdown(checks), shapley=shapley, **options
            )
            break
        except dnfcount.UnfinishedError as stop:
            ranking = getattr(stop, "ranking", None)
        kept.append(ranking is not None)
        assert ranking is None or (ranking.result.status == "partial" and covered(ranking, truths))
    assert kept == sorted(kept) and kept[-1]


@pytest.mark.parametrize("method", ["auto", "karp-luby"])
def test_a_ranking_pickles_and_makes_a_frame_with_float_columns(method):
    ranking = dnfcount.importance(rare_events().formula(), method=method, shapley=True, eps=0.3)
    frame = pd.DataFrame(ranking)
    assert frame.equals(pd.DataFrame(pickle.loads(pickle.dumps(ranking))))
    assert len(frame) == 10 and frame["rank_certain"].dtype == bool
    assert all(frame[name].dtype == float for name in ("prior", "shapley", "raw_upper", *MEASURES))


def test_measures_survive_a_tiny_probability():
    formula = Formula.from_clauses([[1, 2], [3]], weights=["1e-3000", "1e-2000", "3e-5000"])
    rows = {row.variable: row for row in dnfcount.importance(formula)}
    assert close(rows[1].criticality.value, Fraction(1, 4))
    assert close(rows[1].birnbaum.value, Fraction(1, 10**2000))
    [top, *_] = dnfcount.importance(formula, method="karp-luby", seed=1)
    assert top.variable == 3 and top.birnbaum.lower <= 1 == top.birnbaum.upper


def test_a_hopeless_eps_is_refused():
    with pytest.raises(dnfcount.UnfinishedError, match="use a larger"):
        dnfcount.importance(Formula.from_clauses([[1], [2]]), method="naive", eps=1e-9)


def test_heaviest_clauses():
    formula = Formula.from_clauses([[1, 2], [3], [-1, 1]], weights=[0.5, 0.5, 0.1])
    first, second = dnfcount.importance(formula).heaviest_clauses()
    assert (first.literals, second.literals) == ([1, 2], [3])
    assert close(first.share, Fraction(250, 325), 1e-5)
